//! `skills lsp`.

use std::io::{self, IsTerminal};

use skills::ops::OpsContext;
use skills::ops::editor::EditorSession;

use crate::cli::ExitStatus;
use crate::terminal::output;

/// Lint, complete and explain skills in an editor, as a language server on stdio
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills lsp

An editor starts this command. The server reads files, writes none and runs nothing.")]
pub struct Args {
    /// Has no effect; some editors pass it to every language server
    #[arg(long)]
    stdio: bool,
}

pub fn run(context: &OpsContext) -> anyhow::Result<ExitStatus> {
    if io::stdin().is_terminal() {
        output::write_note("waiting for an editor on stdin; Ctrl-D ends the server");
    }
    Ok(crate::lsp::run_on_stdio(EditorSession::new(context))?.into())
}
