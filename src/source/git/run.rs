//! Runs git on a temporary bare repository, with bounded time, memory and disk usage.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, SyncSender};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use tempfile::TempDir;
use ureq::http::StatusCode;
use walkdir::WalkDir;

use super::credentials::{PasswordSource, add_credentials};
use super::trace::HttpTrace;
use crate::source::error::{GitError, HttpClient, StatusError};
use crate::source::hard_limits::{self, HardLimitError};
use crate::source::spec::TRANSPORTS;
use crate::source::{FetchError, FetchOptions, FetchProgress, Url, tree};
use crate::util::git;
use crate::util::git::Process;

/// The name of the remote. It is defined on the command line, so no credential is stored.
pub const REMOTE: &str = "skills-source";
/// These make git stream large objects, and map only part of a pack at a time.
const MEMORY_SETTINGS: [&str; 4] = [
    "core.bigFileThreshold=4m",
    "core.deltaBaseCacheLimit=32m",
    "core.packedGitWindowSize=8m",
    "core.packedGitLimit=32m",
];
/// Each makes one program fail instead of prompting. The user's ssh command is not changed.
const NO_PROMPTS: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];
const MAX_STDERR_BYTES: usize = 16 << 10;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A multiplexed ssh connection keeps stderr open after git has exited.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);

enum OutputChunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    StdoutClosed,
}

/// Git, for one remote and one temporary repository.
pub struct Runner {
    pub options: Arc<FetchOptions>,
    pub url: Url,
    directory: TempDir,
    password_source: PasswordSource,
}

impl Runner {
    pub fn new(options: &Arc<FetchOptions>, url: &Url) -> Result<Self, FetchError> {
        let mut runner = Self {
            options: options.clone(),
            url: url.clone(),
            directory: tree::create_temp_directory()?,
            password_source: PasswordSource::Url,
        };
        if url.get_http_credentials().is_some_and(|credentials| credentials.password.is_none()) {
            runner.password_source = runner.probe_password_source()?;
        }
        Ok(runner)
    }

    /// A user name without a password is a token or an account name. As git does for such a URL,
    /// this tries it as a token, and asks for a password only if the server rejects that.
    fn probe_password_source(&self) -> Result<PasswordSource, FetchError> {
        let mut command = self.create_remote_command();
        match self.run_remote(command.args(["ls-remote", "--heads", REMOTE])) {
            Ok(_) => Ok(PasswordSource::Url),
            Err(FetchError::Status(error)) if error.status == StatusCode::UNAUTHORIZED => {
                Ok(PasswordSource::Git)
            }
            Err(error) => Err(error),
        }
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// A command that has no remote, so that a missing object never triggers a lazy fetch.
    pub fn create_command(&self) -> Command {
        let mut command = git::create_command();
        command.args(MEMORY_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.env("GIT_DIR", self.directory()).env("GIT_ALLOW_PROTOCOL", TRANSPORTS.join(":"));
        if !self.options.interactive {
            command.envs(NO_PROMPTS);
        }
        command
    }

    /// A command for which [`REMOTE`] is defined.
    pub fn create_remote_command(&self) -> Command {
        let mut settings = vec![
            format!("url={}", self.url.format_for_git()),
            "promisor=true".into(),
            "partialCloneFilter=blob:none".into(),
        ];
        // For a repository on disk the server is our own child process, so it can allow filters.
        if self.url.to_local_path().is_some_and(|path| path.exists()) {
            let memory_settings = MEMORY_SETTINGS.join(" -c ");
            settings.push(format!(
                "uploadPack=git -c {memory_settings} -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
            ));
        }
        let mut command = self.create_command();
        for setting in settings {
            command.args(["-c", &format!("remote.{REMOTE}.{setting}")]);
        }
        add_credentials(&mut command, &self.url, self.password_source);
        command
    }

    /// Runs a command that does not contact the remote, and returns its stdout.
    pub fn run_local(&self, args: &[&str]) -> Result<Vec<u8>, FetchError> {
        self.run_command(self.create_command().args(args), u64::MAX)
    }

    /// Runs a command that contacts the remote, and returns its stdout.
    pub fn run_remote(&self, command: &mut Command) -> Result<Vec<u8>, FetchError> {
        let initial_size = self.measure_size();
        let limit = self.options.max_transfer_bytes;
        let output =
            self.options.report_progress(&self.url, || self.run_command(command, limit))?;
        self.check_transfer_limit(initial_size).map(|()| output)
    }

    /// Needed after a command exits, because a fast transfer can complete between two polls.
    pub fn check_transfer_limit(&self, initial_size: u64) -> Result<(), FetchError> {
        let limit = self.options.max_transfer_bytes;
        let growth = self.measure_size().saturating_sub(initial_size);
        if growth > limit { Err(self.build_limit_error(limit)) } else { Ok(()) }
    }

    /// Returns the stdout of `command`, which is killed if the repository grows by `max_bytes`.
    pub fn run_command(
        &self,
        command: &mut Command,
        max_bytes: u64,
    ) -> Result<Vec<u8>, FetchError> {
        // Git redacts the authentication headers in this file.
        let trace_file = tempfile::NamedTempFile::new_in(self.directory())?;
        command.env("GIT_TRACE_CURL", trace_file.path()).env("GIT_TRACE_CURL_NO_DATA", "1");
        command.env_remove("GIT_TRACE_REDACT").env_remove("GIT_CURL_VERBOSE");
        // Before the spawn, so that nothing that the process writes is part of it.
        let initial_size = self.measure_size();
        let mut process = spawn_process(command.stderr(Stdio::piped()))?;
        let (stdout, stderr) = self.collect_output(&mut process, initial_size, max_bytes)?;
        if process.0.wait()?.success() {
            return Ok(stdout);
        }
        let trace = HttpTrace::parse(&String::from_utf8_lossy(&fs_err::read(trace_file.path())?));
        Err(self.build_error(trace, &self.url.redact_message(&String::from_utf8_lossy(&stderr))))
    }

    fn collect_output(
        &self,
        process: &mut Process,
        initial_size: u64,
        max_bytes: u64,
    ) -> Result<(Vec<u8>, Vec<u8>), FetchError> {
        let (sender, receiver) = mpsc::sync_channel(16);
        let closed = Some(OutputChunk::StdoutClosed);
        forward_pipe(process.0.stdout.take(), OutputChunk::Stdout, closed, sender.clone());
        forward_pipe(process.0.stderr.take(), OutputChunk::Stderr, None, sender);
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut last_activity = Instant::now();
        let mut last_poll = Instant::now();
        let mut is_stdout_closed = false;
        let mut last_size = initial_size;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) => {
                    last_activity = Instant::now();
                    match chunk {
                        OutputChunk::Stdout(bytes) => stdout.extend(bytes),
                        OutputChunk::Stderr(bytes) => self.append_stderr(&mut stderr, &bytes),
                        OutputChunk::StdoutClosed => is_stdout_closed = true,
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return Ok((stdout, stderr)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if stdout.len() as u64 > hard_limits::MAX_GIT_OUTPUT_BYTES {
                return Err(HardLimitError::GitOutputSize.into());
            }
            if last_poll.elapsed() < POLL_INTERVAL {
                continue;
            }
            last_poll = Instant::now();
            let size = self.measure_size();
            if size.saturating_sub(initial_size) > max_bytes {
                return Err(self.build_limit_error(max_bytes));
            }
            if std::mem::replace(&mut last_size, size) != size {
                last_activity = last_poll;
            }
            let idle_time = last_activity.elapsed();
            if is_stdout_closed && idle_time > STDERR_TIMEOUT && process.0.try_wait()?.is_some() {
                return Ok((stdout, stderr));
            }
            if !self.options.interactive && idle_time > self.options.idle_timeout {
                let url = self.url.to_string();
                let seconds = self.options.idle_timeout.as_secs();
                return Err(GitError::Timeout { url, seconds }.into());
            }
        }
    }

    fn append_stderr(&self, stderr: &mut Vec<u8>, bytes: &[u8]) {
        // A progress meter redraws its line after a carriage return.
        let text = self.url.redact_message(&String::from_utf8_lossy(bytes));
        if let Some((line, _)) = text.rsplit_once('\r').filter(|(_, rest)| rest.is_empty()) {
            let line = line.rsplit(['\r', '\n']).next().unwrap_or_default();
            (self.options.progress)(FetchProgress::Git(line.trim()));
        }
        stderr.drain(..stderr.len().saturating_sub(MAX_STDERR_BYTES));
        stderr.extend(bytes);
    }

    /// The bytes that the repository occupies, including incomplete packs and LFS objects.
    fn measure_size(&self) -> u64 {
        let entries = WalkDir::new(self.directory()).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    fn build_limit_error(&self, limit: u64) -> FetchError {
        GitError::TransferLimit { url: self.url.to_string(), limit }.into()
    }

    fn build_error(&self, trace: HttpTrace, stderr: &str) -> FetchError {
        let url = self.url.to_string();
        let message = summarize_stderr(stderr);
        match trace.status {
            Some(status) if status.as_u16() >= 400 => {
                let lines = stderr.lines().filter_map(|line| line.strip_prefix("remote: "));
                let text = lines.collect::<Vec<_>>().join(" ");
                let server_message = (!text.trim().is_empty()).then(|| text.trim().into());
                let retry_after = trace.retry_after;
                StatusError { url, status, retry_after, server_message, client: HttpClient::Git }
                    .into()
            }
            Some(_) if !trace.is_smart => GitError::NotSmartHttp { url, message }.into(),
            _ => GitError::Failed { url, message }.into(),
        }
    }

    /// A file that contains `text`, as stdin. Unlike a pipe, it cannot deadlock with stdout.
    pub fn create_stdin(&self, text: &str) -> io::Result<std::fs::File> {
        let mut file = tempfile::tempfile_in(self.directory())?;
        file.write_all(text.as_bytes())?;
        file.rewind()?;
        Ok(file)
    }
}

pub fn spawn_process(command: &mut Command) -> Result<Process, FetchError> {
    // The other arguments may contain a URL with a private query.
    tracing::debug!(subcommand = find_subcommand(command), "starting git");
    Process::spawn(command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => FetchError::NoGit,
        _ => io::Error::new(error.kind(), format!("failed to start git: {error}")).into(),
    })
}

/// The first argument of `command` after its `-c` and `--config-env` options.
fn find_subcommand(command: &Command) -> Option<&str> {
    let mut arguments = command.get_args().step_by(2);
    arguments.find(|&argument| argument != "-c" && argument != "--config-env")?.to_str()
}

/// Closes `pipe` when the receiver is dropped, which also terminates git's child processes.
fn forward_pipe(
    pipe: Option<impl Read + Send + 'static>,
    wrap_bytes: fn(Vec<u8>) -> OutputChunk,
    last_chunk: Option<OutputChunk>,
    sender: SyncSender<OutputChunk>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            if sender.send(wrap_bytes(buffer[..count].into())).is_err() {
                return;
            }
        }
        last_chunk.map(|chunk| sender.send(chunk));
    });
}

/// The first paragraph of `stderr` on one line, without progress meters. The rest is generic advice.
fn summarize_stderr(stderr: &str) -> String {
    let lines = stderr.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    let messages: Vec<_> = lines
        .filter(|line| !line.contains('\r'))
        .map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: "))
        .map(|line| line.trim_end_matches('.'))
        .collect();
    if messages.is_empty() { "git failed without a message".into() } else { messages.join("; ") }
}
