//! Makes the installed skills exactly what the manifest requests and the lockfiles pin.

mod compare;
mod obsolete;
mod report;
mod resolve;
mod unlocked;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use compare::{ManifestComparer, MismatchKind, RequestError, SyncState};
pub use report::{SyncReport, SyncRow, SyncStatus};
use report::{build_mismatch_row, build_row, build_rows, build_transfer_row};
use unlocked::find_unlocked;

use super::install::{build_reconciler, find_source_failure};
use super::{OpsContext, OpsError};
use crate::catalog::SearchExtent;
use crate::install::requests::find_request;
use crate::install::{
    DesiredState, InstallPlan, Operation, Reconciler, RestorePolicy, SourceCache,
};
use crate::lockfile::{FileChecksums, SourceKind, scan_installed_files};
use crate::manifest::{InvalidEntry, Manifest};
use crate::skill::SkillFiles;
use crate::util::fs::is_real_directory;

pub struct SyncOptions {
    /// With [`RestorePolicy::None`], nothing is fetched, and unlocked skills are reported too.
    pub restore: RestorePolicy,
    /// Whether a difference from the manifest is reported instead of changing a lockfile.
    pub is_locked: bool,
}

pub struct SyncPlan {
    pub plan: InstallPlan,
    /// The state after `plan` is applied.
    pub report: SyncReport,
    pub lockfile_count: usize,
    /// The skills that an edit of the manifest enables, and that the user has not been shown.
    pub unreviewed_skills: Vec<(PathBuf, SkillFiles)>,
    /// The context for a review, which has the manifest's settings even if the file is conflicted.
    pub review_context: OpsContext,
    /// The other entries are synced regardless.
    pub invalid_entries: Vec<InvalidEntry>,
    /// The error for the skills whose source is unreachable or invalid.
    pub failure: Option<OpsError>,
}

/// The plan reads the files in `sources`, so they must outlive it.
pub fn plan_sync(
    context: &OpsContext,
    sources: &mut SourceCache,
    options: &SyncOptions,
) -> Result<SyncPlan, OpsError> {
    let manifest = Manifest::open_merged(&context.environment, context.scope)?;
    let is_check = options.restore == RestorePolicy::None;
    let is_locked = options.is_locked || is_check;
    let comparer =
        ManifestComparer { context, manifest: &manifest, restore: options.restore, is_locked };
    report_unknown_agents(context, &manifest);
    let mut state = comparer.compare_all(sources)?;
    let original_text = manifest.original_text.as_deref();
    let is_conflicted = original_text.is_some_and(|text| text != manifest.text);
    if is_conflicted {
        state.add_mismatch(manifest.path.clone(), MismatchKind::Conflict);
    }
    let SyncState {
        directories,
        absent,
        agents,
        mismatches,
        enabled_paths,
        transfers,
        lockfile_errors,
        failures,
        ..
    } = state;

    let opened: Vec<_> = directories.iter().map(|desired| &desired.directory).collect();
    let lockfile_count = opened.len();
    let unlocked_rows = if is_check && lockfile_errors.is_empty() {
        find_unlocked(context, &opened, &manifest.config.ownership)
    } else {
        Vec::new()
    };
    let mut locked_paths = HashSet::new();
    let mut restorable_paths = HashSet::new();
    let mut edited_paths = Vec::new();
    let mut transfer_rows = Vec::new();
    for directory in opened {
        for (name, entry) in &directory.lockfile.skills {
            let path = directory.get_skill_path(name);
            let has_requested_path = || {
                entry.source.kind() != SourceKind::Link
                    && find_request(&manifest, directory, name)
                        .is_some_and(|request| request.spec.is_some())
            };
            if directory.can_locate_source(&entry.source) || has_requested_path() {
                restorable_paths.insert(path.clone());
            }
            if let Some(transfer) = transfers.iter().find(|transfer| transfer.to == path) {
                transfer_rows.push(build_transfer_row(context, transfer, entry)?);
            }
            if !absent.paths.contains(&path) {
                locked_paths.insert(path);
            } else if is_real_directory(&path)
                && !entry.files.covers_all(&scan_installed_files(&path))?
            {
                edited_paths.push(path);
            }
        }
    }
    let catalog_options = context.build_catalog_options(SearchExtent::Nested);
    let catalogs: Vec<_> =
        agents.iter().map(|&agent| context.load_catalog(agent, &catalog_options)).collect();
    let reconciler = Reconciler {
        limits: manifest.config.limits,
        ..build_reconciler(context, &catalogs, sources)
    };
    let mut plan =
        reconciler.reconcile(DesiredState { operation: Operation::Sync, directories, absent })?;
    locked_paths.extend(plan.iter_installations().map(|installation| installation.path.clone()));

    let state_directory = context.locate_state_directory();
    for transfer in &transfers {
        transfer.add_to_plan(&mut plan, &state_directory.root)?;
    }
    let mut unreviewed_skills = Vec::new();
    for path in enabled_paths {
        let Some(files) = plan.find_placed_files(&path) else { continue };
        let digest = FileChecksums::from_files(&files)?.compute_digest();
        if !state_directory.open_review_log().contains(digest) {
            plan.reviews.push(digest);
            unreviewed_skills.push((path, files));
        }
    }

    let transaction = plan.transaction_mut();
    let backups: Vec<_> = edited_paths
        .iter()
        .map(|path| (path, transaction.back_up_path(&state_directory, path)))
        .collect();
    if is_conflicted && !is_locked && !transaction.has_step_for(&manifest.path) {
        transaction.write_text(&manifest.path, original_text, &manifest.text)?;
    }
    transaction.expect_text(&manifest.path, original_text);

    let mut skills = build_rows(context, &plan, &restorable_paths);
    skills.append(&mut transfer_rows);
    for mismatch in
        mismatches.iter().filter(|mismatch| failures.iter().all(|(path, _)| *path != mismatch.path))
    {
        // The move or the restoration has its own row.
        if mismatch.kind == MismatchKind::Activation && !is_locked {
            continue;
        }
        let mut row = build_mismatch_row(context, &plan, mismatch, is_locked);
        if let Some((_, backup)) = backups.iter().find(|(path, _)| **path == mismatch.path) {
            row.reason = Some(format!(
                "your edits are saved in {}",
                context.environment.format_path(backup)
            ));
        }
        skills.push(row);
    }
    let has_valid_entries = manifest.invalid_entries.is_empty() && lockfile_errors.is_empty();
    let mut lockfile_errors = lockfile_errors.into_iter();
    let first_error = lockfile_errors.next().map(OpsError::from);
    lockfile_errors.for_each(|error| context.reporter.on_warning(&error));
    let mut failure = first_error.or_else(|| find_source_failure(context, "install", &plan));
    for (path, error) in failures {
        skills.push(build_row(context, &path, SyncStatus::Failed, Some(error.to_string())));
        if let RequestError::Other(error) = error {
            failure.get_or_insert(error);
        }
    }
    skills.extend(unlocked_rows);
    let locked_count = locked_paths.len();
    let is_in_sync = !(is_check && locked_count == 0)
        && has_valid_entries
        && skills.iter().all(|row| {
            matches!(
                row.status,
                SyncStatus::Installed
                    | SyncStatus::Removed
                    | SyncStatus::Repaired
                    | SyncStatus::Own
            )
        });
    let report = SyncReport { locked_count, is_in_sync, skills, dry_run: false };
    let Manifest { config, invalid_entries, .. } = manifest;
    let review_context = context.with_config(config);
    Ok(SyncPlan {
        plan,
        report,
        lockfile_count,
        unreviewed_skills,
        review_context,
        invalid_entries,
        failure,
    })
}

fn report_unknown_agents(context: &OpsContext, manifest: &Manifest) {
    let requests = manifest.skills.values().flatten();
    let ids: BTreeSet<_> =
        requests.flat_map(|request| manifest.iter_unknown_agent_ids(&request.entry)).collect();
    for id in ids {
        let path = context.environment.format_path(&manifest.path);
        context.reporter.on_warning(&format_args!(
            "{path} names the unknown agent `{id}`; the id is kept, and gets no skill here"
        ));
    }
}
