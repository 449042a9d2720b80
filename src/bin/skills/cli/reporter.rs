//! Shows an operation's progress and warnings on stderr.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::ProgressBar;
use skills::ops::Reporter;
use skills::source::FetchProgress;
use skills::util::text::{escape_invisible, format_byte_size, truncate_to_width};

use crate::terminal::interrupt::InterruptGuard;
use crate::terminal::output;

/// How long an interrupted fetch may keep writing before its files are removed.
const FETCH_GRACE_PERIOD: Duration = Duration::from_millis(300);
const MAX_PROGRESS_COLUMNS: usize = 56;

#[derive(Default)]
pub struct TerminalReporter {
    progress: Mutex<ProgressDisplay>,
}

impl Reporter for TerminalReporter {
    fn on_fetch_progress(&self, progress: FetchProgress) {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).handle_event(progress);
    }

    fn on_lock_wait(&self) {
        output::write_note("waiting for another `skills` process to finish");
    }

    fn on_warning(&self, warning: &dyn Display) {
        output::write_warning(warning.to_string());
    }

    fn on_note(&self, note: &dyn Display) {
        output::write_note(note.to_string());
    }
}

#[derive(Default)]
struct ProgressDisplay {
    /// Drawn only after a progress event, so that it never covers a prompt from git or ssh.
    spinner: Option<ProgressBar>,
    interrupt_guard: Option<InterruptGuard>,
    active_request_count: usize,
    /// One source can take several requests.
    announced_urls: HashSet<String>,
}

impl ProgressDisplay {
    fn handle_event(&mut self, event: FetchProgress) {
        let message = match event {
            FetchProgress::Started(url) => {
                self.active_request_count += 1;
                self.interrupt_guard.get_or_insert_with(|| InterruptGuard::new(FETCH_GRACE_PERIOD));
                if self.announced_urls.insert(url.to_string()) {
                    output::write_stderr(format_args!(
                        "Fetching {}",
                        escape_invisible(&url.to_string())
                    ));
                }
                return;
            }
            FetchProgress::Finished => {
                self.active_request_count = self.active_request_count.saturating_sub(1);
                if self.active_request_count > 0 {
                    return;
                }
                if let Some(spinner) = self.spinner.take() {
                    spinner.finish_and_clear();
                }
                self.interrupt_guard = None;
                return;
            }
            _ if output::is_quiet() => return,
            FetchProgress::Git(line) => {
                truncate_to_width(&escape_invisible(line), MAX_PROGRESS_COLUMNS).into_owned()
            }
            FetchProgress::Downloaded { bytes, total: None } => format_byte_size(bytes),
            FetchProgress::Downloaded { bytes, total: Some(total) } => {
                format!("{} of {}", format_byte_size(bytes), format_byte_size(total))
            }
        };
        self.spinner.get_or_insert_with(ProgressBar::new_spinner).set_message(message);
    }
}
