//! One reader for each agent whose transcript format is known.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::ReadOptions;
use super::transcript::FileResult;
use crate::agents::AgentSpec;
use crate::config::Environment;

const READERS: [&Reader; 5] =
    [&claude::READER, &codex::READER, &gemini::READER, &copilot::READER, &opencode::READER];

pub(super) struct Reader {
    agent_id: &'static str,
    /// The directories to search, or the files themselves.
    locate_roots: fn(&Environment) -> Vec<PathBuf>,
    max_depth: usize,
    /// Tests a path relative to its root.
    is_transcript: fn(&Path) -> bool,
    read: fn(&ReadRequest, &mut FileResult) -> io::Result<()>,
}

struct ReadRequest<'a> {
    environment: &'a Environment,
    path: &'a Path,
    options: ReadOptions,
}

pub(super) struct TranscriptFile {
    path: PathBuf,
    pub size: u64,
    /// No record in the file is later.
    pub modified: Timestamp,
}

pub(super) fn find_reader(agent: &AgentSpec) -> Option<&'static Reader> {
    READERS.into_iter().find(|reader| reader.agent_id == agent.id())
}

impl Reader {
    pub fn find_files(
        &self,
        environment: &Environment,
        warnings: &mut Vec<String>,
    ) -> Vec<TranscriptFile> {
        let mut files = Vec::new();
        for root in (self.locate_roots)(environment).into_iter().filter(|root| root.exists()) {
            for entry in WalkDir::new(&root).max_depth(self.max_depth).follow_links(true) {
                let file = entry.map_err(io::Error::from).and_then(|entry| {
                    let relative_path = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                    let is_transcript = entry.file_type().is_file()
                        && (entry.depth() == 0 || (self.is_transcript)(relative_path));
                    is_transcript.then(|| TranscriptFile::from_path(entry.into_path())).transpose()
                });
                match file {
                    Ok(file) => files.extend(file),
                    // An agent deletes old transcripts at any time.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => warnings.push(format!("cannot search for transcripts: {error}")),
                }
            }
        }
        files
    }

    /// After an error, the result has the records that precede it.
    pub fn read_file(
        &self,
        environment: &Environment,
        file: &TranscriptFile,
        options: ReadOptions,
    ) -> FileResult {
        let mut result = FileResult::default();
        let request = ReadRequest { environment, path: &file.path, options };
        if let Err(error) = (self.read)(&request, &mut result) {
            let path = environment.format_path(&file.path);
            result.warning = Some(format!("cannot read the transcript `{path}`: {error}"));
        }
        result
    }
}

impl TranscriptFile {
    fn from_path(path: PathBuf) -> io::Result<Self> {
        let metadata = fs_err::metadata(&path)?;
        // SQLite writes to its log, which leaves the database's own time unchanged.
        let is_database = !["json", "jsonl", "zst"].iter().any(|name| has_extension(&path, name));
        let modified = metadata.modified().ok().filter(|_| !is_database);
        let modified = modified.and_then(|time| Timestamp::try_from(time).ok());
        Ok(Self { path, size: metadata.len(), modified: modified.unwrap_or(Timestamp::MAX) })
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual == extension)
}

/// The text between the first `start` in `text` and the next `end`.
fn find_between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
