//! `hook`: the skills to suggest to the model for one prompt.

use std::path::PathBuf;

use super::rank::load_task_catalog;
use super::{OpsContext, OpsError};
use crate::config::Config;
use crate::ranking::{Ranker, RankingContext};

pub struct HookOptions {
    pub prompt: String,
    /// The agent's working directory. It is ignored if it does not exist.
    pub working_directory: Option<PathBuf>,
}

pub struct HookReport {
    /// The confident matches, best first.
    pub skill_names: Vec<String>,
}

/// An invalid `skills.toml` is a warning here, since the other skills can still be suggested.
pub fn suggest_skills(context: &OpsContext, options: &HookOptions) -> Result<HookReport, OpsError> {
    let directory = options.working_directory.as_deref();
    let event_context = directory.and_then(|path| context.with_working_directory(path).ok());
    let context = event_context.as_ref().unwrap_or(context);
    let default_config = Config::default();
    let config = context.load_config().unwrap_or_else(|error| {
        context.reporter.on_warning(&format_args!("{error}, so its triggers are not used"));
        &default_config
    });
    let catalog = load_task_catalog(context, &[])?;
    let ranker = Ranker { catalog: &catalog, config, context: &RankingContext::default() };
    let matches = ranker.suggest_skills(&options.prompt);
    let skill_names = matches.iter().map(|suggestion| suggestion.entry.name.clone()).collect();
    Ok(HookReport { skill_names })
}
