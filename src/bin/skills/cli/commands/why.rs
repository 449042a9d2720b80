//! `skills why`.

mod render;

use std::path::PathBuf;

use skills::ops::OpsContext;
use skills::ops::explain::{self, ExplainOptions, WhyReport};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::terminal::output;

/// Explain why a skill does or does not load: every copy, its status, the cause and the fix
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills why deploy
  skills why deploy --agent codex
  skills why react-patterns --file src/App.tsx")]
pub struct Args {
    /// A name, a path, or a glob such as 'tea-*'
    #[arg(add = crate::cli::commands::completions::build_skill_candidates())]
    name: String,
    /// Assume that the agent has opened this file (repeatable)
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// The model's context window, which determines the listing's budget
    #[arg(long, value_name = "TOKENS", value_parser = super::budget::parse_token_count)]
    context_window: Option<u64>,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = ExplainOptions {
        name: args.name.clone(),
        opened_files: args.file.iter().map(|file| context.environment.resolve_path(file)).collect(),
        context_window: args.context_window,
    };
    let query = explain::resolve_query(context, &options)?;
    let explanations = query.explain_skills(context);
    if args.output.is_json() {
        output::write_json(&WhyReport::new(context, &query, &explanations))?;
    } else {
        output::write_stdout(&render::render_explanations(&context.environment, &explanations))?;
        for newer_version in
            context.agents.iter().filter_map(|agent| agent.find_newer_version(&context.environment))
        {
            output::write_note(newer_version.to_string());
        }
    }
    Ok(ExitStatus::Success)
}
