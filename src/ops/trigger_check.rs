//! `match --check`: runs each skill's trigger cases against the ranking.

use schemars::JsonSchema;
use serde::Serialize;

use super::rank::{RankingInputs, Score, TaskOptions};
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError, empty_check};
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::ranking::MatchReason;
use crate::ranking::evals::{self, CaseResult, EvalsError};
use crate::util::text::format_count;

#[derive(Debug, thiserror::Error)]
pub enum TriggerCheckError {
    #[error("cannot check `{name}`, which is {status} and so is not ranked")]
    NotRanked { name: String, status: Status, input: String },
    #[error("{} of cases could not be read", format_count(*file_count, "file"))]
    UnreadableFiles { file_count: usize },
}

impl Diagnostic for TriggerCheckError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NotRanked { .. } => ErrorKind::Rejected,
            Self::UnreadableFiles { .. } => ErrorKind::InvalidInput,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        vec![match self {
            Self::NotRanked { input, .. } => {
                let command = context.build_agent_command("why", &context.agents);
                Hint::from_command(command.with_operand(input), "see the cause")
            }
            Self::UnreadableFiles { .. } => Hint::from_text(
                r#"each is a list such as [{"query": "brew some tea", "should_trigger": true}]"#,
            ),
        }]
    }
}

pub struct TriggerCheckOptions {
    /// Names, paths or globs. Empty for every skill.
    pub names: Vec<String>,
    pub task: TaskOptions,
}

#[derive(Serialize, JsonSchema)]
pub struct TriggerCheckReport {
    /// The number of cases that ran.
    #[serde(rename = "checked")]
    pub case_count: usize,
    /// The cases that failed, grouped by file.
    pub misses: Vec<TriggerMiss>,
    /// One for each case file that could not be read.
    #[serde(skip)]
    pub file_errors: Vec<EvalsError>,
    /// Set if the check is incomplete: a file could not be read, or there were no cases.
    #[serde(skip)]
    pub failure: Option<OpsError>,
}

#[derive(Serialize, JsonSchema)]
pub struct TriggerMiss {
    /// The skill that the case belongs to.
    pub skill: String,
    /// The absolute path of the case file.
    pub path: String,
    /// The prompt of the case.
    pub query: String,
    /// The expected result.
    pub should_trigger: bool,
    /// The skill that ranked first; null if none matched.
    #[serde(rename = "first")]
    pub best_skill: Option<String>,
    /// The score of `first`.
    #[serde(rename = "score")]
    pub best_score: Option<Score>,
    #[serde(skip)]
    pub best_reasons: Vec<MatchReason>,
    #[serde(skip)]
    pub is_ranked_first: bool,
}

impl From<&CaseResult<'_>> for TriggerMiss {
    fn from(result: &CaseResult) -> Self {
        let best_match = result.best_match.as_ref();
        Self {
            skill: result.suite.entry.name.clone(),
            path: result.suite.path.to_string_lossy().into(),
            query: result.case.query.clone(),
            should_trigger: result.case.should_trigger,
            best_skill: best_match.map(|best| best.entry.name.clone()),
            best_score: best_match.map(|best| Score(best.score)),
            best_reasons: best_match.map(|best| best.reasons.clone()).unwrap_or_default(),
            is_ranked_first: result.is_ranked_first(),
        }
    }
}

pub fn check_triggers(
    context: &OpsContext,
    options: &TriggerCheckOptions,
) -> Result<TriggerCheckReport, OpsError> {
    let inputs = RankingInputs::load(context, &options.task)?;
    let ranker = inputs.as_ranker();
    let mut suites = Vec::new();
    let mut file_errors = Vec::new();
    for suite in evals::load_suites(select_entries(context, ranker.catalog, &options.names)?) {
        match suite {
            Ok(suite) if suite.entry.status == Status::Active => suites.push(suite),
            Ok(suite) => context.reporter.on_note(&format_args!(
                "skipped `{}`, which is {} and so is not ranked",
                suite.entry.name, suite.entry.status
            )),
            Err(error) => file_errors.push(error),
        }
    }
    let results = evals::run_suites(ranker, &suites);
    let failure = if !file_errors.is_empty() {
        Some(TriggerCheckError::UnreadableFiles { file_count: file_errors.len() }.into())
    } else if results.is_empty() {
        Some(explain_missing_cases(context, ranker.catalog))
    } else {
        None
    };
    let misses = results.iter().filter(|result| !result.has_passed()).map(TriggerMiss::from);
    Ok(TriggerCheckReport {
        case_count: results.len(),
        misses: misses.collect(),
        file_errors,
        failure,
    })
}

fn select_entries<'a>(
    context: &OpsContext,
    catalog: &'a Catalog,
    inputs: &[String],
) -> Result<Vec<&'a CatalogEntry>, OpsError> {
    if inputs.is_empty() {
        return Ok(catalog
            .entries
            .iter()
            .filter(|entry| entry.status != Status::Shadowed)
            .collect());
    }
    let active_names = catalog.iter_invocable().map(|entry| entry.name.as_str());
    let mut entries = Vec::new();
    for input in context.expand_globs(inputs, std::slice::from_ref(catalog), active_names)? {
        let entry = context.find_skill(catalog, &input)?;
        if entry.status != Status::Active {
            let name = entry.name.clone();
            return Err(TriggerCheckError::NotRanked { name, status: entry.status, input }.into());
        }
        entries.push(entry);
    }
    Ok(entries)
}

fn explain_missing_cases(context: &OpsContext, catalog: &Catalog) -> OpsError {
    let command = context.build_agent_command("match", &[catalog.agent]).with_flag("--check");
    let message =
        "there is nothing to check: cases go in the `evals/trigger.json` of an active skill";
    empty_check::explain_catalog(context, catalog, message, command, has_runnable_cases)
}

fn has_runnable_cases(entry: &CatalogEntry) -> bool {
    entry.status == Status::Active
        && evals::load_suites(vec![entry]).iter().flatten().any(|suite| !suite.cases.is_empty())
}
