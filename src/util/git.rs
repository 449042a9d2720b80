//! Starts the user's own git. Every git process of the program is configured and spawned here.

use std::collections::HashSet;
use std::io;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Set inside a git hook, where they would redirect git to the repository that ran the hook.
const REPOSITORY_VARIABLES: [&str; 11] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
];
/// No hook, file system monitor or background maintenance runs on our behalf.
const SETTINGS: [&str; 4] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0"];

/// A git command without a subcommand, with stdin closed, stdout piped and stderr discarded.
pub fn create_command() -> Command {
    let mut command = Command::new("git");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    // Git's messages are quoted inside ours, which are English.
    command.env("LC_ALL", "C").env("GIT_NO_REPLACE_OBJECTS", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// The stdout of `git <args>` in `directory`; `None` if git is missing or exits with a failure.
pub fn read_output(directory: &Path, args: &[&str]) -> Option<Vec<u8>> {
    let mut process = Process::spawn(create_command().args(args).current_dir(directory)).ok()?;
    let mut output = Vec::new();
    process.0.stdout.take()?.read_to_end(&mut output).ok()?;
    process.0.wait().ok()?.success().then_some(output)
}

/// As [`read_output`], split into the NUL-terminated records that `-z` selects.
pub fn read_records(directory: &Path, args: &[&str]) -> Option<Vec<String>> {
    let output = read_output(directory, args)?;
    Some(String::from_utf8_lossy(&output).split_terminator('\0').map(String::from).collect())
}

/// The entries of `directory` in which git tracks a file. Empty outside a repository.
pub fn list_tracked_names(directory: &Path) -> HashSet<String> {
    let paths = read_records(directory, &["ls-files", "-z"]).unwrap_or_default();
    paths.iter().filter_map(|path| path.split('/').next()).map(String::from).collect()
}

/// The full id of the commit that `revision` names.
pub fn resolve_commit(repository: &Path, revision: &str) -> Option<String> {
    let commit_name = format!("{revision}^{{commit}}");
    read_line(repository, &["rev-parse", "--verify", "--end-of-options", &commit_name])
}

/// The latest common ancestor of `commit` and `HEAD`.
pub fn find_merge_base(repository: &Path, commit: &str) -> Option<String> {
    read_line(repository, &["merge-base", commit, "HEAD"])
}

fn read_line(directory: &Path, args: &[&str]) -> Option<String> {
    Some(String::from_utf8_lossy(&read_output(directory, args)?).trim().into())
}

/// A git process that is killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(Self)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both are harmless after the process has exited.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
