//! `match`: ranks the skills that a model may invoke for a prompt.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{OpsContext, OpsError};
use crate::catalog::{Catalog, CatalogOptions, SearchExtent, subagents};
use crate::config::Config;
use crate::ranking::{Match, MatchReason, Ranker, RankingContext};

pub const DEFAULT_LIMIT: usize = 5;

/// What is known about a task besides its prompt.
#[derive(Clone, Debug, Default)]
pub struct TaskOptions {
    pub subagent: Option<String>,
    pub phase: Option<String>,
    /// The open files, absolute or relative to the working directory.
    pub files: Vec<PathBuf>,
}

pub struct RankOptions {
    pub prompt: String,
    pub limit: usize,
    pub task: TaskOptions,
}

#[derive(Serialize, JsonSchema)]
pub struct MatchReport {
    /// Best first.
    pub matches: Vec<RankedSkill>,
}

#[derive(Serialize, JsonSchema)]
pub struct RankedSkill {
    /// The name that the agent uses.
    pub name: String,
    /// Relevance from 0 to 1, plus 1 for each explicit trigger and 10 for `/name`.
    pub score: Score,
    /// The reasons for the match, strongest first.
    #[serde(rename = "why")]
    #[schemars(with = "Vec<String>")]
    pub reasons: Vec<MatchReason>,
    /// Whether the hook would suggest the skill.
    #[serde(rename = "suggested")]
    pub is_suggested: bool,
    /// The absolute path of the Markdown file.
    pub path: Option<String>,
    /// The description that a model may see.
    #[serde(skip)]
    pub description: String,
}

/// Rounded to three decimal places.
#[derive(Clone, Copy, Debug, JsonSchema)]
pub struct Score(pub f32);

impl Score {
    pub fn to_rounded(self) -> f64 {
        (f64::from(self.0) * 1000.0).round() / 1000.0
    }
}

impl Serialize for Score {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.to_rounded())
    }
}

impl From<Match<'_>> for RankedSkill {
    fn from(Match { entry, score, is_suggested, reasons }: Match) -> Self {
        Self {
            name: entry.name.clone(),
            score: Score(score),
            reasons,
            is_suggested,
            path: entry.get_path().map(|path| path.to_string_lossy().into()),
            description: entry.get_served_description().into(),
        }
    }
}

pub fn rank_skills(context: &OpsContext, options: &RankOptions) -> Result<MatchReport, OpsError> {
    let inputs = RankingInputs::load(context, &options.task)?;
    let matches = inputs.as_ranker().rank_skills(&options.prompt, options.limit);
    Ok(MatchReport { matches: matches.into_iter().map(RankedSkill::from).collect() })
}

/// Owns what a [`Ranker`] borrows.
pub(super) struct RankingInputs<'a> {
    catalog: Catalog,
    config: &'a Config,
    ranking_context: RankingContext,
}

impl<'a> RankingInputs<'a> {
    pub fn load(context: &'a OpsContext, task: &TaskOptions) -> Result<Self, OpsError> {
        let config = context.load_config()?;
        let catalog = load_task_catalog(context, &task.files)?;
        for name in config.triggers.keys() {
            if catalog.find_by_name(name).is_err() {
                context.reporter.on_warning(&format_args!(
                    "`skills.toml` has triggers for `{name}`, and no skill here has that name"
                ));
            }
        }
        let preloaded_files = match &task.subagent {
            Some(name) => find_preloaded_files(context, &catalog, name),
            None => Vec::new(),
        };
        let ranking_context = RankingContext {
            subagent: task.subagent.clone(),
            preloaded_files,
            phase: task.phase.clone(),
            languages: RankingContext::detect_languages(&task.files),
        };
        Ok(Self { catalog, config, ranking_context })
    }

    pub fn as_ranker(&self) -> Ranker<'_> {
        Ranker { catalog: &self.catalog, config: self.config, context: &self.ranking_context }
    }
}

/// The catalog as it is once the agent has opened `files`.
pub(super) fn load_task_catalog(
    context: &OpsContext,
    files: &[PathBuf],
) -> Result<Catalog, OpsError> {
    let options = CatalogOptions {
        opened_files: files.iter().map(|file| context.environment.resolve_path(file)).collect(),
        ..context.build_catalog_options(SearchExtent::Loaded)
    };
    Ok(context.load_catalog(context.get_single_agent()?, &options))
}

/// The files of the skills that the definition of `subagent_name` lists.
fn find_preloaded_files(
    context: &OpsContext,
    catalog: &Catalog,
    subagent_name: &str,
) -> Vec<PathBuf> {
    let subagents = subagents::find_subagents(&context.environment);
    let Some(subagent) = subagents.iter().find(|subagent| subagent.name == subagent_name) else {
        return Vec::new();
    };
    let entries = subagent.skills.iter().filter_map(|name| catalog.find_by_name(name).ok());
    entries.filter_map(|entry| entry.get_path()).map(PathBuf::from).collect()
}
