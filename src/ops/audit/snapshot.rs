//! A skill's files in a commit of the project's own repository. Nothing is written or fetched.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};

use crate::config::hard_limits::{MAX_PARSED_BYTES, MAX_SKILL_ENTRIES};
use crate::skill::files::{SkillFile, UnsupportedEntry};
use crate::skill::{SkillFiles, is_skill_file};
use crate::util::git::{self, Process};
use crate::util::paths;

const SYMLINK_MODE: &str = "120000";
const EXECUTABLE_MODE: &str = "100755";
/// Symlinks that are followed in a row. A loop ends here.
const MAX_SYMLINK_DEPTH: usize = 4;

#[derive(Clone)]
struct TreeEntry {
    mode: String,
    id: String,
}

pub(super) struct Snapshot {
    /// By the path from the repository's root.
    entries: BTreeMap<String, TreeEntry>,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    _process: Process,
}

impl Snapshot {
    pub fn open(repository: &Path, commit: &str) -> io::Result<Self> {
        let records = git::read_records(repository, &["ls-tree", "-r", "-z", commit])
            .ok_or_else(|| io::Error::other(format!("git cannot list the files of {commit}")))?;
        let mut entries = BTreeMap::new();
        for record in &records {
            if let Some((fields, path)) = record.split_once('\t')
                && let Some((mode, id)) = fields.split_once(" blob ")
            {
                entries.insert(path.into(), TreeEntry { mode: mode.into(), id: id.into() });
            }
        }
        let mut command = git::create_command();
        command.args(["cat-file", "--batch"]).current_dir(repository).stdin(Stdio::piped());
        let mut process = Process::spawn(command.env("GIT_NO_LAZY_FETCH", "1"))?;
        let requests = process.0.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let replies = BufReader::new(process.0.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { entries, requests, replies, _process: process })
    }

    /// The directories that contain a skill.
    pub fn iter_skill_directories(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().filter_map(|path| {
            let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
            is_skill_file(name).then_some(directory)
        })
    }

    /// The file at `path`, or the files below it. Symlinks are followed within the commit.
    pub fn read_files(&mut self, path: &str) -> io::Result<SkillFiles> {
        let mut files = Vec::new();
        let mut unsupported = Vec::new();
        // The path in the commit, the path in the skill, and the number of symlinks followed.
        let mut pending = vec![(path.to_owned(), String::new(), 0)];
        while let Some((source, destination, depth)) = pending.pop()
            && files.len() < MAX_SKILL_ENTRIES
        {
            let entries = self.list_entries(&source);
            if depth > MAX_SYMLINK_DEPTH || depth > 0 && entries.is_empty() {
                unsupported.push((destination, UnsupportedEntry::BrokenSymlink));
                continue;
            }
            for (entry_path, entry) in entries {
                let suffix = entry_path[source.len()..].trim_start_matches('/');
                let skill_path = format!("{destination}/{suffix}").trim_matches('/').to_owned();
                let (bytes, size) = self.read_blob(&entry_path, &entry.id)?;
                if entry.mode == SYMLINK_MODE {
                    let parent = paths::get_parent(Path::new(&entry_path));
                    let target = parent.join(&*String::from_utf8_lossy(&bytes));
                    let target = paths::to_slash_string(&paths::normalize_path(&target));
                    let is_loop = Path::new(&entry_path).starts_with(&target);
                    let depth = if is_loop { MAX_SYMLINK_DEPTH } else { depth };
                    pending.push((target, skill_path, depth + 1));
                    continue;
                }
                let executable = entry.mode == EXECUTABLE_MODE;
                files.push(SkillFile {
                    size,
                    executable,
                    ..SkillFile::in_memory(skill_path, &bytes)
                });
            }
        }
        Ok(SkillFiles { unsupported, ..SkillFiles::from_selected(files) })
    }

    fn list_entries(&self, path: &str) -> Vec<(String, TreeEntry)> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let descendants = self.entries.range(prefix.clone()..);
        let descendants = descendants.take_while(|(other, _)| other.starts_with(&prefix));
        let entries = self.entries.get_key_value(path).into_iter().chain(descendants);
        entries.map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }

    /// The content up to [`MAX_PARSED_BYTES`], and the whole size.
    fn read_blob(&mut self, path: &str, id: &str) -> io::Result<(Vec<u8>, u64)> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size: u64 = header
            .split_once(" blob ")
            .and_then(|(_, size)| size.trim_end().parse().ok())
            .ok_or_else(|| io::Error::other(format!("this clone lacks the earlier `{path}`")))?;
        let mut bytes = Vec::new();
        let length = size.min(MAX_PARSED_BYTES);
        self.replies.by_ref().take(length).read_to_end(&mut bytes)?;
        // A line break follows the content.
        io::copy(&mut self.replies.by_ref().take(size - length + 1), &mut io::sink())?;
        Ok((bytes, size))
    }
}
