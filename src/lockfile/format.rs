//! Reads and writes the text of a lockfile.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::entry::StoredEntry;
use super::{LockEntry, LockEntryError, SkillName};
use crate::config;
use crate::skill::name;
use crate::util::format_version::{FormatVersionError, check_format_version};
use crate::util::text;

const VERSION: u32 = 2;
/// Written before there was a manifest.
const LEGACY_VERSION: u32 = 1;
const HEADER: &str =
    "# Written by `skills`. Commit it: `skills sync` installs exactly these files.";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lockfile {
    /// By the name of the installed directory.
    pub skills: BTreeMap<SkillName, LockEntry>,
    /// Whether it was read in version 1, so that the manifest may lack its entries.
    pub is_legacy: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LockfileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Version(#[from] FormatVersionError),
    #[error("`{}` is not valid: line {line}: {cause}", path.display())]
    Invalid { path: PathBuf, line: usize, cause: Box<ParseError> },
    #[error("failed to serialize the lockfile: {0}")]
    Serialize(toml::ser::Error),
}

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{}", .0.message())]
    Toml(toml::de::Error),
    #[error("the file contains an unresolved merge conflict")]
    MergeConflict,
    #[error("the skill `{0}` is listed twice")]
    DuplicateSkill(String),
    #[error("in the entry `{name}`, {cause}")]
    Entry { name: String, cause: LockEntryError },
}

#[derive(Deserialize)]
struct StoredVersion {
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSection {
    #[serde(default)]
    skills: BTreeMap<String, StoredEntry>,
    #[serde(rename = "version")]
    _version: Option<u32>,
}

impl LockfileError {
    pub fn is_merge_conflict(&self) -> bool {
        matches!(self, Self::Invalid { cause, .. } if matches!(**cause, ParseError::MergeConflict))
    }
}

impl Lockfile {
    /// The lockfile of a skills directory is its sibling.
    pub fn get_path(skills_directory: &Path) -> PathBuf {
        config::get_lockfile_path(skills_directory)
    }

    /// For an operation that writes nothing. Omits each invalid entry, and adds it to `errors`.
    pub fn read_valid_entries(
        path: &Path,
        errors: &mut Vec<LockfileError>,
    ) -> Result<Self, LockfileError> {
        let (text, _) = text::read_text(path)?.unwrap_or_default();
        Self::parse_valid_entries(&text, path, errors)
    }

    /// A missing file is an empty lockfile.
    pub fn read(path: &Path) -> Result<Self, LockfileError> {
        let (text, _) = text::read_text(path)?.unwrap_or_default();
        Self::parse(&text, path)
    }

    /// `path` is used only in errors.
    pub fn parse(text: &str, path: &Path) -> Result<Self, LockfileError> {
        let mut errors = Vec::new();
        let lockfile = Self::parse_valid_entries(text, path, &mut errors)?;
        errors.into_iter().next().map_or(Ok(lockfile), Err)
    }

    fn parse_valid_entries(
        text: &str,
        path: &Path,
        errors: &mut Vec<LockfileError>,
    ) -> Result<Self, LockfileError> {
        let build_error = |offset: usize, cause| LockfileError::Invalid {
            path: path.into(),
            line: text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1,
            cause: Box::new(cause),
        };
        let build_toml_error = |start: usize, error: toml::de::Error| {
            build_error(start + error.span().map_or(0, |span| span.start), ParseError::Toml(error))
        };
        if let Some(line) = text::find_conflict_line(text) {
            let cause = Box::new(ParseError::MergeConflict);
            return Err(LockfileError::Invalid { path: path.into(), line, cause });
        }
        let mut lockfile = Self::default();
        if text.trim().is_empty() {
            return Ok(lockfile);
        }
        for (start, section) in split_sections(text) {
            if start == 0 {
                let StoredVersion { version } =
                    toml::from_str(section).map_err(|error| build_toml_error(0, error))?;
                lockfile.is_legacy = version == LEGACY_VERSION;
                if !lockfile.is_legacy {
                    check_format_version(path, version, VERSION)?;
                }
            }
            let skills = match toml::from_str(section) {
                Ok(StoredSection { skills, .. }) => skills,
                Err(error) => {
                    errors.push(build_toml_error(start, error));
                    continue;
                }
            };
            for (name, stored) in skills {
                let cause = match validate_entry(&name, stored) {
                    Ok(_) if lockfile.skills.contains_key(&*name) => {
                        ParseError::DuplicateSkill(name)
                    }
                    Ok((name, entry)) => {
                        lockfile.skills.insert(name, entry);
                        continue;
                    }
                    Err(cause) => ParseError::Entry { name, cause },
                };
                errors.push(build_error(start, cause));
            }
        }
        Ok(lockfile)
    }

    /// Sorted, with one table per skill and one line per file, so that branches rarely conflict.
    pub fn to_text(&self) -> Result<String, LockfileError> {
        let mut text = format!("{HEADER}\nversion = {VERSION}\n");
        for (name, entry) in &self.skills {
            let skills = BTreeMap::from([(&**name, StoredEntry::from(entry))]);
            let section = toml::to_string(&BTreeMap::from([("skills", skills)]));
            text.push('\n');
            text += &section.map_err(LockfileError::Serialize)?;
        }
        Ok(text)
    }
}

fn validate_entry(
    name: &str,
    stored: StoredEntry,
) -> Result<(SkillName, LockEntry), LockEntryError> {
    Ok((name.parse()?, stored.try_into()?))
}

/// Splits `text` before each `[skills.NAME]`, and returns each section with its offset. At 20,000
/// skills, parsing one section at a time takes a third of the memory of parsing the whole document.
fn split_sections(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_header = |&offset: &usize| {
        let key = text[offset..].strip_prefix("[skills.").and_then(|rest| rest.split_once(']'));
        key.is_some_and(|(name, _)| name::validate_name(name).is_ok())
    };
    let line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
    let mut next_start = 0;
    line_starts.filter(is_header).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next_start, end);
        (start, &text[start..end])
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::lockfile::checksums::FileChecksum;
    use crate::lockfile::{FileChecksums, LockedPath, LockedRepository, LockedSource, LockedUrl};
    use crate::util::hash::Hash;

    fn build_source_strategy() -> impl Strategy<Value = LockedSource> {
        let url = ("[a-z]\\PC*", any::<bool>())
            .prop_map(|(url, has_private_query)| LockedUrl { url, has_private_query });
        let path =
            prop_oneof![Just(LockedPath::External), "\\.\\PC*".prop_map(LockedPath::Project)];
        let repository = prop_oneof![
            url.clone().prop_map(LockedRepository::Url),
            path.clone().prop_map(LockedRepository::Path)
        ];
        let git = (repository, any::<Option<String>>(), "[0-9a-f]{40}").prop_map(
            |(repository, revision, commit)| LockedSource::Git {
                repository,
                revision,
                commit: commit.parse().unwrap(),
            },
        );
        prop_oneof![
            git,
            url.prop_map(LockedSource::Https),
            path.clone().prop_map(LockedSource::Local),
            path.prop_map(LockedSource::Symlink),
            Just(LockedSource::Draft)
        ]
    }

    fn build_lockfile_strategy() -> impl Strategy<Value = Lockfile> {
        let checksum = any::<(Vec<u8>, bool)>().prop_map(|(bytes, executable)| FileChecksum {
            hash: Hash::from_bytes(bytes),
            executable,
            normalized_hash: None,
        });
        let files =
            prop::collection::btree_map("[a-z]{2}[ \"'\\[\\]=#é\n.a-z]{0,8}", checksum, 1..4);
        let entry = (build_source_strategy(), files)
            .prop_map(|(source, files)| LockEntry::new(source, FileChecksums(files)));
        let name = "[a-z0-9]{1,5}".prop_map(|name| name.parse::<SkillName>().unwrap());
        prop::collection::btree_map(name, entry, 0..4)
            .prop_map(|skills| Lockfile { skills, is_legacy: false })
    }

    fn parse_text(text: &str) -> Result<Lockfile, LockfileError> {
        Lockfile::parse(text, Path::new("skills.lock"))
    }

    #[test]
    fn lockfile_preserves_unknown_agent_ids() {
        let text =
            format!("{HEADER}\nversion = 2\n\n[skills.tea]\nkind = \"link\"\nalso = [\"newer\"]\n");
        assert_eq!(parse_text(&text).unwrap().to_text().unwrap(), text);
    }

    #[test]
    fn lockfile_rejects_git_source_without_full_commit() {
        let files = format!("files = {{ a = \"sha256:{}\" }}", "0".repeat(64));
        for (commit, expected) in
            [("", "the key `commit` is missing"), ("commit = \"--x\"", "not a full commit id")]
        {
            let text = format!("version = 1\n[skills.tea]\nkind = \"git\"\n{commit}\n{files}\n");
            let message = parse_text(&text).unwrap_err().to_string();
            assert!(message.contains("line 2") && message.contains(expected), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn lockfile_round_trips_with_either_line_ending(lockfile in build_lockfile_strategy()) {
            let text = lockfile.to_text().unwrap();
            prop_assert_eq!(&parse_text(&text).unwrap(), &lockfile);
            prop_assert_eq!(parse_text(&text.replace('\n', "\r\n")).unwrap(), lockfile);
        }

        #[test]
        fn lockfile_yields_no_escaping_path_when_corrupted(
            lockfile in build_lockfile_strategy(),
            offset in any::<prop::sample::Index>(),
            noise in "(\\.\\./|/|\"|\n\\[skills\\.a\\]\n|\\PC){0,3}",
        ) {
            let mut text = lockfile.to_text().unwrap();
            text.insert_str(text.floor_char_boundary(offset.index(text.len())), &noise);
            for (name, entry) in parse_text(&text).unwrap_or_default().skills {
                for path in entry.files.paths().chain([&*name]) {
                    prop_assert!(path.split('/').all(|component| !matches!(component, "" | "..")));
                }
            }
        }
    }
}
