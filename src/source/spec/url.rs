//! A URL that git cannot read as an option or a command, and that is displayed redacted.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Position;

use super::SourceError;
use super::scp::ScpAddress;
use crate::skill::is_skill_file;
use crate::util::paths;

/// The only transports that git may use. None of them runs a command that the address names.
pub const TRANSPORTS: [&str; 5] = ["https", "http", "ssh", "git", "file"];
/// Hosts that serve only repositories and their web pages.
const FORGE_HOSTS: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org"];
/// A shorter secret is more likely to occur in a message as part of an unrelated word.
const MIN_REDACTED_LENGTH: usize = 4;

/// `Display` and `Debug` omit the credentials, and the query unless it was declared public.
/// Only [`Url::expose_credentials`] returns all of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    address: Address,
    is_query_public: bool,
    is_from_path: bool,
    title: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Address {
    Standard(url::Url),
    Scp(ScpAddress),
}

/// Percent-decoded, for requests to `origin` only.
pub(in crate::source) struct HttpCredentials {
    pub origin: String,
    pub username: String,
    /// `None` if the URL has only a user name, which may be a token.
    pub password: Option<String>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, SourceError> {
        let is_scheme = |word: &str| {
            word.chars()
                .all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
        };
        if let Some((helper, _)) = text.split_once("::").filter(|(helper, _)| is_scheme(helper)) {
            return Err(SourceError::Transport(format!("{helper}::")));
        }
        // The `url` crate would silently remove tabs and newlines.
        if text.contains(char::is_control) {
            return Err(SourceError::Malformed);
        }
        let address = match text.split_once("://") {
            Some((scheme, rest)) if is_scheme(scheme) => {
                let scheme = scheme.to_ascii_lowercase();
                let scheme = scheme.strip_prefix("git+").unwrap_or(&scheme);
                url::Url::parse(&format!("{scheme}://{rest}")).ok().map(Address::Standard)
            }
            Some(_) => None,
            None => ScpAddress::parse(text).map(Address::Scp),
        };
        Self::from_address(address.ok_or(SourceError::Malformed)?)
    }

    pub(super) fn from_path(path: &Path) -> Result<Self, SourceError> {
        let url = url::Url::from_file_path(path).map_err(|()| SourceError::Malformed)?;
        Ok(Self { is_from_path: true, ..Self::from_address(Address::Standard(url))? })
    }

    /// Every `Url` is built here, so none has a component that git or ssh would read as an option.
    fn from_address(mut address: Address) -> Result<Self, SourceError> {
        if let Address::Standard(url) = &mut address {
            if !TRANSPORTS.contains(&url.scheme()) {
                return Err(SourceError::Transport(format!("{}://", url.scheme())));
            }
            url.set_fragment(None);
            if url.query() == Some("") {
                url.set_query(None);
            }
        }
        let title = String::new();
        let mut url = Self { address, is_query_public: false, is_from_path: false, title };
        url.title = derive_title(url.path());
        let (user, host) = match &url.address {
            Address::Standard(url) => (url.username(), url.host_str().unwrap_or_default()),
            Address::Scp(scp) => (scp.user.as_str(), scp.host.as_str()),
        };
        let is_host_valid = host
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-._:[]".contains(character))
            && (!host.is_empty() || url.scheme() == "file");
        let has_option = [user, host.trim_start_matches('['), url.path()]
            .iter()
            .any(|part| part.starts_with('-'));
        // Git percent-decodes the user before it passes it to ssh.
        let is_transport_valid =
            url.is_web() || !url.path().is_empty() && !user.contains(['%', '/', ' ']);
        // Git's credential protocol has one value on each line.
        let has_control_character = url.get_http_credentials().is_some_and(|credentials| {
            credentials.username.contains(char::is_control)
                || credentials.password.is_some_and(|password| password.contains(char::is_control))
        });
        if is_host_valid && is_transport_valid && !has_option && !has_control_character {
            Ok(url)
        } else {
            Err(SourceError::Malformed)
        }
    }

    fn as_standard(&self) -> Option<&url::Url> {
        if let Address::Standard(url) = &self.address { Some(url) } else { None }
    }

    fn scheme(&self) -> &str {
        self.as_standard().map_or("ssh", url::Url::scheme)
    }

    fn query(&self) -> Option<&str> {
        self.as_standard()?.query()
    }

    /// Whether it was given as a path, and so is not valid on another machine.
    pub fn is_from_path(&self) -> bool {
        self.is_from_path
    }

    /// The path of a `file://` URL on this machine.
    pub fn to_local_path(&self) -> Option<PathBuf> {
        let url = self.as_standard().filter(|url| url.scheme() == "file" && !url.has_host())?;
        Some(paths::normalize_path(&url.to_file_path().ok()?))
    }

    /// The address as it was given, for the program that connects and for nothing else.
    pub fn expose_credentials(&self) -> String {
        match &self.address {
            Address::Standard(url) => url.to_string(),
            Address::Scp(scp) => scp.to_string(),
        }
    }

    /// The address for git's command line, which other users can read, so it has no credentials.
    pub fn format_for_git(&self) -> String {
        self.format_redacted(true)
    }

    /// The credentials that [`Self::format_for_git`] omits. Only HTTP has a use for a password.
    pub(in crate::source) fn get_http_credentials(&self) -> Option<HttpCredentials> {
        let url = self.as_standard()?;
        if !self.is_web() || url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decode_text = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some(HttpCredentials {
            origin: url.origin().ascii_serialization(),
            username: decode_text(url.username()),
            password: url.password().map(decode_text),
        })
    }

    /// The lowercase host to connect to; `None` for a `file://` URL.
    pub(in crate::source) fn get_remote_host(&self) -> Option<String> {
        (self.scheme() != "file").then(|| self.get_full_host().to_ascii_lowercase())
    }

    fn get_full_host(&self) -> &str {
        match &self.address {
            Address::Standard(url) => url.host_str().unwrap_or_default(),
            Address::Scp(scp) => &scp.host,
        }
    }

    fn format_redacted(&self, include_query: bool) -> String {
        let Some(url) = self.as_standard() else { return self.expose_credentials() };
        // Over HTTP a user name alone is often a token; for ssh it is part of the address.
        let user = match url.username() {
            user if user.is_empty() || self.is_web() => String::new(),
            user => format!("{user}@"),
        };
        let end = if include_query { Position::AfterQuery } else { Position::AfterPath };
        format!("{}://{user}{}", url.scheme(), &url[Position::BeforeHost..end])
    }

    /// The query that `Display` omits.
    pub fn get_private_query(&self) -> Option<&str> {
        if self.is_query_public { None } else { self.query() }
    }

    /// Lets the query be displayed, and so be written to the lockfile.
    pub(super) fn make_query_public(&mut self) {
        self.is_query_public = true;
    }

    pub(super) fn set_private_query(&mut self, query: &str) {
        if let Address::Standard(url) = &mut self.address {
            url.set_query(Some(query));
            self.is_query_public = false;
        }
    }

    /// Another program's message, without the credentials or private query that it may have echoed.
    pub fn redact_message(&self, message: &str) -> String {
        let mut message = message.replace(&self.expose_credentials(), &self.to_string());
        let Some(url) = self.as_standard() else { return message };
        let mut secrets = Vec::new();
        if let Some(query) = self.get_private_query() {
            message = message.replace(&format!("?{query}"), "");
            secrets.extend(query.split('&').filter_map(|pair| pair.splitn(2, '=').last()));
        }
        if self.is_web() {
            secrets.push(url[Position::BeforeUsername..Position::BeforeHost].trim_end_matches('@'));
            secrets.push(url.username());
            secrets.extend(url.password());
        }
        for encoded in secrets {
            for secret in [encoded, &percent_decode_str(encoded).decode_utf8_lossy()] {
                message = message.replace(&format!("//{secret}@"), "//");
                if secret.len() >= MIN_REDACTED_LENGTH {
                    message = message.replace(secret, "***");
                }
            }
        }
        message
    }

    pub fn is_https(&self) -> bool {
        self.scheme() == "https"
    }

    pub(in crate::source) fn is_web(&self) -> bool {
        self.scheme().starts_with("http")
    }

    /// Whether it is an HTTP URL on one of the public git hosting services.
    pub(in crate::source) fn is_forge(&self) -> bool {
        self.is_web() && FORGE_HOSTS.contains(&self.host())
    }

    /// Without the port and a leading `www.`.
    pub(in crate::source) fn host(&self) -> &str {
        let host = self.get_full_host();
        host.strip_prefix("www.").unwrap_or(host)
    }

    pub fn path(&self) -> &str {
        match &self.address {
            Address::Standard(url) => url.path(),
            Address::Scp(scp) => &scp.path,
        }
    }

    pub(in crate::source) fn has_query(&self) -> bool {
        self.query().is_some()
    }

    /// The decoded value of the query parameter `name`.
    pub(in crate::source) fn get_parameter(&self, name: &str) -> Option<Cow<'_, str>> {
        self.as_standard()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The same server and credentials, with another path and no query.
    pub(in crate::source) fn with_path(&self, path: &str) -> Result<Self, SourceError> {
        let mut address = self.address.clone();
        match &mut address {
            Address::Standard(url) => {
                url.set_path(path);
                url.set_query(None);
                if self.is_forge() {
                    url.set_host(Some(self.host())).map_err(|_| SourceError::Malformed)?;
                }
            }
            Address::Scp(scp) => scp.path = path.into(),
        }
        Self::from_address(address)
    }

    /// The target of a redirect from this URL. Only a relative one keeps the credentials.
    pub fn join(&self, location: &str) -> Result<Self, SourceError> {
        let target = self.as_standard().and_then(|url| url.join(location).ok());
        Self::from_address(Address::Standard(target.ok_or(SourceError::Malformed)?))
    }

    /// Whether nothing in the URL identifies it as a repository.
    pub fn may_be_file(&self) -> bool {
        let is_repository = self.is_forge()
            || self.path().contains("/_git/")
            || self.path().trim_end_matches('/').ends_with(".git");
        self.is_https() && !is_repository
    }

    /// `tea` in `…/tea.git`, `…/tea.zip` and `…/tea/SKILL.md`.
    pub fn title(&self) -> &str {
        &self.title
    }
}

fn derive_title(path: &str) -> String {
    let last = path.rsplit('/').find(|name| !matches!(*name, "" | ".git") && !is_skill_file(name));
    let stem = last.map_or("skill", |name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    percent_decode_str(stem).decode_utf8_lossy().into_owned()
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.format_redacted(self.is_query_public))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.to_string())
    }
}
