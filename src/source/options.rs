//! The settings of a fetch, and the events that it reports.

use std::time::Duration;

use super::hard_limits;
use super::spec::Url;

/// No event is reported while git may be prompting, so a progress display never hides a prompt.
#[derive(Clone, Copy, Debug)]
pub enum FetchProgress<'a> {
    Started(&'a Url),
    /// A progress line from git, such as `Receiving objects: 40%`. It may come from the remote.
    Git(&'a str),
    Downloaded {
        bytes: u64,
        total: Option<u64>,
    },
    /// Follows every `Started`, on success and on failure.
    Finished,
}

pub struct FetchOptions {
    /// Whether a URL may resolve to an address that is not public.
    pub allow_private: bool,
    /// Whether git and ssh may prompt.
    pub interactive: bool,
    /// Applies to a server, and to git unless `interactive` is set.
    pub idle_timeout: Duration,
    /// The bytes that one git or Git LFS request may transfer.
    pub max_transfer_bytes: u64,
    pub progress: Box<dyn Fn(FetchProgress) + Send + Sync>,
}

impl FetchOptions {
    /// Runs `request` between [`FetchProgress::Started`] and [`FetchProgress::Finished`].
    pub(super) fn report_progress<T>(&self, url: &Url, request: impl FnOnce() -> T) -> T {
        (self.progress)(FetchProgress::Started(url));
        let result = request();
        (self.progress)(FetchProgress::Finished);
        result
    }
}

impl Default for FetchOptions {
    fn default() -> Self {
        Self {
            allow_private: false,
            interactive: false,
            idle_timeout: hard_limits::IDLE_TIMEOUT,
            max_transfer_bytes: hard_limits::MAX_TRANSFER_BYTES,
            progress: Box::new(|_| {}),
        }
    }
}
