//! Reconciles skills directories with a desired state.
//!
//! An operation describes a [`DesiredState`]. The [`Reconciler`] compares it with what is installed
//! and returns an [`InstallPlan`], without writing anything.

pub mod activation;
mod added_agents;
pub mod adoption;
mod comparison;
mod conflict;
mod desired;
mod directory;
pub mod discovery;
mod drafts;
mod drift;
mod error;
mod locked_files;
mod merge;
mod merge_base;
mod patch;
mod plan;
mod private_query;
pub mod profile;
mod reconcile;
mod relocation;
pub mod requests;
mod review_log;
mod similarity;
mod source_cache;
mod tags;
mod transfer;
mod version;

pub use crate::config::UpdatePolicy;
pub use added_agents::AddedAgents;
pub use comparison::{Comparison, ComparisonTarget, compare_with_locked};
pub use conflict::ConflictCopy;
pub use desired::{
    AbsentSkills, ConflictResolution, DesiredActivation, DesiredContent, DesiredDirectory,
    DesiredSkill, DesiredState, DesiredVersion, EditPolicy, ExistingPolicy, Operation, Placement,
    RestorePolicy, UpdateTarget,
};
pub use directory::{AgentLink, InstallDirectory, InstallLocation};
pub use drift::{Drift, DriftedPath};
pub use error::{InstallError, RejectionReason};
pub use merge::{ConflictReason, MergeConflict, MergeSide};
pub use patch::PatchError;
pub use plan::{
    AgentActivation, Epilogue, InstallAction, InstallPlan, Installation, Notice, PatchChange,
    RejectedSkill, Removal, ReplacedPath, Restoration, SkillId, SkillUpdate, SkipReason,
    SkippedSkill,
};
pub use reconcile::Reconciler;
pub use relocation::{DirectoryIndex, SkillMove, is_same_entry, stage_symlink};
pub use review_log::ReviewLog;
pub use source_cache::{NewUpstreamSkills, SourceCache};
pub use transfer::SkillTransfer;
pub use version::ResolvedSkill;
