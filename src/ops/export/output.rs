//! Writes a zip to its destination.

use std::fs::File;
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use super::error::ExportError;
use crate::config::Environment;
use crate::skill::SkillFiles;
use crate::source::archive;
use crate::util::paths;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExportOutput {
    /// One zip of all skills, at this absolute path.
    File(PathBuf),
    /// One zip for each skill, in this absolute directory.
    Directory(PathBuf),
    /// One zip of all skills, which the caller reads.
    Stream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverwritePolicy {
    Fail,
    Overwrite,
}

impl ExportOutput {
    /// The zip that contains the skill `name`; `None` for a stream.
    pub(super) fn get_archive_path(&self, name: &str) -> Option<PathBuf> {
        match self {
            Self::File(path) => Some(path.clone()),
            Self::Directory(directory) => Some(directory.join(format!("{name}.zip"))),
            Self::Stream => None,
        }
    }
}

/// Each skill's directory name and files.
pub(super) type ArchiveContent = [(String, SkillFiles)];

pub(super) fn check_output_path(
    path: &Path,
    policy: OverwritePolicy,
    environment: &Environment,
) -> Result<(), ExportError> {
    if path.exists() && !path.is_file() {
        return Err(ExportError::NotRegularFile { display_path: environment.format_path(path) });
    }
    if policy == OverwritePolicy::Fail && path.symlink_metadata().is_ok() {
        return Err(ExportError::OutputExists { display_path: environment.format_path(path) });
    }
    Ok(())
}

/// Writes a temporary file and renames it to `path`, so no partial zip remains. Returns its size.
pub(super) fn write_archive_file(
    path: &Path,
    content: &ArchiveContent,
    policy: OverwritePolicy,
) -> io::Result<u64> {
    let directory = paths::get_parent(path);
    fs_err::create_dir_all(directory)?;
    // A default temporary file would be readable only by its owner.
    let temp_file = tempfile::Builder::new()
        .prefix(".skills-")
        .make_in(directory, |path| File::create_new(path))?;
    let size = write_zip(temp_file.as_file(), content)?;
    match policy {
        OverwritePolicy::Overwrite => temp_file.persist(path)?,
        OverwritePolicy::Fail => temp_file.persist_noclobber(path)?,
    };
    Ok(size)
}

/// Uses a temporary file, since a zip that is written without seeking has different bytes.
pub(super) fn create_archive_stream(content: &ArchiveContent) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    write_zip(&file, content)?;
    file.rewind()?;
    Ok(file)
}

fn write_zip(file: &File, content: &ArchiveContent) -> io::Result<u64> {
    let skills = content.iter().map(|(name, files)| (name.as_str(), files));
    Ok(archive::write_zip(BufWriter::new(file), skills)?.into_inner()?.metadata()?.len())
}
