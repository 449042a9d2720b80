//! `prompt`: the names and descriptions for any model's system prompt.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::catalog::{CatalogEntry, SearchExtent, Status};
use crate::util::paths;
use crate::util::text::escape_invisible_multiline;

#[derive(Clone, Debug, Default)]
pub struct PromptOptions {
    /// Names or paths. Empty for every skill that the model may invoke.
    pub names: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PromptError {
    #[error("`{name}` is disabled")]
    Disabled { name: String },
    #[error("only the user may invoke `{name}`")]
    UserOnly { name: String },
}

impl Diagnostic for PromptError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

#[derive(Serialize, JsonSchema)]
pub struct PromptReport {
    /// The skills that have a file, which excludes bundled ones.
    pub skills: Vec<PromptSkill>,
}

#[derive(Serialize, JsonSchema)]
pub struct PromptSkill {
    /// The name that the agent uses.
    pub name: String,
    /// With invisible characters escaped. Empty for a skill that is listed by name only.
    pub description: String,
    /// The absolute path of the Markdown file, with symlinks resolved.
    pub location: String,
}

pub fn build_prompt(
    context: &OpsContext,
    options: &PromptOptions,
) -> Result<PromptReport, OpsError> {
    let catalog = context.load_catalog_for_names(
        context.get_single_agent()?,
        &options.names,
        context.build_catalog_options(SearchExtent::Loaded),
    );
    let mut entries = Vec::new();
    if options.names.is_empty() {
        entries.extend(catalog.iter_invocable());
    }
    for name in &options.names {
        let entry = context.find_skill(&catalog, name)?;
        if entry.status == Status::Disabled {
            return Err(PromptError::Disabled { name: name.clone() }.into());
        }
        if !entry.is_model_invocable() {
            return Err(PromptError::UserOnly { name: name.clone() }.into());
        }
        entries.push(entry);
    }
    Ok(PromptReport { skills: entries.into_iter().filter_map(PromptSkill::from_entry).collect() })
}

impl PromptSkill {
    fn from_entry(entry: &CatalogEntry) -> Option<Self> {
        Some(Self {
            location: paths::to_slash_string(entry.get_real_path()?),
            name: entry.name.clone(),
            description: escape_invisible_multiline(entry.get_served_description()).into_owned(),
        })
    }
}
