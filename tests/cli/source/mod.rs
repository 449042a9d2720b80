//! Every kind of source.

mod archives;
#[cfg(unix)]
mod browser_urls;
mod compressed_tars;
mod discovery;
#[cfg(unix)]
mod empty_directories;
#[cfg(unix)]
mod git;
// Elsewhere the system, and not `SSL_CERT_FILE`, says which certificates to trust.
#[cfg(target_os = "linux")]
pub mod https;
mod limits;
mod marketplaces;
mod selectors;
#[cfg(unix)]
mod variants;
mod zips;

use std::io::{Cursor, Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;

use crate::sandbox::{FileTree, Sandbox, read_directory_files};

fn list_installed_files(sandbox: &Sandbox) -> Vec<String> {
    read_directory_files(&sandbox.get_path(".claude/skills")).into_keys().collect()
}

pub fn read_zip_files(file: &Path) -> FileTree {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(file).unwrap()).unwrap();
    let indices = 0..zip.len();
    let read_entry = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), (bytes, entry.unix_mode().unwrap() & 0o111 != 0))
    };
    indices.map(read_entry).collect()
}

type Zip = zip::ZipWriter<Cursor<Vec<u8>>>;

/// An unfinished zip of these paths and texts.
fn start_zip(entries: &[(&str, &str)]) -> Zip {
    let mut zip = Zip::new(Cursor::default());
    for (path, text) in entries {
        zip.start_file(
            *path,
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip
}

fn build_stored_zip(entries: &[(&str, &str)]) -> Vec<u8> {
    start_zip(entries).finish().unwrap().into_inner()
}
