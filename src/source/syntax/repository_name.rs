//! A repository on a known host, written as `owner/repo/sub/path@skill`.

use crate::source::{SourceError, SourceSpec};

/// `owner/repo`, optionally followed by `/sub/path` and `@skill`.
pub fn parse_repository_name(host: &str, text: &str) -> Result<SourceSpec, SourceError> {
    if text.contains('?') {
        return Err(SourceError::Malformed);
    }
    let (text, skill) = split_skill_suffix(text);
    let is_name = |name: &&str| {
        !name.starts_with('-')
            && !matches!(*name, "" | "." | "..")
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    let mut parts = text.splitn(3, '/');
    let (Some(owner), Some(repo)) = (parts.next().filter(is_name), parts.next().filter(is_name))
    else {
        return Err(SourceError::Malformed);
    };
    let repo = repo.strip_suffix(".git").unwrap_or(repo);
    let source = SourceSpec::from_git_url(&format!("https://{host}/{owner}/{repo}.git"), None)?;
    SourceSpec { skill: skill.map(String::from), ..source }
        .with_subpath(parts.next().unwrap_or_default())
}

/// Splits `rest@skill`.
pub fn split_skill_suffix(text: &str) -> (&str, Option<&str>) {
    text.split_once('@').map_or((text, None), |(rest, skill)| (rest, Some(skill)))
}
