//! Downloads one file over https, through the user's proxy and certificates, bounded in size and time.

mod address;

use std::io;
use std::io::{Read, Write};
use std::net::ToSocketAddrs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use ureq::config::Config;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body, Proxy};

use super::error::{HttpClient, StatusError};
use super::{FetchError, FetchOptions, FetchProgress, Url, hard_limits};
use crate::source::hard_limits::HardLimitError;

pub fn download_file(
    source_url: &Url,
    destination: &Path,
    options: &FetchOptions,
) -> Result<(), FetchError> {
    let deadline = Instant::now() + hard_limits::DOWNLOAD_TIMEOUT;
    let mut url = source_url.clone();
    for _ in 0..=hard_limits::MAX_REDIRECTS {
        let response = send_request(&url, deadline, options)
            .map_err(|error| convert_error(source_url, &url, error))?;
        let location = response.headers().get("location").and_then(|value| value.to_str().ok());
        match (response.status(), location) {
            (status, _) if status.is_success() => {
                return save_body(source_url, response.into_body(), destination, options);
            }
            (status, Some(location)) if status.is_redirection() => {
                url = url
                    .join(location)
                    .map_err(|_| FetchError::MalformedRedirect { url: source_url.to_string() })?;
                if !url.is_https() {
                    return Err(FetchError::InsecureRedirect(url.to_string()));
                }
            }
            (status, _) => {
                let header = response.headers().get("retry-after");
                let retry_after = header.and_then(|value| value.to_str().ok()).map(String::from);
                let error = StatusError {
                    url: source_url.to_string(),
                    status,
                    retry_after,
                    server_message: None,
                    client: HttpClient::Downloader,
                };
                return Err(error.into());
            }
        }
    }
    Err(FetchError::TooManyRedirects { url: source_url.to_string() })
}

/// One request. Redirects are left to the caller, so that each gets these same checks.
fn send_request(
    url: &Url,
    deadline: Instant,
    options: &FetchOptions,
) -> Result<Response<Body>, ureq::Error> {
    let uri = Uri::try_from(url.expose_credentials().replace(' ', "%20"))
        .map_err(ureq::http::Error::from)?;
    let proxy = Proxy::try_from_env().filter(|proxy| !proxy.is_no_proxy(&uri));
    if proxy.is_some() && !options.allow_private {
        check_public_host(uri.host().unwrap_or_default()).map_err(wrap_error)?;
    }
    // With a proxy, the only address that we connect to is the proxy's, which the user chose.
    let resolver =
        PublicAddressResolver { allow_private: options.allow_private || proxy.is_some() };
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let idle_timeout = Some(options.idle_timeout);
    let config = Config::builder()
        .https_only(true)
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(proxy)
        .tls_config(tls.build())
        .user_agent(concat!("skills/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(deadline.saturating_duration_since(Instant::now())))
        .timeout_resolve(idle_timeout)
        .timeout_connect(idle_timeout)
        .timeout_per_read(idle_timeout)
        .build();
    Agent::with_parts(config, DefaultConnector::new(), resolver).get(uri).call()
}

/// Checks the addresses that the connection uses, so DNS rebinding cannot bypass the check.
#[derive(Debug)]
struct PublicAddressResolver {
    allow_private: bool,
}

impl Resolver for PublicAddressResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        if !self.allow_private {
            require_public(
                uri.host().unwrap_or_default(),
                addresses.iter().map(|address| address.ip()),
            )
            .map_err(wrap_error)?;
        }
        Ok(addresses)
    }
}

/// Checks `url`, which the content of the source at `referrer` names. The user chose the host of
/// `referrer`; any other host is the choice of that source's author.
pub fn check_referenced_url(
    url: &Url,
    referrer: Option<&Url>,
    options: &FetchOptions,
) -> Result<(), FetchError> {
    let Some(host) = url.get_remote_host() else { return Ok(()) };
    if options.allow_private || referrer.and_then(Url::get_remote_host).as_ref() == Some(&host) {
        return Ok(());
    }
    check_public_host(&host)
}

/// For a connection that a proxy or git makes. They can resolve names that this machine cannot.
fn check_public_host(host: &str) -> Result<(), FetchError> {
    let resolve_host = || {
        format!("{host}:443").to_socket_addrs().into_iter().flatten().map(|address| address.ip())
    };
    match address::parse_literal_host(host) {
        Some(address) => require_public(host, [address]),
        None => require_public(host, resolve_host()),
    }
}

fn require_public(
    host: &str,
    addresses: impl IntoIterator<Item = std::net::IpAddr>,
) -> Result<(), FetchError> {
    match addresses.into_iter().find(|&address| !address::is_public(address)) {
        Some(address) => Err(FetchError::Private { host: host.into(), address }),
        None => Ok(()),
    }
}

fn wrap_error(error: FetchError) -> ureq::Error {
    ureq::Error::Other(Box::new(error))
}

fn save_body(
    source_url: &Url,
    body: Body,
    destination: &Path,
    options: &FetchOptions,
) -> Result<(), FetchError> {
    let total = body.content_length();
    let mut body = body.into_reader();
    let mut file = fs_err::File::create_new(destination)?;
    let mut buffer = vec![0; 64 << 10];
    let mut bytes = 0;
    while total.unwrap_or_default().max(bytes) <= hard_limits::MAX_DOWNLOAD_BYTES {
        let count = body
            .read(&mut buffer)
            .map_err(|error: io::Error| build_unreachable_error(source_url, error))?;
        if count == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..count])?;
        bytes += count as u64;
        (options.progress)(FetchProgress::Downloaded { bytes, total });
    }
    Err(HardLimitError::DownloadSize.into())
}

fn convert_error(source_url: &Url, requested_url: &Url, error: ureq::Error) -> FetchError {
    let cause = match error {
        ureq::Error::Other(other) => match other.downcast::<FetchError>() {
            Ok(error) => return *error,
            Err(other) => other.to_string(),
        },
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::Timeout(_) => return FetchError::Timeout { url: source_url.to_string() },
        other => other.to_string(),
    };
    build_unreachable_error(source_url, requested_url.redact_message(&cause))
}

fn build_unreachable_error(source_url: &Url, cause: impl ToString) -> FetchError {
    FetchError::Unreachable {
        url: source_url.to_string(),
        cause: source_url.redact_message(&cause.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_is_rejected_if_any_address_is_private() {
        let source_url = Url::parse("https://h.example/a.zip").unwrap();
        let public = [11, 0, 0, 1].into();
        let private = [10, 0, 0, 1].into();
        assert!(require_public("h.example", [public]).is_ok());
        let error = convert_error(
            &source_url,
            &source_url,
            wrap_error(require_public("h.example", [public, private]).unwrap_err()),
        );
        assert!(error.is_rejection());
        assert_eq!(error.to_string(), "`h.example` is at 10.0.0.1, which is not a public address");
    }
}
