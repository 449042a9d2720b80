//! The file layouts in which an agent does not find a skill.

use std::io;
use std::path::PathBuf;

use crate::agents::ScanOptions;
use crate::config::hard_limits;
use crate::util::text::{format_count, format_thousands};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayoutError {
    /// The actual file name, such as `skill.md`.
    WrongCase(String),
    /// Below a grouping directory. The value is the agent's maximum depth.
    TooDeep(usize),
    InsideSkill,
    HiddenDirectory,
    SymlinkedFile,
    /// Behind a symlink whose target is outside the skills directory.
    ExternalSymlink,
    /// A Markdown file that is not a directory's `SKILL.md`.
    StandaloneFile,
    /// In `skill/`, where the agent reads `skills/`.
    SingularDirectory,
    /// The symlink's target.
    BrokenSymlink(PathBuf),
    /// A symlink that git checked out as a text file. The value is its target.
    TextSymlink(PathBuf),
    /// A directory with this definition file of another format, and no `SKILL.md`.
    MissingSkillFile(String),
    /// A directory, FIFO or device named `SKILL.md`.
    NotAFile,
    Unreadable(io::ErrorKind),
    /// A directory at which the scan reached a hard limit.
    SearchLimit,
}

impl LayoutError {
    /// Why an agent that scans with `options` does not enter the directory `name` at `depth`.
    pub fn check_directory(
        options: ScanOptions,
        name: &str,
        depth: usize,
        is_inside_skill: bool,
    ) -> Option<Self> {
        if is_inside_skill && !options.enters_skills {
            Some(Self::InsideSkill)
        } else if name.starts_with('.') && !options.enters_hidden_directories
            || name == "node_modules" && !options.enters_node_modules
        {
            Some(Self::HiddenDirectory)
        } else {
            (depth > options.max_depth).then_some(Self::TooDeep(options.max_depth))
        }
    }

    /// Whether the candidate has a file that can be read and checked.
    pub fn has_content(&self) -> bool {
        !matches!(
            self,
            Self::BrokenSymlink(_)
                | Self::TextSymlink(_)
                | Self::MissingSkillFile(_)
                | Self::NotAFile
                | Self::Unreadable(_)
                | Self::SearchLimit
        )
    }

    /// A clause for an agent whose rules are unknown, if the error depends on those rules.
    pub fn format_unverified_cause(&self, agent: &str) -> Option<String> {
        let deviation = match self {
            Self::WrongCase(name) => format!("the file is named `{name}`, not `SKILL.md`"),
            Self::StandaloneFile => {
                "it is a standalone Markdown file, not `<name>/SKILL.md`".into()
            }
            Self::SingularDirectory => "it is in `skill/`, not `skills/`".into(),
            _ => return None,
        };
        Some(format!("{deviation}; what {agent} does with it is unknown"))
    }

    /// A clause on why the agent whose display name is `agent` does not load the skill.
    pub fn format_cause(&self, agent: &str) -> String {
        match self {
            Self::WrongCase(name) => {
                format!("the file is named `{name}`, and {agent} on Linux loads only `SKILL.md`")
            }
            Self::TooDeep(1) => format!(
                "it is inside a grouping directory, and {agent} loads only skills one level down"
            ),
            Self::TooDeep(depth) => {
                format!("{agent} searches only {} down", format_count(*depth, "directory"))
            }
            Self::InsideSkill => {
                format!("it is inside another skill's directory, which {agent} does not search")
            }
            Self::HiddenDirectory => {
                format!("{agent} skips directories whose name starts with a dot")
            }
            Self::ExternalSymlink => {
                format!(
                    "it is a symlink out of the skills directory, which {agent} does not follow"
                )
            }
            Self::SymlinkedFile => format!(
                "its `SKILL.md` is a symlink, and {agent} follows only symlinks to directories"
            ),
            Self::StandaloneFile => format!(
                "it is a standalone Markdown file, and {agent} loads only `<name>/SKILL.md`"
            ),
            Self::SingularDirectory => format!("it is in `skill/`, and {agent} reads `skills/`"),
            Self::BrokenSymlink(target) => {
                format!("it is a broken symlink to `{}`", target.display())
            }
            Self::TextSymlink(target) => format!(
                "it is a symlink to `{}` that git checked out as a text file",
                target.display()
            ),
            Self::MissingSkillFile(name) => {
                format!("its directory has `{name}` but no `SKILL.md`, which {agent} requires")
            }
            Self::NotAFile => "its `SKILL.md` is not a regular file".into(),
            Self::Unreadable(kind) => format!("it cannot be read ({kind})"),
            Self::SearchLimit => format!(
                "it is at the search limit of {} levels or {} directories, so skills below it are not found",
                hard_limits::MAX_PATH_DEPTH,
                format_thousands(hard_limits::MAX_SKILL_ENTRIES)
            ),
        }
    }

    /// How to fix the layout of the skill `name`. The linter and `why` share this text.
    pub fn format_help(&self, name: &str) -> String {
        match self {
            Self::WrongCase(_) => "rename the file to `SKILL.md`".into(),
            Self::TooDeep(_) | Self::InsideSkill => {
                format!("move `{name}` directly into the skills directory, or symlink it there")
            }
            Self::HiddenDirectory => "rename the directory".into(),
            Self::ExternalSymlink => "replace the symlink with a copy".into(),
            Self::SymlinkedFile => "symlink the whole directory instead, or copy the file".into(),
            Self::StandaloneFile => {
                format!("move it to `{name}/SKILL.md`, directly in the skills directory")
            }
            Self::SingularDirectory => "rename the directory to `skills`".into(),
            Self::BrokenSymlink(_) => {
                "point the symlink at the skill's new location, or delete it".into()
            }
            Self::TextSymlink(_) => {
                "set `core.symlinks` to `true` in git and check the path out again, or commit a copy".into()
            }
            Self::MissingSkillFile(_) => {
                "put the instructions in `SKILL.md`, with `name` and `description` as frontmatter".into()
            }
            Self::NotAFile => "replace it with a Markdown file".into(),
            Self::Unreadable(_) => "check its permissions".into(),
            Self::SearchLimit => {
                "move the directories that are not skills out of the skills directory".into()
            }
        }
    }
}
