//! `budget`: what skills cost in context, and which descriptions the agent drops.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::usage::{UsageCounts, read_newest_usage};
use super::{Diagnostic, ErrorKind, OpsContext, OpsError, empty_check};
use crate::agents::LoadScope;
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, SearchExtent, Status, TokenCost};
use crate::util::parallel;
use crate::util::text::{format_count, format_thousands};

const NO_CATEGORY: &str = "(none)";

#[derive(Clone, Copy, Debug, Default)]
pub struct BudgetOptions {
    /// In tokens. `None` for the agent's default.
    pub context_window: Option<u64>,
}

/// The conditions that [`check_budget`] enforces.
#[derive(Clone, Copy, Debug, Default)]
pub struct BudgetLimits {
    /// The maximum of the always-loaded level, in estimated tokens.
    pub max_tokens: Option<u64>,
    /// Whether a truncated or dropped description is an error.
    pub requires_full_descriptions: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BudgetError {
    #[error(
        "about {} tokens are always loaded, and `--max-tokens` is {}",
        format_thousands(*token_count),
        format_thousands(*max_tokens)
    )]
    TooManyTokens { token_count: usize, max_tokens: u64 },
    #[error("the listing truncates or drops {}", format_count(*description_count, "description"))]
    IncompleteListing { description_count: usize },
}

impl Diagnostic for BudgetError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

#[derive(Serialize, JsonSchema)]
pub struct BudgetReport<'a> {
    /// The agent's id.
    pub agent: &'a str,
    /// Always true: token counts do not come from the model's tokenizer.
    pub tokens_are_estimates: bool,
    /// The skills that can load, without bundled ones. The largest listing entry comes first.
    pub skills: Vec<SkillCost<'a>>,
    /// The sum over `skills`.
    pub total: TokenCost,
    /// The sums for each scope.
    pub by_scope: BTreeMap<&'a str, TokenCost>,
    /// The sums for each category, or for `(none)`.
    pub by_category: BTreeMap<&'a str, TokenCost>,
    /// The share of all tokens that is not always loaded, rounded down to one decimal.
    pub saving_percent: f64,
    /// The size of the agent's listing, bundled skills included.
    pub listing: ListingSummary<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct SkillCost<'a> {
    /// The name that the agent uses.
    pub name: &'a str,
    /// Where the agent finds it.
    #[schemars(with = "String")]
    pub scope: LoadScope,
    /// `metadata.category` or `category`.
    pub category: Option<&'a str>,
    /// Estimated tokens at each level.
    pub tokens: TokenCost,
    /// Its uses in the agent's newest transcripts. Absent if none could show a use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageCounts>,
    #[serde(skip)]
    entry: &'a CatalogEntry,
}

#[derive(Serialize, JsonSchema)]
pub struct ListingSummary<'a> {
    /// The unit of the sizes.
    pub unit: String,
    /// Whether the sizes were verified against the agent.
    #[serde(rename = "exact")]
    pub is_exact: bool,
    /// Null if the agent has no budget.
    pub budget: Option<usize>,
    /// The size with every description.
    #[serde(rename = "needed")]
    pub required_size: usize,
    /// The size that the agent sends.
    #[serde(rename = "sent")]
    pub sent_size: usize,
    /// The part that bundled skills take.
    #[serde(rename = "bundled")]
    pub bundled_size: usize,
    /// How far `needed` exceeds `budget`.
    #[serde(rename = "over")]
    pub excess_size: usize,
    /// The skills whose description is truncated.
    #[serde(rename = "cut")]
    pub truncated_names: Vec<&'a str>,
    /// The skills whose description is dropped.
    #[serde(rename = "dropped")]
    pub dropped_names: Vec<&'a str>,
}

/// The catalog that a [`BudgetReport`] borrows from.
pub fn load_catalog(context: &OpsContext, options: BudgetOptions) -> Result<Catalog, OpsError> {
    let catalog_options = CatalogOptions {
        context_window: options.context_window,
        ..context.build_catalog_options(SearchExtent::Loaded)
    };
    Ok(context.load_catalog(context.get_single_agent()?, &catalog_options))
}

/// Reads every file of every skill that can load.
pub fn compute_budget(catalog: &Catalog) -> BudgetReport<'_> {
    let entries = catalog.entries.iter().filter(|entry| is_counted(entry)).collect();
    let mut skills = parallel::map(entries, |entry: &CatalogEntry| SkillCost {
        name: &entry.name,
        scope: entry.scope,
        category: entry.category.as_deref(),
        tokens: catalog.compute_cost(entry),
        usage: None,
        entry,
    });
    skills.sort_by_key(|skill| Reverse((skill.tokens.listing, skill.tokens.compute_total())));
    let mut total = TokenCost::default();
    let mut by_scope = BTreeMap::<&str, TokenCost>::new();
    let mut by_category = BTreeMap::<&str, TokenCost>::new();
    for skill in &skills {
        total += skill.tokens;
        *by_scope.entry(skill.scope.into()).or_default() += skill.tokens;
        *by_category.entry(skill.category.unwrap_or(NO_CATEGORY)).or_default() += skill.tokens;
    }
    let saved_permille = 1000 * (total.body + total.files) / total.compute_total().max(1);
    BudgetReport {
        agent: catalog.agent.id(),
        tokens_are_estimates: true,
        skills,
        total,
        by_scope,
        by_category,
        saving_percent: saved_permille as f64 / 10.0,
        listing: summarize_listing(catalog),
    }
}

/// Sets the `usage` of each skill in `report`.
pub fn add_usage(context: &OpsContext, catalog: &Catalog, report: &mut BudgetReport) {
    let usage = read_newest_usage(context, catalog);
    for skill in &mut report.skills {
        skill.usage = UsageCounts::from_entry(&usage, skill.entry);
    }
}

/// Fails if `report` violates `limits`, or if a limit is set and no skill was counted.
pub fn check_budget(
    context: &OpsContext,
    catalog: &Catalog,
    report: &BudgetReport,
    options: BudgetOptions,
    limits: BudgetLimits,
) -> Result<(), OpsError> {
    if report.skills.is_empty()
        && (limits.requires_full_descriptions || limits.max_tokens.is_some())
    {
        let mut command = context.build_agent_command("budget", &[catalog.agent]);
        if limits.requires_full_descriptions {
            command = command.with_flag("--check");
        }
        let command = command
            .with_options("--max-tokens", limits.max_tokens)
            .with_options("--context-window", options.context_window);
        let message = "nothing was checked: none of your skills loads from here";
        return Err(empty_check::explain_catalog(context, catalog, message, command, is_counted));
    }
    let token_count = report.total.listing;
    if let Some(max_tokens) = limits.max_tokens
        && token_count as u64 > max_tokens
    {
        return Err(BudgetError::TooManyTokens { token_count, max_tokens }.into());
    }
    let description_count =
        report.listing.truncated_names.len() + report.listing.dropped_names.len();
    if limits.requires_full_descriptions && description_count > 0 {
        return Err(BudgetError::IncompleteListing { description_count }.into());
    }
    Ok(())
}

fn is_counted(entry: &CatalogEntry) -> bool {
    entry.scope != LoadScope::Bundled
        && !entry.status.is_excluded()
        && entry.status != Status::Disabled
}

fn summarize_listing(catalog: &Catalog) -> ListingSummary<'_> {
    let listing = &catalog.listing;
    let collect_names = |predicate: fn(&CatalogEntry) -> bool| {
        let entries = catalog.entries.iter().filter(|entry| predicate(entry));
        entries.map(|entry| entry.name.as_str()).collect()
    };
    ListingSummary {
        unit: listing.unit.to_string(),
        is_exact: listing.is_exact,
        budget: listing.budget,
        required_size: listing.required_size,
        sent_size: listing.size,
        bundled_size: catalog.compute_bundled_size(),
        excess_size: listing
            .budget
            .map_or(0, |budget| listing.required_size.saturating_sub(budget)),
        truncated_names: collect_names(CatalogEntry::is_truncated),
        dropped_names: collect_names(CatalogEntry::is_dropped),
    }
}
