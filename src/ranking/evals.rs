//! Runs the trigger cases in a skill's `evals/trigger*.json`.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::query::Query;
use super::ranker::{Match, Ranker};
use crate::catalog::CatalogEntry;
use crate::util::{parallel, paths, text};

#[derive(Clone, Debug, Deserialize)]
pub struct TriggerCase {
    pub query: String,
    pub should_trigger: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum EvalsError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("`{}` is not a list of `query` and `should_trigger`", path.display())]
    Invalid { path: PathBuf, source: serde_json::Error },
}

/// One file of cases, and the skill that it belongs to.
pub struct TriggerSuite<'a> {
    pub entry: &'a CatalogEntry,
    pub path: PathBuf,
    pub cases: Vec<TriggerCase>,
}

pub struct CaseResult<'a> {
    pub suite: &'a TriggerSuite<'a>,
    pub case: &'a TriggerCase,
    pub best_match: Option<Match<'a>>,
}

impl CaseResult<'_> {
    /// Whether the suite's own skill ranked first.
    pub fn is_ranked_first(&self) -> bool {
        self.best_match
            .as_ref()
            .is_some_and(|best| best.entry.get_path() == self.suite.entry.get_path())
    }

    /// A skill triggers when it ranks first and the hook would suggest it.
    pub fn has_passed(&self) -> bool {
        let is_suggested = self.best_match.as_ref().is_some_and(|best| best.is_suggested);
        (self.is_ranked_first() && is_suggested) == self.case.should_trigger
    }
}

/// Reads every case file of `entries`.
pub fn load_suites(entries: Vec<&CatalogEntry>) -> Vec<Result<TriggerSuite<'_>, EvalsError>> {
    let suites_by_skill = parallel::map(entries, |entry| {
        find_case_files(entry).into_iter().map(|path| read_suite(entry, path)).collect::<Vec<_>>()
    });
    suites_by_skill.into_iter().flatten().collect()
}

/// Ranks every case of `suites` against the whole catalog.
pub fn run_suites<'a>(ranker: Ranker<'a>, suites: &'a [TriggerSuite<'a>]) -> Vec<CaseResult<'a>> {
    let mut results = Vec::new();
    for suite in suites {
        results.extend(suite.cases.iter().map(|case| CaseResult { suite, case, best_match: None }));
    }
    if results.is_empty() {
        return results;
    }
    let queries: Vec<_> = results.iter().map(|result| Query::new(&result.case.query)).collect();
    for (result, mut matches) in results.iter_mut().zip(ranker.rank_queries(&queries, 1)) {
        result.best_match = matches.pop();
    }
    results
}

fn find_case_files(entry: &CatalogEntry) -> Vec<PathBuf> {
    let Some(directory) = entry.get_directory() else { return Vec::new() };
    let Ok(listing) = directory.join("evals").read_dir() else { return Vec::new() };
    let mut files: Vec<_> =
        listing.flatten().map(|file| file.path()).filter(|path| is_case_file(path)).collect();
    files.sort();
    files
}

fn is_case_file(path: &Path) -> bool {
    let name = paths::get_file_name(path);
    name.starts_with("trigger") && name.ends_with(".json")
}

fn read_suite(entry: &CatalogEntry, path: PathBuf) -> Result<TriggerSuite<'_>, EvalsError> {
    let (json, _) = text::read_text(&path)?.unwrap_or_default();
    match serde_json::from_str(&json) {
        Ok(cases) => Ok(TriggerSuite { entry, path, cases }),
        Err(source) => Err(EvalsError::Invalid { path, source }),
    }
}
