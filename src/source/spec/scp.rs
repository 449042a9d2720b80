//! Git's scp-style address, `[user@]host:path`, which is not a URL.

use std::fmt;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ScpAddress {
    /// Empty if the address has none.
    pub user: String,
    pub host: String,
    pub path: String,
}

impl ScpAddress {
    pub fn parse(text: &str) -> Option<Self> {
        // The colons of a bracketed IPv6 host do not start the path.
        let first_colon = text.find(':')?;
        let has_brackets = text[..first_colon].contains('[');
        let separator = if has_brackets { text.find("]:")? + 1 } else { first_colon };
        let authority = &text[..separator];
        let path = &text[separator + 1..];
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // In `user:password@host:path`, the password would be displayed as part of the path.
        if path.starts_with(':') || path.contains(['@', '?']) || user.contains(':') {
            return None;
        }
        Some(Self { user: user.into(), host: host.into(), path: path.into() })
    }
}

impl fmt::Display for ScpAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.user.is_empty() {
            write!(formatter, "{}@", self.user)?;
        }
        write!(formatter, "{}:{}", self.host, self.path)
    }
}
