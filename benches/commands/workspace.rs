//! A temporary home and projects, in which every process of the benchmark runs.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const SKILLS_DIRECTORY: &str = ".claude/skills";

/// agnix also lints hooks, memory files and a dozen other agents' settings, which we do not.
const AGNIX_OTHER_RULES: &str = "agents agents_md amp_checks cline codex copilot cross_platform \
    cursor gemini_md hooks imports kiro_agents kiro_steering mcp memory opencode output_styles \
    plugins prompt_engineering roo_code windsurf xml";

pub struct Workspace {
    root: TempDir,
    pub binary: PathBuf,
    pub skill_count: usize,
    /// One skill, for the commands that take a name.
    pub sample_name: String,
}

impl Workspace {
    /// `populate` creates the project's skills directory.
    pub fn new(
        binary: &Path,
        populate: impl FnOnce(&Path) -> io::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut workspace = Self {
            root: tempfile::tempdir()?,
            binary: binary.into(),
            skill_count: 0,
            sample_name: String::new(),
        };
        fs_err::create_dir(workspace.get_path("home"))?;
        workspace.reset_project("project")?;
        let directory = workspace.get_project_path().join(SKILLS_DIRECTORY);
        populate(&directory)?;
        let directories = || {
            Ok::<_, io::Error>(
                fs_err::read_dir(&directory)?
                    .flatten()
                    .filter(|entry| entry.path().join("SKILL.md").is_file()),
            )
        };
        workspace.skill_count = directories()?.count();
        let names = directories()?.filter_map(|entry| entry.file_name().into_string().ok());
        workspace.sample_name = names.min().context("the directory holds no skill directories")?;
        let rules: String =
            AGNIX_OTHER_RULES.split(' ').map(|rule| format!("{rule} = false\n")).collect();
        // The first rule is about its own config, and the second takes quadratic time.
        let config = format!(
            "tools = ['claude-code']\n[rules]\n{rules}disabled_rules = ['VER-001', 'CC-SK-025']\n"
        );
        fs_err::write(workspace.get_path("agnix.toml"), config)?;
        Ok(workspace)
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn get_project_path(&self) -> PathBuf {
        self.get_path("project")
    }

    /// Makes `name` an empty repository.
    pub fn reset_project(&self, name: &str) -> anyhow::Result<()> {
        if self.get_path(name).exists() {
            fs_err::remove_dir_all(self.get_path(name))?;
        }
        fs_err::create_dir(self.get_path(name))?;
        let status = self.build_command(Path::new("git"), name).args(["init", "-q"]).status();
        anyhow::ensure!(status.context("cannot run git")?.success(), "`git init` failed");
        Ok(())
    }

    /// `program` in the project `name`, with none of the user's settings.
    pub fn build_command(&self, program: &Path, name: &str) -> Command {
        let inherited = ["PATH", "SYSTEMROOT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(inherited)
            .env("DO_NOT_TRACK", "1")
            .env("GH_NO_UPDATE_NOTIFIER", "1");
        command.envs(
            ["HOME", "USERPROFILE", "SKILLS_MANAGED_DIR"].map(|name| (name, self.get_path("home"))),
        );
        command.current_dir(self.get_path(name)).stdin(Stdio::null());
        command
    }
}

/// Copies a directory, with links resolved, so that no command can change the original.
pub fn copy_directory(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from).follow_links(true).into_iter().flatten() {
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
