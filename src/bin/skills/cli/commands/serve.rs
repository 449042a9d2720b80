//! `skills serve`.

use std::io;
use std::io::IsTerminal;

use skills::ops::OpsContext;
use skills::ops::session::Session;

use crate::cli::ExitStatus;
use crate::mcp::{Server, ToolOptions};
use crate::terminal::output;

/// With its preamble, the listing stays within the 4,096 characters that Claude Code passes on.
const DEFAULT_BUDGET: usize = 3800;

/// Serve the skills of this directory to any model, as an MCP server on stdio
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  claude mcp add skills -- skills serve
  skills serve --dir ~/team-skills --allow-proposals

The server reads files and runs nothing. It cannot install, enable or delete a skill.")]
pub struct Args {
    /// Let the model draft a new skill or a change, for you to review with `skills import`
    #[arg(long)]
    allow_proposals: bool,
    /// The maximum length of the list of skills, in characters
    #[arg(long, value_name = "CHARS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options =
        ToolOptions { listing_budget: args.budget, allows_proposals: args.allow_proposals };
    let server = Server::new(Session::new(context)?, options)?;
    if io::stdin().is_terminal() {
        output::write_note("waiting for an MCP client on stdin; Ctrl-D ends the server");
    }
    server.run_on_stdio()?;
    Ok(ExitStatus::Success)
}
