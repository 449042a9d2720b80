//! Interactive prompts. Without a terminal, a confirmation fails and names the flag to use.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use inquire::error::{InquireError, InquireResult};
use signal_hook::consts::SIGINT;
use skills::ops::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use skills::util::text::escape_invisible;

use super::interrupt::InterruptGuard;
use super::output;

/// How long a prompt has, after a SIGINT from another process, to leave raw mode.
const TERMINAL_RESTORE_PERIOD: Duration = Duration::from_millis(300);

/// A confirmation is required, but stdin or stderr is not a terminal.
#[derive(Debug, thiserror::Error)]
#[error("there is no terminal on which to ask: {question}")]
pub struct NoTerminalError {
    pub question: String,
}

impl Diagnostic for NoTerminalError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Unavailable
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        vec![Hint::from_text("nothing was changed; add `--yes` to go ahead")]
    }
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question that defaults to no. `assume_yes` skips the prompt.
pub fn ask_confirmation(question: &str, assume_yes: bool) -> anyhow::Result<bool> {
    if assume_yes {
        return Ok(true);
    }
    if !is_interactive() {
        return Err(OpsError::from(NoTerminalError { question: question.into() }).into());
    }
    Ok(ask_letter(question, "[y/N]")? == Some('y'))
}

/// Reads a line, and returns its first letter in lower case. Unlike raw mode, this accepts Ctrl-D.
pub fn ask_letter(question: &str, choices: &str) -> io::Result<Option<char>> {
    let _interrupt_guard = InterruptGuard::new(Duration::ZERO);
    output::write_suppressed_messages();
    let prompt = output::wrap_for_stderr(format!("{} {choices}", escape_invisible(question)));
    write!(io::stderr(), "{prompt} ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().chars().next().map(|letter| letter.to_ascii_lowercase()))
}

/// Runs a raw-mode prompt. Esc gives `None`, and Ctrl-C terminates the process.
pub fn run_prompt<T>(ask_user: impl FnOnce() -> InquireResult<T>) -> anyhow::Result<Option<T>> {
    let _interrupt_guard = InterruptGuard::new(TERMINAL_RESTORE_PERIOD);
    output::write_suppressed_messages();
    match ask_user() {
        Ok(answer) => Ok(Some(answer)),
        Err(InquireError::OperationCanceled) => Ok(None),
        Err(InquireError::OperationInterrupted) => {
            // In raw mode, the terminal sends Ctrl-C as a key instead of a signal.
            signal_hook::low_level::raise(SIGINT)?;
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}
