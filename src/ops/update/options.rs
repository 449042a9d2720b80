//! The input of an update.

use crate::config::Limits;
use crate::install::ConflictResolution;

pub struct UpdateOptions {
    /// Names, paths or globs. Empty for every imported skill.
    pub names: Vec<String>,
    pub resolution: ConflictResolution,
    pub limits: Limits,
    /// The branch, tag or commit to move the skills to. `HEAD` is the default branch.
    pub revision: Option<String>,
    /// A check also compares the skills that an update changes only when they are named.
    pub is_check: bool,
}
