//! Validated strings. Anyone may have written a lockfile, and these become paths and git arguments.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use crate::skill::name::{self, NameError};
use crate::source::entry::{self, EntryError};

#[derive(Clone, Debug, thiserror::Error)]
pub enum IdentifierError {
    #[error("the name `{name}` {cause}")]
    Name { name: String, cause: NameError },
    #[error("the path `{path}` {cause}")]
    Path { path: String, cause: EntryError },
    #[error("`{0}` is not a full commit id")]
    Commit(String),
}

/// A name that is valid for a skill, and therefore a single path component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillName(String);

/// A normalized path with forward slashes that stays inside its base. The base itself is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RelativePath(String);

/// A full SHA-1 or SHA-256 commit id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommitId(String);

impl FromStr for SkillName {
    type Err = IdentifierError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name::validate_name(name)
            .map_err(|cause| IdentifierError::Name { name: name.into(), cause })?;
        Ok(Self(name.into()))
    }
}

impl FromStr for RelativePath {
    type Err = IdentifierError;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        entry::validate_path(path)
            .map_err(|cause| IdentifierError::Path { path: path.into(), cause })?;
        Ok(Self(path.into()))
    }
}

impl FromStr for CommitId {
    type Err = IdentifierError;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        if !matches!(id.len(), 40 | 64) || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(IdentifierError::Commit(id.into()));
        }
        Ok(Self(id.into()))
    }
}

impl CommitId {
    /// The abbreviation that git displays.
    pub fn as_short(&self) -> &str {
        &self.0[..7]
    }
}

macro_rules! impl_string_traits {
    ($($newtype:ty),*) => {$(
        impl Deref for $newtype {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $newtype {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $newtype {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $newtype {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

impl_string_traits!(SkillName, RelativePath, CommitId);
