//! GitHub Copilot CLI.

mod config;

use std::path::{Path, PathBuf};

pub use config::HOME;

use crate::agents::activation::{
    ActivationEdit, ActivationMode, ActivationOperation, InstallScope, JsonDialect, JsonEdit,
};
use crate::agents::config::{AgentConfig, ScanOptions};
use crate::agents::directories::AgentDirectories;
use crate::agents::listing::{BudgetSource, ListedText, Listing, ListingItem, format_xml_entry};
use crate::agents::load_issue::{FieldError, INVOCATION_FLAG, IssueReason, LengthUnit};
use crate::agents::load_result::LoadResult;
use crate::agents::model::AgentModel;
use crate::agents::parsing::{
    check_encoding, check_length, get_optional_string, parse_strict_frontmatter, remove_merge_keys,
};
use crate::config::Environment;
use crate::skill::Skill;
use crate::skill::yaml::{Node, Style};
use crate::util::text::{escape_xml, utf16_len};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_UNITS: usize = 1024;
const DEFAULT_BUDGET: usize = 15_000;
const BUDGET_VARIABLE: &str = "SKILL_CHAR_BUDGET";

pub struct CopilotModel;

impl AgentModel for CopilotModel {
    fn verified_version(&self) -> &'static str {
        "1.0.102"
    }

    fn scan_options(&self) -> ScanOptions {
        config::SCAN_OPTIONS
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        parse_skill(skill).unwrap_or_else(LoadResult::from_rejection)
    }

    fn load_config(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> AgentConfig {
        config::load_config(environment, directories)
    }

    fn find_local_settings_path(&self, environment: &Environment) -> Option<PathBuf> {
        Some(config::get_local_settings_path(environment))
    }

    /// One list of disabled names applies to every project.
    fn build_settings_edit(
        &self,
        environment: &Environment,
        _scope: InstallScope,
        name: &str,
        _skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        let edit = JsonEdit::Item {
            path: &["disabledSkills"],
            item: name.into(),
            present: !mode.to_enabled_flag()?,
            ignores_case: false,
        };
        let operation = ActivationOperation::Json { dialect: JsonDialect::WithComments, edit };
        let file = config::get_user_settings_path(environment);
        Some(ActivationEdit { file, operation, is_private: true })
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        if text.is_empty() {
            item.name.into()
        } else {
            format_xml_entry(&escape_xml(item.name), &escape_xml(text), "project")
        }
    }

    /// Skills are listed in full until one exceeds the budget, and the rest by name.
    fn build_listing(
        &self,
        environment: &Environment,
        _config: &AgentConfig,
        items: &[ListingItem],
        _context_window: Option<u64>,
    ) -> Listing {
        let configured_budget =
            environment.get_variable(BUDGET_VARIABLE).and_then(|value| value.trim().parse().ok());
        let budget = configured_budget.unwrap_or(DEFAULT_BUDGET);
        let budget_source = if configured_budget.is_some() {
            BudgetSource::Setting(BUDGET_VARIABLE)
        } else {
            BudgetSource::Default
        };
        let mut listing = Listing {
            budget: Some(budget),
            budget_source,
            unit: "characters",
            ..Listing::default()
        };
        for item in items {
            listing.required_size += utf16_len(&self.format_listing_entry(item, item.text)) + 1;
            if listing.required_size > budget {
                listing.texts.push(ListedText::NameOnly);
            } else {
                listing.size = listing.required_size;
                listing.texts.push(ListedText::Full);
            }
        }
        listing
    }
}

fn parse_skill(skill: &Skill) -> Result<LoadResult, IssueReason> {
    if skill.size > MAX_FILE_BYTES {
        return Err(IssueReason::FileTooLarge { size: skill.size, limit: MAX_FILE_BYTES });
    }
    check_encoding(skill, &[])?;
    let root = remove_merge_keys(parse_strict_frontmatter(skill)?);
    let name = match get_optional_string(&root, "name")? {
        Some(name) => name.trim().into(),
        None => skill.get_directory_name(),
    };
    check_name(&name)?;
    let description = get_optional_string(&root, "description")?;
    if root.get("description").is_some_and(is_binary_integer) {
        let error = FieldError::NotText { actual_type: "a number" };
        return Err(IssueReason::InvalidField { key: "description", error });
    }
    check_length(
        "description",
        description.unwrap_or_default(),
        MAX_DESCRIPTION_UNITS,
        LengthUnit::Utf16,
    )?;
    if root.get("argument-hint").is_some_and(|hint| !hint.is_null()) {
        get_optional_string(&root, "argument-hint")?;
    }
    if root.get("allowed-tools").is_some_and(|tools| !is_string_or_string_list(tools)) {
        return Err(IssueReason::InvalidField {
            key: "allowed-tools",
            error: FieldError::NotTextOrList,
        });
    }
    let effective_description =
        description.or_else(|| find_first_line(skill.get_body())).unwrap_or_default();
    Ok(LoadResult {
        is_fallback: description.is_none(),
        model_invocable: get_optional_boolean(&root, INVOCATION_FLAG)? != Some(true),
        user_invocable: get_optional_boolean(&root, "user-invocable")? != Some(false),
        ..LoadResult::from_skill(
            skill,
            Some(name.replace(' ', "-")),
            Some(effective_description.into()),
        )
    })
}

fn check_name(name: &str) -> Result<(), IssueReason> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.: ".contains(character);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric())
        || !name.chars().all(is_allowed)
    {
        return Err(IssueReason::NameCharacters);
    }
    check_length("name", name, MAX_NAME_CHARS, LengthUnit::Characters)
}

/// Copilot CLI's parser reads an unquoted `0b11` as a number, which YAML 1.2 does not.
fn is_binary_integer(node: &Node) -> bool {
    let digits = node.as_str().and_then(|text| text.strip_prefix("0b"));
    node.style == Style::Plain
        && digits.is_some_and(|digits| u64::from_str_radix(digits, 2).is_ok())
}

fn is_string_or_string_list(node: &Node) -> bool {
    node.as_str().is_some()
        || node.is_list() && node.as_items().iter().all(|item| item.as_str().is_some())
}

fn get_optional_boolean(root: &Node, key: &'static str) -> Result<Option<bool>, IssueReason> {
    let Some(node) = root.get(key) else { return Ok(None) };
    node.as_bool().map(Some).ok_or(IssueReason::InvalidField { key, error: FieldError::NotBoolean })
}

fn find_first_line(body: &str) -> Option<&str> {
    body.lines().map(|line| line.trim_start_matches('#').trim()).find(|line| !line.is_empty())
}
