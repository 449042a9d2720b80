//! How close two versions of a skill are, for when no hash identifies one.

use std::collections::HashSet;
use std::io;

use crate::skill::SkillFiles;
use crate::source::VersionFile;

/// The distinct lines of some files, each with its file's path.
pub struct LineSet<'a>(HashSet<(&'a str, &'a [u8])>);

impl<'a> LineSet<'a> {
    pub fn from_files(files: impl IntoIterator<Item = &'a VersionFile>) -> Self {
        let mut lines = HashSet::new();
        for file in files {
            for line in file.content.split(|byte| *byte == b'\n') {
                lines.insert((file.path.as_str(), line.trim_ascii_end()));
            }
        }
        Self(lines)
    }

    /// The number of lines that only one of the sets has.
    pub fn compute_distance(&self, other: &Self) -> usize {
        self.0.symmetric_difference(&other.0).count()
    }

    /// Whether `other` has at least three quarters of these lines.
    pub fn is_mostly_in(&self, other: &Self) -> bool {
        self.0.difference(&other.0).count() * 4 <= self.0.len()
    }
}

pub fn read_contents(files: &SkillFiles) -> io::Result<Vec<VersionFile>> {
    let mut contents = Vec::new();
    for file in files {
        let content = file.read_bytes()?.into();
        contents.push(VersionFile { path: file.path.clone(), content, is_symlinked: false });
    }
    Ok(contents)
}
