//! The hashes by which installers identify a version of a skill.

use sha2::{Digest, Sha256};

use crate::source::VersionFile;
use crate::util::text::compare_collated;

/// Each value is hexadecimal.
#[derive(Clone, Debug)]
pub enum Fingerprint {
    /// The id of the directory's git tree.
    TreeId(String),
    /// The `computedHash` of `skills-lock.json` version 1.
    CollatedHash(String),
    /// The `computedHash` of `skills-lock.json` version 2.
    FramedHash(String),
}

impl Fingerprint {
    /// `tree_id` is `None` for files that are not from a commit.
    pub fn matches_version(&self, tree_id: Option<&str>, files: &[VersionFile]) -> bool {
        match self {
            Self::TreeId(id) => tree_id == Some(id),
            Self::CollatedHash(hash) => *hash == compute_collated_hash(files),
            Self::FramedHash(hash) => *hash == compute_framed_hash(files),
        }
    }
}

/// Whether `npx skills` omits the file at `path` when it copies a skill.
pub fn is_omitted_by_npx_skills(path: &str) -> bool {
    let is_omitted = |name| matches!(name, "metadata.json" | "__pycache__" | "__pypackages__");
    path.split('/').any(is_omitted)
}

fn compute_collated_hash(files: &[VersionFile]) -> String {
    let mut files: Vec<_> = files.iter().filter(|file| !file.is_symlinked).collect();
    files.retain(|file| !file.path.split('/').any(|name| name == "node_modules"));
    files.sort_by(|left, right| compare_collated(&left.path, &right.path));
    let mut hasher = Sha256::new();
    for file in files {
        hasher.update(&file.path);
        hasher.update(&file.content);
    }
    const_hex::encode(hasher.finalize())
}

fn compute_framed_hash(files: &[VersionFile]) -> String {
    let mut files: Vec<_> =
        files.iter().filter(|file| !is_omitted_by_npx_skills(&file.path)).collect();
    files.sort_by_key(|file| &file.path);
    let mut hasher = Sha256::new();
    for file in files {
        let is_text = !file.content.contains(&0);
        let mut content = Vec::with_capacity(file.content.len());
        for &byte in &*file.content {
            if is_text && byte == b'\n' {
                content.pop_if(|previous| *previous == b'\r');
            }
            content.push(byte);
        }
        hasher.update(format!("{}\0{}\0", file.path, content.len()));
        hasher.update(content);
    }
    const_hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_file(path: &str, text: &str) -> VersionFile {
        VersionFile { path: path.into(), content: text.as_bytes().into(), is_symlinked: false }
    }

    #[test]
    fn framed_hash_ignores_line_endings_and_omitted_files() {
        let files = [build_file("SKILL.md", "# hi\r\n"), build_file("metadata.json", "{}")];
        let expected = "93c36952d8843b33e68ae970ebabcc03e1687c9bb0dd1ecaf357060318952f55";
        assert_eq!(compute_framed_hash(&files), expected);
    }

    #[test]
    fn collated_hash_orders_paths_without_case() {
        let files = [build_file("SKILL.md", "1"), build_file("scripts/run.sh", "2")];
        let expected = const_hex::encode(Sha256::digest("scripts/run.sh2SKILL.md1"));
        assert_eq!(compute_collated_hash(&files), expected);
    }
}
