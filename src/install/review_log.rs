//! The versions of other people's skills that this user has reviewed.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::config::StateDirectory;
use crate::transaction::disk;
use crate::util::hash::Hash;
use crate::util::{paths, text};

/// One digest of a whole skill per line. A lost line only causes one more review.
pub struct ReviewLog {
    path: PathBuf,
    digests: HashSet<Hash>,
}

impl StateDirectory {
    pub fn open_review_log(&self) -> ReviewLog {
        let path = self.path.join("reviewed");
        let (text, _) = text::read_text(&path).ok().flatten().unwrap_or_default();
        let digests = text.lines().filter_map(|line| String::from(line).try_into().ok()).collect();
        ReviewLog { path, digests }
    }
}

impl ReviewLog {
    pub fn contains(&self, digest: Hash) -> bool {
        self.digests.contains(&digest)
    }

    /// Not part of a transaction, since undoing an import does not undo its review.
    pub fn add(&mut self, digests: impl IntoIterator<Item = Hash>) {
        let new_digests = digests.into_iter().filter(|&digest| self.digests.insert(digest));
        let lines: String = new_digests.map(|digest| String::from(digest) + "\n").collect();
        // The change is already committed, so a failure here must not be reported as its failure.
        if !lines.is_empty() {
            let _ = self.append_lines(&lines);
        }
    }

    fn append_lines(&self, lines: &str) -> io::Result<()> {
        disk::create_ignored_directory(paths::get_parent(&self.path))?;
        let mut file = fs_err::OpenOptions::new().create(true).append(true).open(&self.path)?;
        file.write_all(lines.as_bytes())
    }
}
