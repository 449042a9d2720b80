//! Takes over the skills that other installers manage, in place.

mod report;

pub use report::{AdoptReport, AdoptRow, AdoptStatus};

use super::install::reconcile_offline;
use super::{Diagnostic, ErrorKind, Hint, NetworkOptions, OpsContext, OpsError};
use crate::catalog::Catalog;
use crate::config::InstallScope;
use crate::install::adoption::{
    self, Adoption, AdoptionError, BaseVersion, ForeignScan, ForeignSkill, ScanExtent,
};
use crate::install::{
    AbsentSkills, DesiredContent, DesiredDirectory, DesiredSkill, DesiredState, InstallPlan,
    Operation,
};
use crate::skill::pattern;
use crate::util::text::{find_closest, format_names};

pub struct AdoptOptions {
    /// Names, paths or globs. Empty for every skill that another installer manages.
    pub names: Vec<String>,
    pub network: NetworkOptions,
}

pub struct AdoptPlan {
    pub plan: InstallPlan,
    /// The state after `plan` is applied.
    pub report: AdoptReport,
    /// The error for the skills and files that could not be read or fetched.
    pub failure: Option<OpsError>,
    /// They own the fetched files, so they must outlive `plan`.
    pub base_versions: Vec<BaseVersion>,
}

#[derive(Debug, thiserror::Error)]
pub enum AdoptError {
    #[error("`{input}` is not a skill that another installer manages here")]
    UnknownSkill { input: String, suggestion: Option<String> },
    #[error("cannot read {display_path}: {message}")]
    UnreadableRecords { display_path: String, message: String },
    #[error("failed to adopt {}", format_names(names))]
    Incomplete { names: Vec<String>, first_cause: AdoptionError },
    #[error("{} not checked, because another installer manages {}", format_subject(.0), if .0.len() == 1 { "it" } else { "them" })]
    Unchecked(Vec<String>),
}

impl Diagnostic for AdoptError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnreadableRecords { .. } => ErrorKind::InvalidInput,
            Self::Incomplete { first_cause, .. } => get_error_kind(first_cause),
            Self::UnknownSkill { .. } | Self::Unchecked(_) => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        match self {
            Self::UnknownSkill { suggestion, .. } => {
                suggestion.iter().cloned().map(Hint::DidYouMean).collect()
            }
            Self::Incomplete { first_cause: AdoptionError::Fetch(error), .. } => {
                error.build_hints(context)
            }
            Self::Unchecked(_) => {
                build_adopt_hint(context, ScanExtent::Complete).into_iter().collect()
            }
            Self::UnreadableRecords { .. } | Self::Incomplete { .. } => Vec::new(),
        }
    }
}

fn format_subject(names: &[String]) -> String {
    format!("{} {}", format_names(names), if names.len() == 1 { "was" } else { "were" })
}

fn get_error_kind(error: &AdoptionError) -> ErrorKind {
    match error {
        AdoptionError::Fetch(error) => error.kind(),
        AdoptionError::Lockfile(error) => error.kind(),
        AdoptionError::InvalidRecord(_) | AdoptionError::InvalidSource(_) => {
            ErrorKind::InvalidInput
        }
        _ => ErrorKind::Rejected,
    }
}

pub fn plan_adopt(context: &OpsContext, options: &AdoptOptions) -> Result<AdoptPlan, OpsError> {
    let environment = &context.environment;
    let ForeignScan { skills, missing, errors } =
        scan_selected_agents(context, ScanExtent::Complete);
    let mut failures = Vec::new();
    for error in errors {
        let display_path = environment.format_path(&error.path);
        failures
            .push(AdoptError::UnreadableRecords { display_path, message: error.cause.to_string() });
    }
    let skills = match select_skills(context, skills, &options.names) {
        // The unreadable file may be the one that records the skill.
        Err(_) if !failures.is_empty() => return Err(failures.remove(0).into()),
        result => result?,
    };
    let results =
        adoption::find_base_versions(&skills, &|| context.create_fetcher(options.network))?;

    let mut rows = Vec::new();
    let mut base_versions = Vec::new();
    let mut rejections = Vec::new();
    let mut directories: Vec<DesiredDirectory> = Vec::new();
    for (skill, result) in skills.iter().zip(results) {
        let result = result.and_then(|base| Ok((Adoption::new(environment, skill, &base)?, base)));
        let (adoption, base) = match result {
            Ok(adopted) => adopted,
            Err(error) => {
                rows.push(AdoptRow::from_error(context, skill, &error));
                rejections.push((skill.name.clone(), error));
                continue;
            }
        };
        rows.push(AdoptRow::from_adoption(context, skill, &adoption, &base));
        base_versions.push(base);
        let location = adoption.location.clone();
        let name = adoption.version.name.clone();
        let desired = DesiredSkill { name, content: DesiredContent::Adopted(adoption.into()) };
        let index = DesiredDirectory::find_or_open(&mut directories, environment, location)?;
        directories[index].skills.push(desired);
    }
    if options.names.is_empty() && !context.is_agent_explicit {
        rows.extend(missing.into_iter().map(|(name, installer)| AdoptRow::new(name, installer)));
    }
    let absent = AbsentSkills::default();
    let desired = DesiredState { operation: Operation::Adopt, directories, absent };
    let plan = reconcile_offline(context, &[], desired)?;

    let names = rejections.iter().map(|(name, _)| name.clone()).collect();
    let causes = rejections.into_iter().map(|(_, cause)| cause);
    let first_cause = causes.min_by_key(|cause| get_error_kind(cause) == ErrorKind::Rejected);
    failures.extend(first_cause.map(|first_cause| AdoptError::Incomplete { names, first_cause }));
    let mut failures = failures.into_iter();
    let failure = failures.next().map(OpsError::from);
    failures.for_each(|failure| context.reporter.on_warning(&failure));
    Ok(AdoptPlan {
        plan,
        report: AdoptReport { skills: rows, dry_run: false },
        failure,
        base_versions,
    })
}

fn scan_selected_agents(context: &OpsContext, extent: ScanExtent) -> ForeignScan {
    let environment = &context.environment;
    let mut scan = adoption::scan_foreign_skills(environment, context.scope, extent);
    if context.is_agent_explicit {
        scan.skills.retain(|skill| {
            let mut agents = context.agents.iter();
            agents.any(|agent| {
                skill.locations[0].for_agent(environment, agent).path.join(&skill.name).exists()
            })
        });
    }
    scan
}

fn select_skills(
    context: &OpsContext,
    mut skills: Vec<ForeignSkill>,
    inputs: &[String],
) -> Result<Vec<ForeignSkill>, OpsError> {
    let mut selected_paths = Vec::new();
    for input in inputs {
        let mut matches: Vec<_> =
            skills.iter().filter(|skill| is_named(context, skill, input)).collect();
        if matches.is_empty() && pattern::is_glob(input) {
            matches = pattern::select_by_name(input, &skills, |skill| &skill.name)?;
        } else if matches.is_empty() {
            let names = skills.iter().map(|skill| skill.name.as_str());
            let suggestion = find_closest(input, names).map(String::from);
            return Err(AdoptError::UnknownSkill { input: input.clone(), suggestion }.into());
        }
        selected_paths.extend(matches.into_iter().map(ForeignSkill::get_path));
    }
    skills.retain(|skill| inputs.is_empty() || selected_paths.contains(&skill.get_path()));
    Ok(skills)
}

fn is_named(context: &OpsContext, skill: &ForeignSkill, input: &str) -> bool {
    let input_path = context.environment.resolve_path(input);
    let mut paths = skill.locations.iter().map(|location| location.path.join(&skill.name));
    skill.name == input || paths.any(|path| input_path.starts_with(path))
}

/// The skills in the scope of `context` that another installer manages and that `adopt` supports.
/// Offline.
pub fn find_adoptable_skills(context: &OpsContext, extent: ScanExtent) -> Vec<ForeignSkill> {
    let mut skills = scan_selected_agents(context, extent).skills;
    skills.retain(ForeignSkill::is_adoptable);
    skills
}

/// Suggests `adopt`, if there is anything to adopt.
pub fn build_adopt_hint(context: &OpsContext, extent: ScanExtent) -> Option<Hint> {
    let skills = find_adoptable_skills(context, extent);
    let mut installers: Vec<_> = skills.iter().map(|skill| skill.installer.display_name).collect();
    installers.sort_unstable();
    installers.dedup();
    let names: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
    let purpose = format!("take over {} from {}", format_names(&names), installers.join(" and "));
    (!skills.is_empty()).then(|| Hint::from_command(context.build_command("adopt"), purpose))
}

/// For `list`, which shows both scopes and reads a skill twice only if `gh skill` is in use.
pub fn build_listing_hints(context: &OpsContext, catalogs: &[Catalog]) -> Vec<Hint> {
    let mut entries = catalogs.iter().flat_map(|catalog| &catalog.entries);
    let has_metadata = entries.any(|entry| entry.has_installer_metadata);
    let extent = if has_metadata { ScanExtent::Complete } else { ScanExtent::Lockfiles };
    let personal_context = context.with_scope(InstallScope::User);
    let contexts = [context, &personal_context];
    let hint = contexts.iter().find_map(|context| build_adopt_hint(context, extent));
    hint.into_iter().collect()
}

/// The error for an update of `inputs`, or of all skills, that misses some of another installer.
pub fn find_unchecked(context: &OpsContext, inputs: &[String]) -> Option<OpsError> {
    let mut skills = find_adoptable_skills(context, ScanExtent::Complete);
    skills.retain(|skill| {
        inputs.is_empty() || inputs.iter().any(|input| is_named(context, skill, input))
    });
    let names: Vec<_> = skills.into_iter().map(|skill| skill.name).collect();
    (!names.is_empty()).then(|| AdoptError::Unchecked(names).into())
}
