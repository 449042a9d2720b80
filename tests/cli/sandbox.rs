//! An isolated environment for one test: `home/`, `managed/`, and a repository in `repo/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use skills::util::{paths, platform};
use tempfile::TempDir;
use walkdir::WalkDir;

/// Each file's bytes and whether it is executable, by relative path. A symlink's bytes are its target.
pub type FileTree = BTreeMap<String, (Vec<u8>, bool)>;

pub struct Sandbox {
    pub root: PathBuf,
    _guard: TempDir,
}

/// A valid `SKILL.md`.
pub fn build_skill_text(name: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: Brews {name}. Use when asked for {name}.\n---\n# {name}\n\nBoil water.\n"
    )
}

/// Every file and symlink below `directory`, which must exist.
pub fn read_directory_files(directory: &Path) -> FileTree {
    let mut files = FileTree::new();
    for entry in WalkDir::new(directory).into_iter().map(Result::unwrap) {
        if entry.file_type().is_dir() {
            continue;
        }
        let bytes = match fs::read_link(entry.path()) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(entry.path()).unwrap(),
        };
        let path = paths::to_slash_string(entry.path().strip_prefix(directory).unwrap());
        files.insert(path, (bytes, platform::is_executable(&entry.metadata().unwrap())));
    }
    files
}

impl Sandbox {
    /// With an empty repository in `repo/`, where commands start.
    pub fn new() -> Self {
        let sandbox = Self::without_git();
        fs::create_dir(sandbox.get_path(".git")).unwrap();
        sandbox
    }

    pub fn without_git() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        for directory in ["home", "repo"] {
            fs::create_dir(root.join(directory)).unwrap();
        }
        Self { root, _guard: guard }
    }

    /// A path from `repo/`; `~/` is the home, and `../` leads to the sandbox's root.
    pub fn get_path(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), path.strip_prefix("../")) {
            (Some(rest), _) => self.root.join("home").join(rest),
            (_, Some(rest)) => self.root.join(rest),
            _ => self.root.join("repo").join(path),
        }
    }

    /// The same, with its parent directories created.
    pub fn create_parent_directories(&self, path: &str) -> PathBuf {
        let path = self.get_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.create_parent_directories(path), content).unwrap();
        self
    }

    /// A valid skill in `directory`, named after it.
    pub fn write_skill(&self, directory: &str) -> &Self {
        self.write_file(
            &format!("{directory}/SKILL.md"),
            build_skill_text(directory.rsplit('/').next().unwrap()),
        )
    }

    #[cfg(unix)]
    pub fn create_symlink(&self, path: &str, target: &str) -> &Self {
        std::os::unix::fs::symlink(target, self.create_parent_directories(path)).unwrap();
        self
    }

    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.get_path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// The files below `directory`, without `.git` directories. Empty if `directory` does not exist.
    pub fn read_tree(&self, directory: &str) -> FileTree {
        let root = self.get_path(directory);
        let mut files = if root.exists() { read_directory_files(&root) } else { FileTree::new() };
        files.retain(|path, _| !path.split('/').any(|component| component == ".git"));
        files
    }

    /// Replaces every occurrence of `old`, which the file at `path` must contain, with `new`.
    #[track_caller]
    pub fn replace_text(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read_file(path);
        assert!(text.contains(old), "no {old:?} in {path}:\n{text}");
        self.write_file(path, text.replace(old, new))
    }

    pub fn get_file_url(&self, path: &str) -> String {
        format!("file://{}", self.get_path(path).display())
    }

    /// Runs git in `directory`, isolated from the user's configuration, and returns its stdout.
    pub fn run_git(&self, directory: &str, args: &[&str]) -> String {
        let mut git = self.build_isolated_command(Path::new("git"));
        // With a fixed date and identity, a commit has the same id on every machine.
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "1700000000 +0000")));
        git.args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
            "-c",
            "init.defaultBranch=main",
        ]);
        Output::from_command(git.args(args).current_dir(self.get_path(directory)))
            .assert_success()
            .stdout
    }

    /// Commits every file in `directory`, which becomes a repository if it is not one.
    pub fn commit_all(&self, directory: &str) -> &Self {
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Add skills"]] {
            self.run_git(directory, args);
        }
        self
    }

    /// The binary, ready to be given more arguments, variables or input.
    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = self.build_isolated_command(assert_cmd::cargo::cargo_bin!("skills"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        Output::from_command(&mut self.build_command(args))
    }

    /// Runs `line`, split into arguments at each space.
    pub fn run_line(&self, line: &str) -> Output {
        self.run(&line.split(' ').collect::<Vec<_>>())
    }

    /// Runs with `--format json`, and asserts exit status 0, or 1 where `validate` reports a
    /// failure. For any other status, use [`Self::run_json`].
    #[track_caller]
    pub fn get_json(&self, args: &[&str]) -> Value {
        let output = Output::from_command(self.build_command(args).args(["--format", "json"]));
        let document = output.parse_json();
        output.assert_exit_code(i32::from(
            args.contains(&"validate") && is_failing_report(&document, args),
        ));
        document
    }

    /// Runs with `--format json`, and asserts `exit_code`.
    #[track_caller]
    pub fn run_json(&self, args: &[&str], exit_code: i32) -> Value {
        Output::from_command(self.build_command(args).args(["--format", "json"]))
            .assert_exit_code(exit_code)
            .parse_json()
    }

    fn build_isolated_command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "SYSTEMROOT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .env_clear()
            .envs(inherited)
            .current_dir(self.get_path(""))
            .stdin(std::process::Stdio::null());
        command.env("HOME", self.get_path("~/")).env("USERPROFILE", self.get_path("~/"));
        command
            .env("SKILLS_MANAGED_DIR", self.get_path("../managed"))
            .env("SKILLS_AGENT_PATH", self.get_path("../bin"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

/// Whether `validate`, run with `args`, must exit 1 for `report`.
fn is_failing_report(report: &Value, args: &[&str]) -> bool {
    let findings = report["findings"].as_array().unwrap();
    let has_severity = |severity| findings.iter().any(|finding| finding["severity"] == severity);
    has_severity("error")
        || (args.contains(&"--strict") && has_severity("warning"))
        || report["checked"] == 0
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn from_command(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn assert_exit_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_success(self) -> Self {
        self.assert_exit_code(0)
    }

    /// Asserts that stdout contains `text`, ignoring line wrapping.
    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(contains_words(&self.stdout, text), "no {text:?} in stdout: {self:#?}");
        self
    }

    /// Asserts that stderr contains `text`, ignoring line wrapping.
    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(contains_words(&self.stderr, text), "no {text:?} in stderr: {self:#?}");
        self
    }

    /// Asserts that stdout or stderr contains `text`, ignoring line wrapping.
    #[track_caller]
    pub fn assert_output_contains(self, text: &str) -> Self {
        assert!(self.contains_text(text), "no {text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_output_lacks(self, text: &str) -> Self {
        assert!(!self.contains_text(text), "{text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    fn contains_text(&self, text: &str) -> bool {
        contains_words(&self.stdout, text) || contains_words(&self.stderr, text)
    }
}

/// Whether `output` contains `text`, with each run of whitespace compared as one space.
fn contains_words(output: &str, text: &str) -> bool {
    let collapse_whitespace = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    collapse_whitespace(output).contains(&collapse_whitespace(text))
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
