//! The output of the reconciler: what would change, and what would not.

use std::io;
use std::path::{Path, PathBuf};

use super::activation::{ActivationKey, SettingExtent};
use super::adoption::Adoption;
use super::conflict::ConflictCopy;
use super::desired::Placement;
use super::drift::DriftedPath;
use super::error::RejectionReason;
use super::merge::{MergeConflict, MergeResult};
use super::private_query::PrivateQuery;
use super::relocation::SkillMove;
use super::version::ResolvedSkill;
use crate::agents::{ActivationMode, AgentSpec};
use crate::config::StateDirectory;
use crate::lockfile::{
    CommitId, FileChange, LockedSource, RelativePath, SkillName, scan_installed_files,
};
use crate::skill::SkillFiles;
use crate::transaction::Transaction;
use crate::util::hash::Hash;
use crate::util::text::format_names;

#[must_use]
pub struct InstallPlan {
    pub actions: Vec<InstallAction>,
    pub skipped: Vec<SkippedSkill>,
    pub rejected: Vec<RejectedSkill>,
    /// The updates that a conflict stops. Applying the plan writes a copy of each to resolve.
    pub conflicts: Vec<SkillUpdate>,
    /// The digests that applying the plan records as reviewed. Clear them if no review is shown.
    pub reviews: Vec<Hash>,
    /// What the user should know before confirming.
    pub warnings: Vec<Notice>,
    /// What the user should know once the plan is applied.
    pub notes: Vec<Notice>,
    pub(super) transaction: Transaction,
    pub(super) private_queries: Vec<PrivateQuery>,
}

/// The writes that follow a commit. They are not part of the undo history.
pub struct Epilogue {
    conflicts: Vec<SkillUpdate>,
    reviews: Vec<Hash>,
}

impl InstallPlan {
    pub(crate) fn transaction(&self) -> &Transaction {
        &self.transaction
    }

    pub(crate) fn transaction_mut(&mut self) -> &mut Transaction {
        &mut self.transaction
    }

    /// Stores the private queries, which must exist before a lock entry refers to them.
    pub(crate) fn into_commit(self) -> io::Result<(Transaction, Epilogue)> {
        for query in &self.private_queries {
            query.write()?;
        }
        Ok((self.transaction, Epilogue { conflicts: self.conflicts, reviews: self.reviews }))
    }

    pub fn iter_installations(&self) -> impl Iterator<Item = &Installation> {
        self.actions.iter().filter_map(|action| match action {
            InstallAction::Install(installation) => Some(&**installation),
            _ => None,
        })
    }

    pub fn iter_updates(&self) -> impl Iterator<Item = &SkillUpdate> {
        self.actions.iter().filter_map(|action| match action {
            InstallAction::Update(update) => Some(&**update),
            _ => None,
        })
    }

    pub fn iter_moves(&self) -> impl Iterator<Item = &SkillMove> {
        self.actions.iter().filter_map(|action| match action {
            InstallAction::Move(_, skill_move) => Some(&**skill_move),
            _ => None,
        })
    }

    /// Where the directory at `path` is once the plan is applied.
    pub fn resolve_moved_path<'a>(&'a self, path: &'a Path) -> &'a Path {
        let mut directories = self.iter_moves().flat_map(SkillMove::iter_directories);
        directories.find(|(from, _)| *from == path).map_or(path, |(_, to)| to)
    }

    /// The files that a restoration or a move puts at `path`.
    pub fn find_placed_files(&self, path: &Path) -> Option<SkillFiles> {
        self.actions.iter().find_map(|action| match action {
            InstallAction::Restore(restoration) if restoration.skill.path == path => {
                let files = restoration.version.as_ref().map(|version| &version.files);
                restoration.patched_files.as_ref().or(files).cloned()
            }
            InstallAction::Move(_, skill_move) if skill_move.to == path => {
                Some(scan_installed_files(&skill_move.from))
            }
            _ => None,
        })
    }

    pub fn iter_removals(&self) -> impl Iterator<Item = &Removal> {
        self.actions.iter().filter_map(|action| match action {
            InstallAction::Remove(removal) => Some(removal),
            _ => None,
        })
    }
}

impl Epilogue {
    pub(crate) fn write(self, state: &StateDirectory) -> io::Result<()> {
        if !self.reviews.is_empty() {
            state.open_review_log().add(self.reviews);
        }
        for update in &self.conflicts {
            update.conflict_copy.write(state, update.conflicts())?;
        }
        Ok(())
    }
}

/// A skill in a skills directory.
#[derive(Clone, Debug)]
pub struct SkillId {
    pub name: SkillName,
    pub path: PathBuf,
    /// The source that the lockfile records before the plan is applied.
    pub locked_source: Option<LockedSource>,
}

pub enum InstallAction {
    Install(Box<Installation>),
    Adopt(Box<Adoption>),
    Update(Box<SkillUpdate>),
    Restore(Box<Restoration>),
    Patch(Box<PatchChange>),
    /// Follows any other action for the skill, whose paths are those before the move.
    Move(SkillId, Box<SkillMove>),
    Remove(Removal),
}

pub struct Installation {
    pub path: PathBuf,
    pub version: ResolvedSkill,
    pub placement: Placement,
    /// The skill's directory and the agents' links, where they exist already.
    pub replaced: Vec<ReplacedPath>,
    pub activations: Vec<AgentActivation>,
    /// The old and new paths of the symlinks that no lockfile records, if the skill's path changes.
    pub(super) moved_links: Vec<(PathBuf, PathBuf)>,
    /// What a draft changes in the installed skill, which is then patched rather than replaced.
    pub(super) patch: Option<MergeResult>,
}

impl Installation {
    pub fn is_patch(&self) -> bool {
        self.patch.is_some()
    }
}

pub struct ReplacedPath {
    pub path: PathBuf,
    /// Where its local edits are saved, if it has any.
    pub backup: Option<PathBuf>,
}

/// The planned state of a skill in one agent.
pub struct AgentActivation {
    pub agent: &'static AgentSpec,
    pub is_enabled: bool,
    /// The first setting that the plan writes for it.
    pub first_setting: Option<(ActivationKey, ActivationMode)>,
}

pub struct SkillUpdate {
    pub skill: SkillId,
    /// The agent of the skill's directory, then those that link to it.
    pub agents: Vec<&'static AgentSpec>,
    pub locked_subpath: RelativePath,
    /// The latest version in the source.
    pub version: ResolvedSkill,
    pub installed_files: SkillFiles,
    pub merged_files: SkillFiles,
    pub local_edits: Vec<FileChange>,
    pub overwrites_edits: bool,
    /// Where the overwritten edits are saved.
    pub backup: Option<PathBuf>,
    pub conflict_copy: ConflictCopy,
    pub(super) patch: MergeResult,
    /// The refreshed patch file, if the new version still needs one.
    pub patch_text: Option<String>,
    /// Whether the lock entry had a patch before the update.
    pub had_patch: bool,
}

impl SkillUpdate {
    /// Includes those that a [`super::ConflictResolution`] resolved.
    pub fn conflicts(&self) -> &[MergeConflict] {
        &self.patch.conflicts
    }
}

pub struct Restoration {
    pub skill: SkillId,
    /// Each with the path at which its local edits are saved, if it has any.
    pub paths: Vec<(DriftedPath, Option<PathBuf>)>,
    /// The locked files, if one of `paths` is a copy.
    pub(super) version: Option<ResolvedSkill>,
    /// The files of `version` with the patch applied, if the skill has one.
    pub(super) patched_files: Option<SkillFiles>,
    /// The content of the patch file, if it is one of `paths`.
    pub(super) patch_text: Option<String>,
}

pub struct PatchChange {
    pub skill: SkillId,
    /// The patch file.
    pub path: PathBuf,
    /// Its new content. `None` removes it.
    pub text: Option<String>,
    pub edits: Vec<FileChange>,
    pub(super) installed_files: SkillFiles,
    /// The locked files, and the entry that records the new patch.
    pub(super) version: ResolvedSkill,
}

/// A directory, a symlink to one, or a command's file. It may be absent already.
pub struct Removal {
    pub path: PathBuf,
}

pub struct SkippedSkill {
    pub skill: SkillId,
    pub reason: SkipReason,
}

#[derive(Debug, strum::Display)]
pub enum SkipReason {
    /// The source has the locked files at this commit.
    #[strum(to_string = "the skill is up to date")]
    Current(Option<CommitId>),
    #[strum(to_string = "the name marks the skill as your own, so an update must name it")]
    Manual,
    #[strum(to_string = "the skill is a symlink, so its content is not pinned")]
    Symlink,
    #[strum(to_string = "no source is recorded for the skill")]
    NoSource,
    #[strum(to_string = "the skill is not installed")]
    NotInstalled { is_restorable: bool },
    /// The restore policy excludes these paths.
    #[strum(to_string = "the skill differs from the lockfile")]
    Drifted(Vec<DriftedPath>),
}

#[derive(Debug)]
pub struct RejectedSkill {
    pub skill: SkillId,
    pub reason: RejectionReason,
    /// The paths that could not be restored.
    pub drifted_paths: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum Notice {
    #[error(
        "git ignores {}, so a clone will be incomplete; use `git add -f`",
        format_names(display_paths)
    )]
    IgnoredFiles { display_paths: Vec<String> },
    #[error("`{directory}` is not a valid name, so it becomes `{name}`")]
    DerivedName { directory: String, name: SkillName },
    #[error("{agent} will load both `{name}` and {other}")]
    LoadsBoth { agent: &'static str, name: String, other: String },
    #[error("{agent} will load either `{name}` or {other}, by chance")]
    LoadsEither { agent: &'static str, name: String, other: String },
    #[error("`{name}` will be shadowed by {other}, which {agent} prefers")]
    Shadowed { agent: &'static str, name: String, other: String },
    #[error("`{name}` will shadow {other}")]
    Shadows { name: String, other: String },
    #[error("`{name}` is still disabled here, because {display_path} overrides the setting")]
    StillDisabled { name: String, display_path: String },
    #[error("other agents keep the skill, so {from} moves to {to}")]
    Transferred { from: String, to: String },
    #[error("{agent} loses {display_path} too, since it has the same skills directory")]
    SharedDirectory { agent: &'static str, display_path: String },
    #[error("{agent} still loads the skill from {display_path}, which another agent needs")]
    StillLoaded { agent: &'static str, display_path: String },
    #[error("{0}")]
    SettingExtent(SettingExtent),
    #[error(
        "`{name}` stays disabled in {agent}, where other projects' skills of that name share the setting"
    )]
    SharedSetting { agent: &'static str, name: String },
}
