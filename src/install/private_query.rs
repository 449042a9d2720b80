//! The queries of source URLs. Any query may be a secret, so it is stored outside the lockfile.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::config::StateDirectory;
use crate::lockfile::LockEntry;
use crate::source::{FetchError, SourceError};
use crate::transaction::disk;
use crate::util::hash::Hash;
use crate::util::{paths, text};

/// A query to store. It is not part of a transaction, so that no journal or history contains it.
pub(super) struct PrivateQuery {
    path: PathBuf,
    query: String,
}

impl PrivateQuery {
    pub fn new(state: &StateDirectory, name: &str, entry: &LockEntry, query: &str) -> Self {
        Self { path: get_query_path(state, name, entry), query: query.into() }
    }

    pub fn write(&self) -> io::Result<()> {
        let directory = paths::get_parent(&self.path);
        disk::create_ignored_directory(directory)?;
        // `tempfile` creates the file with mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(self.query.as_bytes())?;
        file.persist(&self.path)?;
        Ok(())
    }
}

pub(super) fn read_query(
    state: &StateDirectory,
    name: &str,
    entry: &LockEntry,
) -> Result<String, FetchError> {
    let Some((query, _)) = text::read_text(&get_query_path(state, name, entry))? else {
        let url = entry.source.to_string();
        return Err(SourceError::MissingQuery { name: name.into(), url }.into());
    };
    Ok(query)
}

/// The key covers the URL, so that an edited lockfile cannot send the query to another server, and
/// the content, so that an entry that `undo` or git has replaced gets no other entry's query.
fn get_query_path(state: &StateDirectory, name: &str, entry: &LockEntry) -> PathBuf {
    let url = entry.source.get_address().unwrap_or_default();
    let digest = String::from(entry.files.compute_digest());
    let key = Hash::from_bytes(format!("{name}\n{url}\n{digest}"));
    state.path.join("queries").join(key.to_short_hex())
}
