//! Replaces Git LFS pointers with their content.

use std::fmt::Write as _;
use std::io;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::run::{REMOTE, Runner};
use crate::source::FetchError;
use crate::source::content_error::ContentError;
use crate::source::error::GitError;

/// The specification requires a pointer to be smaller than this.
pub const MAX_POINTER_BYTES: u64 = 1024;
const VERSION_LINES: [&str; 2] =
    ["version https://git-lfs.github.com/spec/v1", "version https://hawser.github.com/spec/v1"];
const POINTERS_REF: &str = "refs/source/lfs-pointers";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The SHA-256 of the content, in lowercase hexadecimal.
    oid: String,
    pub size: u64,
}

impl Pointer {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut lines = str::from_utf8(bytes).ok()?.trim_end().lines();
        lines.next().filter(|line| VERSION_LINES.contains(line))?;
        let mut lines = lines.filter(|line| !line.starts_with("ext-"));
        let oid = lines.next()?.strip_prefix("oid sha256:")?;
        let size = lines.next()?.strip_prefix("size ")?.parse().ok()?;
        let is_valid = oid.len() == 64 && oid.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_valid && lines.next().is_none()).then(|| Self { oid: oid.to_ascii_lowercase(), size })
    }

    fn get_object_path(&self, runner: &Runner) -> PathBuf {
        let oid = &self.oid;
        runner.directory().join("lfs/objects").join(&oid[..2]).join(&oid[2..4]).join(oid)
    }

    pub fn is_fetched(&self, runner: &Runner) -> bool {
        self.size == 0 || self.get_object_path(runner).exists()
    }

    /// Overwrites `destination` with the fetched object, and returns whether it matches the pointer.
    pub fn copy_object(&self, runner: &Runner, destination: &Path) -> io::Result<bool> {
        let mut output = fs_err::File::create(destination)?;
        if self.size == 0 {
            return Ok(true);
        }
        let mut input = fs_err::File::open(self.get_object_path(runner))?.take(self.size + 1);
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 64 << 10];
        let mut size = 0;
        while let count @ 1.. = input.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
            output.write_all(&buffer[..count])?;
            size += count as u64;
        }
        Ok(size == self.size && const_hex::encode(hasher.finalize()) == self.oid)
    }
}

/// Fetches the objects of `pointers` in one batch. After an error, some may still be present.
pub fn fetch_objects(runner: &Runner, pointers: &[&Pointer]) -> Result<(), ContentError> {
    runner.run_local(&["lfs", "version"]).map_err(|_| ContentError::LfsNotInstalled)?;
    fetch_batch(runner, pointers).map_err(|error| match error {
        FetchError::Git(GitError::Failed { message, .. }) => {
            ContentError::LfsFailed { stderr: message }
        }
        error => ContentError::LfsTransfer(Arc::new(error)),
    })
}

/// `git lfs fetch` takes a commit, so this creates one that contains only `pointers`. It has no
/// `.lfsconfig`, so the source cannot choose the server that receives the request and credentials.
fn fetch_batch(runner: &Runner, pointers: &[&Pointer]) -> Result<(), FetchError> {
    let mut script = format!("commit {POINTERS_REF}\ncommitter skills <> 0 +0000\ndata 0\n");
    for (index, Pointer { oid, size }) in pointers.iter().enumerate() {
        let text = format!("{}\noid sha256:{oid}\nsize {size}\n", VERSION_LINES[0]);
        let _ = write!(script, "M 100644 inline {index}\ndata {}\n{text}", text.len());
    }
    let mut command = runner.create_command();
    command.args(["fast-import", "--quiet", "--force"]).stdin(runner.create_stdin(&script)?);
    runner.run_command(&mut command, u64::MAX)?;

    let mut command = runner.create_remote_command();
    for setting in ["storage=lfs", "fetchInclude=", "fetchExclude=", "fetchRecentAlways=false"] {
        command.args(["-c", &format!("lfs.{setting}")]);
    }
    // The current directory may be another repository, with its own `.lfsconfig`.
    command.current_dir(runner.directory()).env("GIT_LFS_FORCE_PROGRESS", "1");
    runner.run_remote(command.args(["lfs", "fetch", REMOTE, POINTERS_REF])).map(drop)
}
