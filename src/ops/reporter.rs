//! Events that an operation reports while it runs. Its results are returned, not reported.

use std::fmt::Display;

use crate::source::FetchProgress;

pub trait Reporter: Send + Sync {
    fn on_fetch_progress(&self, _progress: FetchProgress) {}

    /// Another process has held a lock for long enough that the user would notice.
    fn on_lock_wait(&self) {}

    /// A problem outside the operation's subject, such as a settings file that cannot be parsed.
    fn on_warning(&self, _warning: &dyn Display) {}

    /// Work that the user did not request, such as the recovery of an interrupted change.
    fn on_note(&self, _note: &dyn Display) {}
}

pub struct SilentReporter;

impl Reporter for SilentReporter {}
