//! The syntax of a source on the command line.

mod address;
mod page;
mod repository_name;
mod shorthands;
#[cfg(test)]
mod tests;

use std::path::Path;

use address::{is_file_name, parse_url};
use repository_name::{parse_repository_name, split_skill_suffix};
use shorthands::find_shorthand;

use super::spec::check_revision;
use super::{Revision, SourceError, SourceLocation, SourceSpec, entry};
use crate::config::Environment;

impl SourceSpec {
    /// Parses user input. `revision` and `subpath` override those in `text`. An existing path takes
    /// precedence over `owner/repo`.
    pub fn parse(
        text: &str,
        revision: Option<&str>,
        subpath: Option<&str>,
        environment: &Environment,
    ) -> Result<Self, SourceError> {
        let is_on_disk = |text: &str| !text.is_empty() && environment.resolve_path(text).exists();
        if has_ambiguous_credentials(text) {
            return Err(SourceError::Credentials);
        }
        let (address, fragment) = match text.split_once('#') {
            Some((address, fragment)) if !is_on_disk(text) => (address, fragment),
            _ => (text, ""),
        };
        let (fragment, skill) = split_skill_suffix(fragment);
        let mut source = if is_on_disk(address) || is_path(address) {
            let has_revision = revision.is_some() || !fragment.is_empty();
            parse_local(&environment.resolve_path(address), has_revision)?
        } else {
            parse_remote(address)?
        };
        if let Some(name) = revision {
            source.set_revision(Revision::from_name(name)?)?;
        } else if let Some(revision) = parse_fragment(fragment, address, &source)? {
            source.set_revision(revision)?;
        }
        source.skill = skill.map(String::from).or(source.skill).filter(|skill| !skill.is_empty());
        match subpath {
            Some(subpath) => {
                source.with_subpath(entry::get_skill_directory(subpath).unwrap_or(subpath))
            }
            None => Ok(source),
        }
    }

    fn set_revision(&mut self, requested: Revision) -> Result<(), SourceError> {
        let revision = match &mut self.location {
            SourceLocation::Git { revision, .. } => revision,
            // The path does not exist, which fetching it reports.
            SourceLocation::Local(_) => return Ok(()),
            _ => return Err(SourceError::NotGit),
        };
        if let Revision::WithPath(revision_and_path) = revision {
            let name = requested.get_name().unwrap_or_default();
            let path = entry::strip_directory_prefix(revision_and_path, name)
                .or_else(|| revision_and_path.split_once('/').map(|(_, path)| path));
            self.subpath = path.unwrap_or_default().into();
        }
        *revision = requested;
        Ok(())
    }
}

/// The ref that `fragment` selects; `None` if it is a position on the web page at `address`.
fn parse_fragment(
    fragment: &str,
    address: &str,
    source: &SourceSpec,
) -> Result<Option<Revision>, SourceError> {
    let SourceLocation::Git { url, revision: Revision::Default, .. } = &source.location else {
        return Ok(None);
    };
    if fragment.is_empty() {
        return Ok(None);
    }
    let has_host = address.contains("://") || address.split('/').next().is_some_and(is_host_name);
    if !url.is_web() || !has_host || address.ends_with(".git") {
        return Revision::from_name(fragment).map(Some);
    }
    // A page's query is not kept in the clone URL.
    let has_page_query = address.contains('?') && !url.has_query();
    // The anchor of a heading that starts with an emoji starts with a hyphen, which no ref can.
    let is_anchor = matches!(fragment, "readme" | "top")
        || fragment.ends_with("-ov-file")
        || fragment.starts_with("user-content-")
        || fragment.starts_with('-');
    if has_page_query || is_anchor {
        return Ok(None);
    }
    check_revision(fragment)?;
    Ok(Some(Revision::Fragment(fragment.into())))
}

/// No account's name has a dot in it, so such a first segment starts a URL without its scheme.
fn is_host_name(segment: &str) -> bool {
    segment.contains('.')
}

/// A `/`, `?` or `#` in a password ends it early, and its parts would be shown as a host and a path.
fn has_ambiguous_credentials(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return false;
    };
    let (authority, after) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
    let is_plain_host = authority.contains('.') && !authority.contains(':');
    !is_plain_host && after.split_once('@').is_some_and(|(_, host)| host.contains('/'))
}

/// Whether `text` has the syntax of a path, whether or not it exists.
fn is_path(text: &str) -> bool {
    let could_be_remote = text.contains([':', '?']) || text.contains('/') && !is_file_name(text);
    !text.is_empty()
        && (text.starts_with(['.', '/', '~']) || Path::new(text).is_absolute() || !could_be_remote)
}

/// A repository on disk is read as a directory, edits included, unless it is bare or a ref is named.
fn parse_local(path: &Path, has_revision: bool) -> Result<SourceSpec, SourceError> {
    let is_bare = path.join("HEAD").is_file() && path.join("objects").is_dir();
    if is_bare || has_revision && path.join(".git").exists() {
        SourceSpec::from_repository_path(path, None)
    } else if has_revision && path.exists() {
        Err(SourceError::NotGit)
    } else {
        Ok(SourceSpec::from_path(path.into()))
    }
}

fn parse_remote(address: &str) -> Result<SourceSpec, SourceError> {
    if let Some((prefix, rest)) = address.split_once(':')
        && let Some(shorthand) = find_shorthand(prefix)
    {
        return (shorthand.expand)(rest);
    }
    let has_colon = address.split('?').next().unwrap_or_default().contains(':');
    if has_colon {
        parse_url(address)
    } else if address.split_once([':', '/']).is_some_and(|(host, _)| is_host_name(host)) {
        parse_url(&format!("https://{address}"))
    } else {
        parse_repository_name("github.com", address)
    }
}
