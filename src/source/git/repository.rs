//! One commit of a remote repository, fetched shallowly and, where the server allows, partially.

use std::io;
use std::io::{BufRead, BufReader, Read};
use std::process::Command;
use std::sync::Arc;

use super::run::{REMOTE, Runner, spawn_process};
use crate::source::error::GitError;
use crate::source::spec::is_commit_like;
use crate::source::{FetchError, FetchOptions, Url};

/// With this filter a typical repository of skills is complete after one request.
const SMALL_BLOBS_FILTER: &str = "--filter=blob:limit=512k";
/// Past this size, fetching only the required blobs is worth the additional requests.
const MAX_SMALL_BLOBS_BYTES: u64 = 8 << 20;
const NO_BLOBS_FILTER: &str = "--filter=blob:none";
const ALL_REFS: [&str; 2] = ["refs/heads/*:refs/source/heads/*", "refs/tags/*:refs/source/tags/*"];
const SHA256_ID_LENGTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Clone, Debug)]
pub struct TreeEntry {
    pub path: String,
    pub kind: EntryKind,
    pub id: String,
    /// `None` for a submodule, and for a blob that has not been fetched.
    pub size: Option<u64>,
}

impl TreeEntry {
    /// Parses one record of `git ls-tree --long`.
    fn parse(record: &str) -> Option<Self> {
        let (fields, path) = record.split_once('\t')?;
        let mut fields = fields.split_whitespace();
        let kind = match fields.next()? {
            "100755" => EntryKind::Executable,
            "120000" => EntryKind::Symlink,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let id = fields.nth(1)?.into();
        let size = fields.next()?.parse().ok();
        Some(Self { path: path.into(), kind, id, size })
    }
}

pub struct Repository {
    pub runner: Runner,
    pub commit: String,
    /// In the order of `git ls-tree -r`, which fetching more blobs does not change.
    pub entries: Vec<TreeEntry>,
    /// The arguments of `git fetch` that selected the commit.
    selector: Vec<String>,
}

impl Repository {
    /// Fetches a branch, tag or commit; `HEAD` is the default branch.
    pub fn fetch(
        options: &Arc<FetchOptions>,
        url: &Url,
        revision: &str,
    ) -> Result<Self, FetchError> {
        let is_sha256 = revision.len() == SHA256_ID_LENGTH && is_commit_like(revision);
        let fetch_shallow = |is_sha256| Self::fetch_shallow(options, url, revision, is_sha256);
        let error = match fetch_shallow(is_sha256) {
            Err(error @ FetchError::Git(GitError::Failed { .. })) => error,
            result => return result,
        };

        // The exit status does not identify the cause. The remote's refs do.
        let Ok(refs) = list_refs(options, url, &["--", REMOTE, "HEAD", "refs/heads/*", revision])
        else {
            return Err(error);
        };
        let is_remote_sha256 = refs.iter().any(|(id, _)| id.len() == SHA256_ID_LENGTH);
        let prefixes = ["", "refs/", "refs/tags/", "refs/heads/"];
        let is_ref = |name: &str| {
            name.strip_suffix(revision).is_some_and(|prefix| prefixes.contains(&prefix))
        };
        if refs.iter().any(|(_, name)| is_ref(name)) {
            return if is_remote_sha256 == is_sha256 {
                Err(error)
            } else {
                fetch_shallow(is_remote_sha256)
            };
        }
        if !is_commit_like(revision) {
            return Err(build_revision_error(url, revision));
        }
        // Some servers send a commit only as part of a branch, and none resolves an abbreviated id.
        let runner = init_repository(options, url, is_remote_sha256)?;
        let selector = [&["--", REMOTE], &ALL_REFS[..]].concat();
        runner.run_remote(create_fetch_command(&runner, NO_BLOBS_FILTER).args(&selector))?;
        Self::open(runner, revision, revision, &selector)
    }

    fn fetch_shallow(
        options: &Arc<FetchOptions>,
        url: &Url,
        revision: &str,
        is_sha256: bool,
    ) -> Result<Self, FetchError> {
        let selector = ["--depth=1", "--", REMOTE, revision];
        let mut runner = init_repository(options, url, is_sha256)?;
        let mut command = create_fetch_command(&runner, SMALL_BLOBS_FILTER);
        let max_bytes = MAX_SMALL_BLOBS_BYTES.min(options.max_transfer_bytes);
        let result =
            options.report_progress(url, || runner.run_command(command.args(selector), max_bytes));
        let is_too_large = match result {
            Ok(_) => runner.check_transfer_limit(0).is_err(),
            Err(FetchError::Git(GitError::TransferLimit { .. })) => true,
            Err(error) => return Err(error),
        };
        if is_too_large {
            runner = init_repository(options, url, is_sha256)?;
            runner.run_remote(create_fetch_command(&runner, NO_BLOBS_FILTER).args(selector))?;
        }
        Self::open(runner, "FETCH_HEAD", revision, &selector)
    }

    fn open(
        runner: Runner,
        local_name: &str,
        revision: &str,
        selector: &[&str],
    ) -> Result<Self, FetchError> {
        let output = runner
            .run_local(&["rev-parse", "--verify", &format!("{local_name}^{{commit}}")])
            .map_err(|_| build_revision_error(&runner.url, revision))?;
        let commit = String::from_utf8_lossy(&output).trim().to_owned();
        let entries = list_entries(&runner, &commit)?;
        let selector = selector.iter().map(ToString::to_string).collect();
        Ok(Self { runner, commit, entries, selector })
    }

    /// Fetches the commit's history, without blobs, to a depth of `commit_count`.
    pub fn fetch_ancestors(&self, commit_count: usize) -> Result<(), FetchError> {
        let mut command = create_fetch_command(&self.runner, NO_BLOBS_FILTER);
        let operands = self.selector.iter().skip_while(|argument| *argument != "--");
        self.runner.run_remote(command.arg(format!("--depth={commit_count}")).args(operands))?;
        Ok(())
    }

    /// Fetches the blobs `ids` in one request.
    pub fn fetch_blobs(&mut self, ids: &[String]) -> Result<(), FetchError> {
        let runner = &self.runner;
        let mut command = create_fetch_command(runner, NO_BLOBS_FILTER);
        command.args(["--stdin", "--", REMOTE]).stdin(runner.create_stdin(&join_lines(ids))?);
        match runner.run_remote(&mut command) {
            // A server can allow filters, and yet reject a request for a blob by its id.
            Err(FetchError::Git(GitError::Failed { .. })) => {
                let mut command = create_fetch_command(runner, "--no-filter");
                runner.run_remote(command.arg("--refetch").args(&self.selector))
            }
            result => result,
        }?;
        self.entries = list_entries(runner, &self.commit)?;
        Ok(())
    }

    /// Streams each of `blobs`, which have been fetched, to `consume` along with its index.
    pub fn read_blobs(
        &self,
        blobs: &[&TreeEntry],
        mut consume: impl FnMut(usize, &mut dyn Read) -> io::Result<()>,
    ) -> Result<(), FetchError> {
        let ids: Vec<_> = blobs.iter().map(|blob| blob.id.as_str()).collect();
        let mut command = self.runner.create_command();
        command.args(["cat-file", "--batch", "--buffer"]);
        let mut process =
            spawn_process(command.stdin(self.runner.create_stdin(&join_lines(&ids))?))?;
        let stdout = process.0.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        let mut stdout = BufReader::with_capacity(64 << 10, stdout);
        for (index, blob) in blobs.iter().enumerate() {
            let mut header = String::new();
            let size = blob.size.unwrap_or_default();
            let build_error = || GitError::UnreadableBlob { path: blob.path.clone() };
            stdout.read_line(&mut header)?;
            if header != format!("{} blob {size}\n", blob.id) {
                return Err(build_error().into());
            }
            let mut content = stdout.by_ref().take(size);
            consume(index, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            stdout.read_exact(&mut [0]).map_err(|_| build_error())?;
        }
        Ok(())
    }
}

/// The object id and full name of each remote ref that `args` selects.
pub fn list_refs(
    options: &Arc<FetchOptions>,
    url: &Url,
    args: &[&str],
) -> Result<Vec<(String, String)>, FetchError> {
    let runner = Runner::new(options, url)?;
    let mut command = runner.create_remote_command();
    let output = runner.run_remote(command.arg("ls-remote").args(args))?;
    let output = String::from_utf8_lossy(&output);
    let refs = output.lines().filter_map(|line| line.split_once('\t'));
    Ok(refs.map(|(id, name)| (id.into(), name.into())).collect())
}

pub fn build_revision_error(url: &Url, revision: &str) -> FetchError {
    FetchError::NoRevision { url: url.to_string(), revision: revision.into() }
}

fn init_repository(
    options: &Arc<FetchOptions>,
    url: &Url,
    is_sha256: bool,
) -> Result<Runner, FetchError> {
    let runner = Runner::new(options, url)?;
    let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
    runner.run_local(&["init", "--quiet", "--bare", "--template=", format])?;
    Ok(runner)
}

fn create_fetch_command(runner: &Runner, filter: &str) -> Command {
    let mut command = runner.create_remote_command();
    // Negotiation would claim that we have the commit, and therefore all of its blobs.
    command.args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--progress", filter]);
    command.args(["--no-recurse-submodules", "--keep", "--no-tags", "--no-auto-gc"]);
    command
}

fn list_entries(runner: &Runner, commit: &str) -> Result<Vec<TreeEntry>, FetchError> {
    let listing = runner.run_local(&["ls-tree", "-r", "-z", "--long", commit])?;
    Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(TreeEntry::parse).collect())
}

pub fn join_lines(lines: &[impl AsRef<str>]) -> String {
    lines.iter().flat_map(|line| [line.as_ref(), "\n"]).collect()
}
