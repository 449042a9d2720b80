//! The skills that a command offers for selection when it is given no name.

use std::collections::HashSet;

use super::lookup::ScopeMatch;
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::ActivationMode;
use crate::catalog::{Catalog, CatalogEntry, ReasonCode, SearchExtent, Status};
use crate::skill::pattern;
use crate::skill::tokens::estimate_tokens;
use crate::source::SourceSkill;

pub struct SkillCandidate {
    /// The NAME argument that selects the skill: its name, or its path if that is ambiguous.
    pub operand: String,
    pub description: String,
    /// The estimate for its name and description, which are in every prompt while it is enabled.
    pub token_count: usize,
}

/// What the command does to the selected skills.
#[derive(Clone, Copy, Debug)]
pub enum CandidateAction {
    SetMode(ActivationMode),
    DisableShared,
    Remove,
}

#[derive(Debug, thiserror::Error)]
pub enum CandidateError {
    #[error("there is no skill to {0}")]
    Empty(&'static str),
    #[error("a NAME is required with `--yes`, or without a terminal")]
    NameRequired,
}

impl Diagnostic for CandidateError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Empty(_) => ErrorKind::Rejected,
            Self::NameRequired => ErrorKind::InvalidInput,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        Vec::new()
    }
}

impl SkillCandidate {
    fn new(operand: String, name: &str, description: Option<&str>) -> Self {
        let description = description.unwrap_or_default().to_owned();
        let token_count = estimate_tokens(&format!("- {name}: {description}"));
        Self { operand, description, token_count }
    }

    pub fn from_source_skill(skill: &SourceSkill) -> Self {
        Self::new(skill.name.clone(), &skill.name, skill.description.as_deref())
    }
}

/// The skills that `action` would change for a selected agent, sorted. Never empty.
pub fn list_candidates(
    context: &OpsContext,
    action: CandidateAction,
) -> Result<Vec<SkillCandidate>, OpsError> {
    let options = context.build_catalog_options(SearchExtent::Nested);
    let mut candidates = Vec::new();
    let mut seen_paths = HashSet::new();
    for &agent in &context.agents {
        // The command reports the catalog's warnings when it plans.
        let catalog = Catalog::load(&context.environment, agent, &options);
        for entry in &catalog.entries {
            if let Some(path) = entry.get_path()
                && action.applies_to(context, &catalog, entry)
                && seen_paths.insert(entry.get_real_path().unwrap_or(path).to_path_buf())
            {
                let name = &entry.name;
                let resolved = context.find_skill(&catalog, name).ok();
                let is_unambiguous = resolved.is_some_and(|other| std::ptr::eq(other, entry));
                let operand = if is_unambiguous && !pattern::is_glob(name) {
                    name.clone()
                } else {
                    context.environment.format_machine_path(entry.get_directory().unwrap_or(path))
                };
                candidates.push(SkillCandidate::new(operand, name, entry.description.as_deref()));
            }
        }
    }
    candidates.sort_by(|left, right| left.operand.cmp(&right.operand));
    candidates.dedup_by(|left, right| left.operand == right.operand);
    if candidates.is_empty() {
        return Err(CandidateError::Empty(action.get_verb()).into());
    }
    Ok(candidates)
}

impl CandidateAction {
    pub fn get_verb(self) -> &'static str {
        match self {
            Self::SetMode(ActivationMode::Off) | Self::DisableShared => "disable",
            Self::SetMode(ActivationMode::On) => "enable",
            Self::SetMode(_) => "change",
            Self::Remove => "remove",
        }
    }

    fn applies_to(self, context: &OpsContext, catalog: &Catalog, entry: &CatalogEntry) -> bool {
        let is_installed =
            context.is_in_scope(entry, ScopeMatch::Installed) && entry.plugin.is_none();
        let has_setting = context.is_in_scope(entry, ScopeMatch::Visible)
            && !entry.status.is_excluded()
            && (entry.plugin.is_none() || catalog.config.overrides_apply_to_plugins);
        match self {
            Self::Remove => is_installed,
            Self::DisableShared => is_installed && !entry.is_in_disabled_directory(),
            Self::SetMode(ActivationMode::Off) => has_setting && entry.status != Status::Disabled,
            Self::SetMode(ActivationMode::On) => {
                let is_restricted = entry.status == Status::Disabled
                    || entry.iter_reason_codes().any(|code| code == ReasonCode::Overridden);
                has_setting && is_restricted
            }
            Self::SetMode(_) => has_setting,
        }
    }
}
