//! The input of the reconciler: what an operation requires to be installed.

use std::path::PathBuf;

use super::adoption::Adoption;
use super::directory::{InstallDirectory, InstallLocation};
use super::merge::MergeSide;
use super::version::ResolvedSkill;
use crate::agents::AgentSpec;
use crate::config::Environment;
use crate::lockfile::{LockfileError, SkillName};
use crate::source::SourceSpec;
use crate::util::fs;

/// A skill that it does not mention is left unchanged.
pub struct DesiredState<'a> {
    pub operation: Operation,
    pub directories: Vec<DesiredDirectory<'a>>,
    pub absent: AbsentSkills,
}

/// Names the change in the undo history.
pub enum Operation {
    /// A source that the user gave as a relative path stays one in the manifest.
    Import {
        is_source_relative: bool,
    },
    Adopt,
    Update,
    Sync,
    Patch,
    Remove {
        names: Vec<String>,
    },
}

pub struct DesiredDirectory<'a> {
    pub directory: InstallDirectory<'a>,
    pub skills: Vec<DesiredSkill>,
}

impl<'a> DesiredDirectory<'a> {
    /// The index of `location` in `directories`, to which it is added if necessary.
    pub fn find_or_open(
        directories: &mut Vec<Self>,
        environment: &'a Environment,
        location: InstallLocation,
    ) -> Result<usize, LockfileError> {
        let real_path = fs::canonicalize_existing(&location.path);
        let index = directories.iter().position(|Self { directory, .. }| {
            fs::canonicalize_existing(&directory.location.path) == real_path
        });
        if index.is_none() {
            let directory = InstallDirectory::open(environment, location)?;
            directories.push(Self { directory, skills: Vec::new() });
        }
        Ok(index.unwrap_or(directories.len() - 1))
    }
}

pub struct DesiredSkill {
    pub name: SkillName,
    pub content: DesiredContent,
}

pub enum DesiredContent {
    /// A version that has been fetched.
    Version(Box<DesiredVersion>),
    /// The latest version in the source that the lockfile records.
    Latest(EditPolicy),
    /// The latest version at another ref or in another source, which the lockfile then records.
    Retargeted(UpdateTarget, EditPolicy),
    /// The files that another installer has installed.
    Adopted(Box<Adoption>),
    /// The exact files that the lockfile pins.
    Locked(RestorePolicy),
    /// The installed files, whose differences from the source are recorded as a patch.
    Patched,
    /// The installed files, in the directory that `is_enabled` selects. It may follow an update.
    Moved { is_enabled: bool },
}

pub enum UpdateTarget {
    /// A branch, tag or commit of the locked repository; `None` for its default branch.
    Revision(Option<String>),
    /// A subpath in the spec replaces the locked one.
    Source(Box<SourceSpec>),
}

pub struct DesiredVersion {
    pub skill: ResolvedSkill,
    pub placement: Placement,
    /// The owner of the directory, then the agents that get a link. Existing links are preserved.
    pub agents: Vec<&'static AgentSpec>,
    pub activation: DesiredActivation,
    pub on_existing: ExistingPolicy,
}

pub enum Placement {
    Copy,
    /// A symlink to this directory.
    Symlink(PathBuf),
    /// The changes of the draft in this directory, merged into any installed skill of its name.
    Draft(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DesiredActivation {
    /// A skill that replaces a version from the same source stays enabled if that one was.
    DisabledIfNew,
    Disabled,
    Enabled,
}

/// What happens if the name of a version is already in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExistingPolicy {
    Reject,
    /// Backs up local edits first.
    Replace,
}

/// What an update does with local edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditPolicy {
    Merge(ConflictResolution),
    /// Backs them up first. The side decides about a secret that the source would replace.
    Overwrite(MergeSide),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConflictResolution {
    /// Leaves the skill unchanged.
    #[default]
    Stop,
    Take(MergeSide),
    /// Takes the conflict copy that the user has edited.
    Manual,
}

/// Which of the paths that differ from the lockfile are restored. The others are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestorePolicy {
    None,
    /// Only the agents' missing links, which need no fetch.
    Links,
    Unedited,
    /// Backs up local edits first.
    All,
}

/// Skills are removed by path, since one may be outside any skills directory.
#[derive(Default)]
pub struct AbsentSkills {
    pub paths: Vec<PathBuf>,
    /// The symlinks to `paths` that the caller replaces. All others are removed.
    pub retained_links: Vec<PathBuf>,
    /// The agents whose settings are cleaned up, besides those that link to a removed skill.
    pub agents: Vec<&'static AgentSpec>,
}
