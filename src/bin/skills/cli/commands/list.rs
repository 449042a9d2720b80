//! `skills list`.

mod matrix;
mod render;

use std::path::PathBuf;

pub use render::get_status_style;
use skills::agents::LoadScope;
use skills::catalog::Status;
use skills::ops::list::{self, ListError, ListOptions, ListReport, SkillFilter};
use skills::ops::{OpsContext, OpsError, adopt};
use skills::skill::{Owner, pattern};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::cli::enum_parser::build_enum_parser;
use crate::terminal::output;

/// List the skills that the agent finds from a directory, with the status of each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills list
  skills list packages/web --file packages/web/src/app.ts
  skills list --all --status shadowed
  skills list 'deploy-*' --format json
  skills list --agent all")]
pub struct Args {
    /// The directory to list from, or a glob such as 'deploy-*'
    path: Option<PathBuf>,
    /// Include shadowed and bundled skills, and those in directories that the agent does not read
    #[arg(short, long)]
    all: bool,
    /// Assume that the agent has opened this file (repeatable)
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// Only names that match this glob
    #[arg(long, value_name = "GLOB")]
    name: Option<String>,
    /// Only these scopes
    #[arg(long, value_parser = build_enum_parser::<LoadScope>(), value_delimiter = ',')]
    scope: Vec<LoadScope>,
    /// Only these statuses
    #[arg(long, value_parser = build_enum_parser::<Status>(), value_delimiter = ',')]
    status: Vec<Status>,
    /// Only this owner: the MoAI-ADK template (`moai-*`, which an update overwrites) or the user
    #[arg(long, value_parser = build_enum_parser::<Owner>())]
    owner: Option<Owner>,
    /// Only this category, from `metadata.category` or `category`
    #[arg(long)]
    category: Option<String>,
    /// The model's context window, which determines the listing's budget
    #[arg(long, value_name = "TOKENS", value_parser = super::budget::parse_token_count)]
    context_window: Option<u64>,
    #[command(flatten)]
    output: FormatArgs,
}

impl Args {
    fn to_options(&self, context: &OpsContext) -> ListOptions {
        ListOptions {
            filter: SkillFilter {
                includes_hidden: self.all,
                name_glob: self.name.clone(),
                scopes: self.scope.clone(),
                statuses: self.status.clone(),
                owner: self.owner,
                category: self.category.clone(),
            },
            opened_files: self
                .file
                .iter()
                .map(|file| context.environment.resolve_path(file))
                .collect(),
            context_window: self.context_window,
        }
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let mut options = args.to_options(context);
    let mut moved_context = None;
    if let Some(path) = &args.path {
        if context.environment.resolve_path(path).is_dir() {
            moved_context = Some(context.with_working_directory(path)?);
        } else if let Some(glob) = path.to_str().filter(|input| pattern::is_glob(input)) {
            options.filter.name_glob.get_or_insert_with(|| glob.into());
        } else {
            return Err(OpsError::from(ListError::NotADirectory(path.clone())).into());
        }
    }
    let context = moved_context.as_ref().unwrap_or(context);

    let list = list::list_skills(context, &options)?;
    if args.output.is_json() {
        output::write_json(&ListReport::new(&list.load_selections(context)))?;
    } else if list.catalogs.len() > 1 {
        matrix::write_matrix(context, &list, &options)?;
    } else {
        for selection in list.load_selections(context) {
            render::write_selection(context, &selection, &options)?;
        }
    }
    if !args.output.is_json() {
        output::write_hints(&adopt::build_listing_hints(context, &list.catalogs));
    }
    // The process is about to exit, so freeing thousands of entries would be wasted time.
    std::mem::forget(list);
    Ok(ExitStatus::Success)
}
