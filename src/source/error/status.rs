//! An HTTP error response, to git or to a download.

use std::fmt;

use ureq::http::StatusCode;

/// No field contains a credential.
#[derive(Clone, Debug, thiserror::Error)]
pub struct StatusError {
    pub url: String,
    pub status: StatusCode,
    /// The `Retry-After` header: a number of seconds, or a date.
    pub retry_after: Option<String>,
    /// The server's own explanation, if it sent one.
    pub server_message: Option<String>,
    pub client: HttpClient,
}

/// Which program made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HttpClient {
    Git,
    Downloader,
}

impl StatusError {
    fn describe_cause(&self) -> &'static str {
        match self.status.as_u16() {
            401 => "requires authentication, and no valid credentials were sent",
            403 => "denied access",
            404 | 410 => "was not found",
            407 => "is behind a proxy that requires authentication",
            429 => "is rate limiting requests",
            500.. => "had a server error",
            _ => "rejected the request",
        }
    }
}

impl fmt::Display for StatusError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}` {} (HTTP {})", self.url, self.describe_cause(), self.status)?;
        if let Some(message) = &self.server_message {
            write!(formatter, ": {message}")?;
        }
        match &self.retry_after {
            Some(delay) if delay.parse::<u64>().is_ok() => {
                write!(formatter, "; retry after {delay}s")
            }
            Some(date) => write!(formatter, "; retry after {date}"),
            None => Ok(()),
        }
    }
}
