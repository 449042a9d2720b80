//! Finds the installed skills that no lockfile records.

use std::collections::HashSet;

use super::report::{SyncRow, SyncStatus};
use crate::config::{Ownership, UpdatePolicy};
use crate::install::InstallDirectory;
use crate::ops::OpsContext;
use crate::skill::SKILL_FILE;
use crate::util::git;

/// The skills in `directories` that no lockfile records.
pub(super) fn find_unlocked(
    context: &OpsContext,
    directories: &[&InstallDirectory],
    ownership: &Ownership,
) -> Vec<SyncRow> {
    let mut link_paths = HashSet::new();
    for directory in directories {
        for (name, entry) in &directory.lockfile.skills {
            link_paths
                .extend(directory.find_agent_links(name, entry).into_iter().map(|link| link.path));
        }
    }
    let mut rows = Vec::new();
    for directory in directories {
        let entries = directory.location.path.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.retain(|name| {
            let path = directory.get_skill_path(name);
            directory.get_entry(name).is_none()
                && path.join(SKILL_FILE).exists()
                && !link_paths.contains(&path)
        });
        if names.is_empty() {
            continue;
        }
        names.sort_unstable();
        let tracked_names = git::list_tracked_names(&directory.location.path);
        for name in names {
            let is_own = match ownership.get_policy(&name) {
                UpdatePolicy::Manual => true,
                UpdatePolicy::Merge => tracked_names.contains(&name),
                UpdatePolicy::Overwrite => false,
            };
            rows.push(SyncRow {
                path: context.environment.format_path(&directory.get_skill_path(&name)),
                name,
                status: if is_own { SyncStatus::Own } else { SyncStatus::Unlocked },
                files: Vec::new(),
                reason: Some("not in the lockfile".into()),
                is_restorable: false,
            });
        }
    }
    rows
}
