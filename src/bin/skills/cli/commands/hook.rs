//! `skills hook`. A suggestion is never worth a blocked or delayed prompt, so nothing here fails.

use std::io;
use std::io::{BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};
use skills::ops::hook::{self, HookOptions, HookReport};
use skills::ops::hook_install::HOOK_EVENT;
use skills::ops::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use skills::util::text::{decode_text, escape_invisible, truncate_to_width};

use super::hook_install;
use crate::cli::ExitStatus;
use crate::terminal::output;

const MAX_EVENT_BYTES: u64 = 16 << 20;
/// Far longer than any ranking, and far shorter than the agent's own timeout.
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_NAME_COLUMNS: usize = 200;

/// Suggest skills for each prompt, as Claude Code's UserPromptSubmit hook
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills hook install
  echo '{\"prompt\": \"write tests for this module\"}' | skills hook

It reads the event on stdin, prints nothing unless a match is confident, and never exits 2.")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Add the hook to Claude Code's settings, leaving the rest of the file as it is
    #[command(after_help = "\
Examples:
  skills hook install             For you, in this project
  skills hook install --shared    For everyone who clones it
  skills hook install -g          For you, everywhere")]
    Install(hook_install::Args),
    /// Remove the hook from Claude Code's settings
    #[command(after_help = "\
Examples:
  skills hook uninstall
  skills hook uninstall -g")]
    Uninstall(hook_install::Args),
}

#[derive(Deserialize)]
struct HookEvent {
    prompt: String,
    cwd: Option<PathBuf>,
    hook_event_name: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HookResponse {
    hook_specific_output: PromptSubmitOutput,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PromptSubmitOutput {
    hook_event_name: &'static str,
    additional_context: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the hook reads its event from a pipe")]
struct TerminalInputError;

impl Diagnostic for TerminalInputError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let match_command = context.build_agent_command("match", &context.agents);
        let install_command = context.build_agent_command("hook install", &[]);
        vec![
            Hint::from_command(install_command, "install the hook"),
            Hint::from_command(match_command.with_operand("PROMPT"), "try a prompt"),
        ]
    }
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    match &args.action {
        Some(Action::Install(args)) => hook_install::install(args, context),
        Some(Action::Uninstall(args)) => hook_install::uninstall(args, context),
        None if io::stdin().is_terminal() => Err(OpsError::from(TerminalInputError).into()),
        None => {
            spawn_watchdog(TIMEOUT);
            if let Err(error) = handle_event(context) {
                output::write_warning(format!("{error:#}"));
            }
            Ok(ExitStatus::Success)
        }
    }
}

/// Exits silently after `timeout`, in case stdin never closes or a file system hangs.
fn spawn_watchdog(timeout: Duration) {
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(timeout);
        std::process::exit(0)
    });
}

fn handle_event(context: &OpsContext) -> anyhow::Result<()> {
    let event = read_event(io::stdin().lock()).context("the input is not a prompt event")?;
    if event.hook_event_name.is_some_and(|name| name != HOOK_EVENT) {
        return Ok(());
    }
    let options = HookOptions { prompt: event.prompt, working_directory: event.cwd };
    let report = hook::suggest_skills(context, &options)?;
    if report.skill_names.is_empty() {
        return Ok(());
    }
    let hook_specific_output = PromptSubmitOutput {
        hook_event_name: HOOK_EVENT,
        additional_context: format_suggestions(&report),
    };
    let response = serde_json::to_string(&HookResponse { hook_specific_output })?;
    Ok(output::write_bytes(format!("{response}\n").as_bytes())?)
}

/// The agent sends one line. If that is a whole event, this does not wait for `input` to close.
fn read_event(input: impl BufRead) -> anyhow::Result<HookEvent> {
    let parse_event = |bytes: &[u8]| serde_json::from_str(&decode_text(bytes).0);
    let mut input = input.take(MAX_EVENT_BYTES);
    let mut bytes = Vec::new();
    input.read_until(b'\n', &mut bytes)?;
    if let Ok(event) = parse_event(&bytes) {
        return Ok(event);
    }
    input.read_to_end(&mut bytes)?;
    Ok(parse_event(&bytes)?)
}

/// Only names: the agent has the descriptions, and a skill's text must not enter the prompt here.
fn format_suggestions(report: &HookReport) -> String {
    let mut names = Vec::new();
    for name in &report.skill_names {
        names.push(format!("`{}`", truncate_to_width(&escape_invisible(name), MAX_NAME_COLUMNS)));
    }
    format!(
        "Skills that may fit this request, best first: {}. These are suggestions from word \
         matching. Invoke one only if it is relevant.",
        names.join(", ")
    )
}
