//! Argument parsing, command dispatch and the exit status.

mod args;
mod commands;
mod enum_parser;
mod error;
mod logging;
mod reporter;
mod selection;
mod write;

use std::process::ExitCode;
use std::sync::Arc;

use args::GlobalArgs;
use clap::{CommandFactory, FromArgMatches, Parser};
use commands::Command;
use reporter::TerminalReporter;
use skills::ops::InheritedFlags;

use crate::terminal::output;

/// List, lint, scaffold and package Agent Skills, and see exactly what the agent will load.
#[derive(Parser)]
#[command(name = "skills", version, max_term_width = 100, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  skills list                  What the agent loads from here
  skills why deploy            Why a skill does or does not load
  skills validate              Lint every skill in the repository
  skills new hns-api-review    Scaffold a skill

Exit status: 0 for success, 1 for findings, drift or a rejection, 2 if the command could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalArgs,
}

/// The result of a command that ran to completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    /// Findings, drift, a conflict or a rejection.
    Failure,
}

impl From<bool> for ExitStatus {
    fn from(is_success: bool) -> Self {
        if is_success { Self::Success } else { Self::Failure }
    }
}

pub fn main() -> ExitCode {
    commands::completions::handle_completion_request();
    let status = match parse_arguments() {
        Ok((cli, inherited_flags)) => run(cli, inherited_flags),
        // A usage error quotes the arguments, which may be file names.
        Err(usage) if usage.use_stderr() => {
            output::write_stderr_unwrapped(&usage.render().ansi().to_string());
            error::ERROR_STATUS
        }
        Err(help) => {
            let _ = help.print();
            0
        }
    };
    // Claude Code blocks the prompt if a hook exits with status 2.
    if status == error::ERROR_STATUS && is_running_as_hook() {
        return ExitCode::FAILURE;
    }
    ExitCode::from(status)
}

fn parse_arguments() -> Result<(Cli, InheritedFlags), clap::Error> {
    let matches = Cli::command().try_get_matches()?;
    Ok((Cli::from_arg_matches(&matches)?, args::get_inherited_flags(&matches)))
}

/// Whether this process was started as the prompt hook, even with arguments that do not parse.
fn is_running_as_hook() -> bool {
    let matches = Cli::command().ignore_errors(true).try_get_matches().unwrap_or_default();
    match matches.subcommand() {
        Some((name, arguments)) => name == "hook" && arguments.subcommand().is_none(),
        // Parsing stopped before the subcommand.
        None => std::env::args_os().any(|argument| argument == "hook"),
    }
}

/// Skips freeing something large, piece by piece, just before the process ends.
fn skip_drop<T>(large: T) {
    std::mem::forget(large);
}

fn run(cli: Cli, inherited_flags: InheritedFlags) -> u8 {
    output::set_quiet(cli.global.quiet);
    logging::init_logging(cli.global.verbose);
    let context =
        match cli.global.into_context(inherited_flags, Arc::new(TerminalReporter::default())) {
            Ok(context) => context,
            Err(error) => return error::write_error(&error.into()),
        };
    match cli.command.run(&context) {
        Ok(ExitStatus::Success) => 0,
        Ok(ExitStatus::Failure) => 1,
        Err(error) => error::report_error(&context, &error),
    }
}
