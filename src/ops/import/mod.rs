//! Installs skills from a source: fetch it, select skills, then plan.

mod error;
mod fetch;
mod listing;
mod selection;

use std::collections::HashSet;
use std::path::PathBuf;

pub use error::ImportError;
pub use fetch::{SkillRequest, SourceOptions, fetch_source};
pub use listing::{ImportListReport, ListedPack, ListedSkill, list_source, report_unlisted};
use schemars::JsonSchema;
pub use selection::{Selection, report_duplicates, select_skills};
use serde::Serialize;

use super::install::{preview_plan, reconcile_offline};
use super::skill_validation::validate_source_skill;
use super::{OpsContext, OpsError};
use crate::catalog::SearchExtent;
use crate::config::Limits;
use crate::install::{
    AbsentSkills, AddedAgents, DesiredActivation, DesiredContent, DesiredDirectory, DesiredSkill,
    DesiredState, DesiredVersion, ExistingPolicy, InstallDirectory, InstallPlan, Notice, Operation,
    Placement, RejectionReason, ResolvedSkill, RestorePolicy, discovery,
};
use crate::lockfile::LockedSource;
use crate::skill;
use crate::source::{FetchedSource, SourceSkill};
use crate::util::{fs, parallel, paths};

#[derive(Clone)]
pub struct ImportOptions {
    /// The name to install a single skill under.
    pub rename: Option<String>,
    pub link_mode: LinkMode,
    pub on_existing: ExistingPolicy,
    pub on_rejection: RejectionPolicy,
    pub activation: DesiredActivation,
    pub limits: Limits,
    /// Whether the source was given as a relative path.
    pub is_source_relative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkMode {
    Copy,
    Symlink,
}

/// What happens to the other skills if one is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RejectionPolicy {
    Fail,
    Continue,
}

pub struct ImportPlan {
    /// Its rejections have been moved to `failures` and `installed_names`.
    pub plan: InstallPlan,
    pub directory: PathBuf,
    pub failures: Vec<ImportFailure>,
    /// The skills of which this exact version is installed already.
    pub installed_names: Vec<String>,
    /// The skills that are installed for other agents, and that `plan` only links to.
    pub added_agents: Vec<AddedAgents>,
}

/// A skill or a remote plugin that is not imported, although the others are.
pub struct ImportFailure {
    pub name: String,
    pub error: OpsError,
}

/// The result of `skills import`.
#[derive(Serialize, JsonSchema)]
pub struct ImportReport {
    /// The source, without credentials.
    pub source: String,
    /// The commit that was read, for a git source.
    pub commit: Option<String>,
    /// The imported skills.
    pub skills: Vec<ImportedSkill>,
    /// The skills, plugins and submodules that were selected but not imported.
    #[serde(rename = "refused")]
    pub rejected: Vec<String>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ImportedSkill {
    /// The name of the installed directory.
    pub name: String,
    /// The absolute path of that directory.
    pub path: String,
    /// Whether every selected agent will load the skill.
    pub enabled: bool,
}

impl ImportReport {
    /// `rejected` are the names that were excluded from `plan`.
    pub fn new(
        fetched: &FetchedSource,
        plan: &InstallPlan,
        added_agents: &[AddedAgents],
        rejected: Vec<String>,
    ) -> Self {
        let skills = plan.iter_installations().map(|installation| ImportedSkill {
            name: installation.version.name.to_string(),
            path: paths::to_slash_string(plan.resolve_moved_path(&installation.path)),
            enabled: installation.activations.iter().all(|activation| activation.is_enabled),
        });
        let linked_skills = added_agents.iter().map(|added| ImportedSkill {
            name: added.name.to_string(),
            path: paths::to_slash_string(&added.path),
            enabled: added.is_enabled,
        });
        Self {
            source: fetched.source.to_string(),
            commit: fetched.get_commit().map(String::from),
            skills: skills.chain(linked_skills).collect(),
            rejected,
            dry_run: false,
        }
    }
}

/// Plans the skills of `reviewed_plan` again with other `options`, without a new review.
pub fn revise_plan(
    context: &OpsContext,
    reviewed_plan: InstallPlan,
    skills: &[&SourceSkill],
    skipped_names: &[String],
    options: ImportOptions,
) -> Result<InstallPlan, OpsError> {
    // The new plan must replace the same files, and install only the reviewed skills.
    preview_plan(context, &reviewed_plan)?;
    let mut reviewed_skills = skills.to_vec();
    reviewed_skills.retain(|skill| !skipped_names.contains(&skill.name));
    let options = ImportOptions { on_rejection: RejectionPolicy::Fail, ..options };
    let mut plan = plan_import(context, &reviewed_skills, &options)?.plan;
    plan.reviews = reviewed_plan.reviews;
    Ok(plan)
}

/// The plan reads the files of `skills`, so they must outlive it.
pub fn plan_import(
    context: &OpsContext,
    skills: &[&SourceSkill],
    options: &ImportOptions,
) -> Result<ImportPlan, OpsError> {
    if skills.len() > 1 && options.rename.is_some() {
        return Err(ImportError::RenameOfSeveral.into());
    }
    let environment = &context.environment;
    let location = discovery::select_location(environment, context.scope, context.agents[0]);
    let directory_path = location.get_directory(options.activation == DesiredActivation::Enabled);
    let mut opened = vec![InstallDirectory::open(environment, location.clone())?];
    opened.extend(discovery::open_siblings(environment, &location));
    let to_desired = |directory| DesiredDirectory { directory, skills: Vec::new() };
    let mut directories: Vec<_> = opened.into_iter().map(to_desired).collect();
    let mut added_agents = Vec::new();
    let mut skills = skills.to_vec();
    skills.retain(|skill| {
        let mut candidates = directories.iter_mut();
        let added = candidates.find_map(|desired| add_agents(context, desired, skill, options));
        added.map(|added| added_agents.push(added)).is_none()
    });
    let DesiredDirectory { directory, skills: mut desired_skills } = directories.remove(0);
    directories.retain(|desired| !desired.skills.is_empty());
    let results = parallel::map(skills.clone(), |skill| {
        build_desired_skill(context, &directory, skill, options)
    });

    let mut failures = Vec::new();
    let mut warnings = Vec::new();
    let mut seen_names = HashSet::new();
    for (skill, result) in skills.iter().zip(results) {
        match result {
            Ok(_) if !seen_names.insert(&skill.name) => {
                return Err(ImportError::DuplicateName(skill.name.clone()).into());
            }
            Ok(desired) => {
                if let Some(directory) = skill.get_invalid_directory_name()
                    && options.rename.is_none()
                {
                    let name = desired.name.clone();
                    warnings.push(Notice::DerivedName { directory: directory.into(), name });
                }
                desired_skills.push(desired);
            }
            Err(error) if options.on_rejection == RejectionPolicy::Fail => return Err(error.into()),
            Err(error) => {
                failures.push(ImportFailure { name: skill.name.clone(), error: error.into() });
            }
        }
    }

    let catalog_options = context.build_catalog_options(SearchExtent::Nested);
    let catalogs: Vec<_> =
        context.agents.iter().map(|&agent| context.load_catalog(agent, &catalog_options)).collect();
    directories.insert(0, DesiredDirectory { directory, skills: desired_skills });
    let desired = DesiredState {
        operation: Operation::Import { is_source_relative: options.is_source_relative },
        directories,
        absent: AbsentSkills::default(),
    };
    let mut plan = reconcile_offline(context, &catalogs, desired)?;
    plan.warnings.splice(..0, warnings);

    let mut installed_names = Vec::new();
    for rejected in std::mem::take(&mut plan.rejected) {
        let name = rejected.skill.name.to_string();
        if options.on_rejection == RejectionPolicy::Fail {
            return Err(rejected.into());
        } else if matches!(rejected.reason, RejectionReason::Exists { is_identical: true, .. }) {
            installed_names.push(name);
        } else {
            failures.push(ImportFailure { name, error: rejected.into() });
        }
    }
    Ok(ImportPlan { plan, directory: directory_path, failures, installed_names, added_agents })
}

/// Links the selected agents to `source_skill` if `desired` has it installed for others.
fn add_agents(
    context: &OpsContext,
    desired: &mut DesiredDirectory,
    source_skill: &SourceSkill,
    options: &ImportOptions,
) -> Option<AddedAgents> {
    let DesiredDirectory { directory, skills } = desired;
    let locked = directory.get_entry(options.rename.as_ref().unwrap_or(&source_skill.name))?;
    // Enabling the installed skill would enable it for its other agents too.
    let changes_others = options.activation == DesiredActivation::Enabled && !locked.is_enabled;
    if options.on_existing == ExistingPolicy::Replace || changes_others {
        return None;
    }
    let DesiredSkill { name, content } =
        build_desired_skill(context, directory, source_skill, options).ok()?;
    let DesiredContent::Version(version) = content else { return None };
    let added = directory.add_agents(&version)?;
    skills.push(DesiredSkill { name, content: DesiredContent::Locked(RestorePolicy::Links) });
    Some(added)
}

pub(super) fn build_desired_skill(
    context: &OpsContext,
    directory: &InstallDirectory,
    source_skill: &SourceSkill,
    options: &ImportOptions,
) -> Result<DesiredSkill, ImportError> {
    let name = options.rename.as_ref().unwrap_or(&source_skill.name);
    validate_source_skill(source_skill, name, &options.limits)
        .map_err(|cause| ImportError::InvalidSkill { name: source_skill.name.clone(), cause })?;
    if options.link_mode == LinkMode::Symlink && !source_skill.is_local_directory() {
        return Err(ImportError::SymlinkToFetched);
    }
    let skill =
        resolve_skill(directory, source_skill, name, options.link_mode).map_err(|cause| {
            ImportError::UnresolvedSkill { name: source_skill.name.clone(), cause: cause.into() }
        })?;
    let placement = match options.link_mode {
        _ if skill.entry.source == LockedSource::Draft => {
            Placement::Draft(source_skill.directory.clone())
        }
        LinkMode::Symlink => Placement::Symlink(fs::canonicalize_existing(&source_skill.directory)),
        LinkMode::Copy => Placement::Copy,
    };
    let name = skill.name.clone();
    let version = DesiredVersion {
        skill,
        placement,
        agents: context.agents.clone(),
        activation: options.activation,
        on_existing: options.on_existing,
    };
    Ok(DesiredSkill { name, content: DesiredContent::Version(version.into()) })
}

fn resolve_skill(
    directory: &InstallDirectory,
    source_skill: &SourceSkill,
    name: &str,
    link_mode: LinkMode,
) -> Result<ResolvedSkill, RejectionReason> {
    let files = if name != source_skill.name && link_mode == LinkMode::Copy {
        skill::with_name(&source_skill.files, name)?
    } else {
        source_skill.files.clone()
    };
    ResolvedSkill::new(directory, source_skill, name.parse()?, files)
}
