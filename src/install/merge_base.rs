//! A skill as it was last installed on this machine: the base of its next merge.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::lockfile::checksums::{FileChecksums, read_plain_text};
use crate::skill::SkillFiles;
use crate::util::hash::Hash;
use crate::util::text;

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize, Serialize)]
pub(super) struct MergeBase {
    version: u32,
    /// A local source outside the project, which the lockfile omits.
    #[serde(rename = "origin")]
    pub external_path: Option<PathBuf>,
    /// Of the installed files, so with any patch applied.
    #[serde(rename = "pins")]
    pub checksums: FileChecksums,
    /// The source's files. Only text can be merged, so only text is stored.
    texts: BTreeMap<String, String>,
}

impl MergeBase {
    pub fn from_files(files: &SkillFiles, external_path: Option<PathBuf>) -> io::Result<Self> {
        let mut texts = BTreeMap::new();
        for file in &files.files {
            texts.extend(read_plain_text(file)?.map(|text| (file.path.clone(), text)));
        }
        // JSON cannot store a path that is not UTF-8.
        let external_path = external_path.filter(|path| path.to_str().is_some());
        let checksums = FileChecksums::from_files(files)?;
        Ok(Self { version: VERSION, external_path, checksums, texts })
    }

    /// A merge base is only a cache, so an unreadable one is treated as absent.
    pub fn read(path: &Path) -> Option<Self> {
        let (json, _) = text::read_text(path).ok()??;
        serde_json::from_str(&json).ok().filter(|base: &Self| base.version == VERSION)
    }

    pub fn write(&self, writer: &mut dyn Write) -> io::Result<()> {
        writer.write_all(&serde_json::to_vec(self)?)
    }

    /// The text at `path`, if it has the hash `expected`.
    pub fn get_text(&self, path: &str, expected: Hash) -> Option<String> {
        self.texts.get(path).filter(|text| Hash::from_bytes(text) == expected).cloned()
    }
}
