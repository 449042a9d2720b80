//! Creates the fetcher that the operations share.

use super::OpsContext;
use crate::source::{FetchOptions, FetchProgress, Fetcher};

#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkOptions {
    /// Whether a URL may resolve to an address that is not public.
    pub allow_private: bool,
    /// Whether git and ssh may prompt for credentials.
    pub is_interactive: bool,
}

impl OpsContext {
    /// A fetcher that reports its progress to this context's reporter.
    pub fn create_fetcher(&self, options: NetworkOptions) -> Fetcher {
        let reporter = self.reporter.clone();
        Fetcher::new(FetchOptions {
            allow_private: options.allow_private,
            interactive: options.is_interactive,
            progress: Box::new(move |event: FetchProgress| reporter.on_fetch_progress(event)),
            ..FetchOptions::default()
        })
    }
}
