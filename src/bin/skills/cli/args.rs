//! The options that several commands share.

use std::path::PathBuf;
use std::sync::Arc;

use clap_complete::{ArgValueCandidates, CompletionCandidate};
use skills::agents::{self, ALL_AGENTS, DETECTED_AGENTS, InstallScope};
use skills::config::{Config, Environment, Limits};
use skills::ops::{ContextError, ContextOptions, InheritedFlags, OpsContext, Reporter};
use skills::source::Fetcher;

use crate::terminal::output::OutputFormat;
use crate::terminal::prompt;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalArgs {
    /// Run as if started in this directory
    #[arg(short = 'C', global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// Also load this skill, or this directory of skills (repeatable)
    #[arg(long, global = true, value_name = "PATH")]
    dir: Vec<PathBuf>,
    /// Also load DIR/.claude, as `claude --add-dir` does (repeatable)
    #[arg(long, global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    add_dir: Vec<PathBuf>,
    /// Whose directories and loading rules apply: ids from `skills agents`, `detected` or `all` [default: claude-code]
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', add = ArgValueCandidates::new(collect_agent_candidates))]
    agent: Vec<String>,
    /// Use your personal skills and settings, not the project's
    #[arg(short, long, global = true)]
    global: bool,
    /// Print only data and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log each step to stderr (-vv for more detail)
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

fn collect_agent_candidates() -> Vec<CompletionCandidate> {
    if let Ok(environment) = Environment::new(".".as_ref()) {
        agents::register_custom_agents(&environment);
    }
    let candidates = agents::iter_agents()
        .map(|agent| CompletionCandidate::new(agent.id()).help(Some(agent.display_name().into())));
    candidates.chain([ALL_AGENTS, DETECTED_AGENTS].map(CompletionCandidate::new)).collect()
}

impl GlobalArgs {
    pub fn into_context(
        self,
        inherited_flags: InheritedFlags,
        reporter: Arc<dyn Reporter>,
    ) -> Result<OpsContext, ContextError> {
        let options = ContextOptions {
            working_directory: self.directory,
            added_directories: self.dir,
            additional_directories: self.add_dir,
            agent_ids: self.agent,
            scope: if self.global { InstallScope::User } else { InstallScope::Project },
            inherited_flags,
        };
        OpsContext::new(options, reporter)
    }
}

/// Reads the flags of [`NetworkArgs`] and [`SizeArgs`] from whichever subcommand has them.
pub fn get_inherited_flags(matches: &clap::ArgMatches) -> InheritedFlags {
    let Some((_, arguments)) = matches.subcommand() else { return InheritedFlags::default() };
    let is_set = |id| matches!(arguments.try_get_one(id), Ok(Some(&true)));
    InheritedFlags {
        allow_private: is_set("allow_private"),
        allow_oversize: is_set("allow_oversize"),
    }
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct FormatArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    pub format: OutputFormat,
}

impl FormatArgs {
    pub fn is_json(self) -> bool {
        self.format == OutputFormat::Json
    }
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct NetworkArgs {
    /// Allow a URL to resolve to a private address, as on an intranet
    #[arg(long)]
    pub allow_private: bool,
}

impl NetworkArgs {
    /// A fetcher that reports its progress to `context`, and lets git prompt only on a terminal.
    pub fn build_fetcher(self, context: &OpsContext) -> Fetcher {
        context.create_fetcher(self.to_options())
    }

    pub fn to_options(self) -> skills::ops::NetworkOptions {
        let is_interactive = prompt::is_interactive();
        skills::ops::NetworkOptions { allow_private: self.allow_private, is_interactive }
    }
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct SizeArgs {
    /// Disable the size limits for this run
    #[arg(long)]
    pub allow_oversize: bool,
}

impl SizeArgs {
    pub fn resolve_limits(self, config: &Config) -> Limits {
        if self.allow_oversize { config.limits.without_size_limits() } else { config.limits }
    }
}
