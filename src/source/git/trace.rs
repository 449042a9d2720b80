//! The HTTP responses that git received, from the headers in its `GIT_TRACE_CURL` file.
//!
//! Git exits with the same status for every HTTP error, and its messages vary between versions.

use ureq::http::StatusCode;

const SMART_CONTENT_TYPE: &str = "application/x-git-upload-pack-";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct HttpTrace {
    /// The status of the server's last response.
    pub status: Option<StatusCode>,
    pub retry_after: Option<String>,
    /// Whether any response had a content type of the smart HTTP protocol.
    pub is_smart: bool,
}

impl HttpTrace {
    pub fn parse(text: &str) -> Self {
        let mut trace = Self::default();
        let mut is_proxy_request = false;
        for line in text.lines() {
            // The first `header: ` is git's own label. The server controls only what follows.
            let Some((label, header)) = line.split_once(" header: ") else { continue };
            if label.ends_with("=> Send") && header.contains(" HTTP/") {
                is_proxy_request = header.starts_with("CONNECT ");
                trace.status = None;
            } else if label.ends_with("<= Recv") && !is_proxy_request {
                trace.add_response_header(header.trim());
            }
        }
        trace
    }

    fn add_response_header(&mut self, header: &str) {
        if header.starts_with("HTTP/") {
            self.status = header.split(' ').nth(1).and_then(|code| code.parse().ok());
            self.retry_after = None;
        } else if let Some((name, value)) = header.split_once(':') {
            if name.eq_ignore_ascii_case("retry-after") {
                self.retry_after = Some(value.trim().into());
            } else if name.eq_ignore_ascii_case("content-type") {
                self.is_smart |= value.trim().starts_with(SMART_CONTENT_TYPE);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trace_ignores_status_of_proxy() {
        let tunnel = "=> Send header: CONNECT h:443 HTTP/1.1\n<= Recv header: HTTP/1.1 403 No\n";
        assert_eq!(HttpTrace::parse(tunnel), HttpTrace::default());
        let request = "=> Send header: GET /r HTTP/2\n<= Recv header: HTTP/2 429\n";
        let trace = HttpTrace::parse(&format!("{tunnel}{request}<= Recv header: retry-after: 7"));
        assert_eq!(trace.status, Some(StatusCode::TOO_MANY_REQUESTS));
        assert_eq!(trace.retry_after.as_deref(), Some("7"));
    }
}
