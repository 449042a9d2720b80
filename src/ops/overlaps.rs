//! `match --overlaps`: the pairs of skills whose descriptions compete.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::rank::{Score, load_task_catalog};
use super::{OpsContext, OpsError, empty_check};
use crate::agents::LoadScope;
use crate::catalog::CatalogEntry;
use crate::ranking::overlaps;

pub struct OverlapsOptions {
    /// `None` for every pair.
    pub limit: Option<usize>,
    /// The open files, which add nested skills to the comparison.
    pub files: Vec<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct OverlapsReport {
    /// The most similar pair first.
    pub overlaps: Vec<OverlappingPair>,
    /// Set if there was no skill to compare.
    #[serde(skip)]
    pub failure: Option<OpsError>,
}

#[derive(Serialize, JsonSchema)]
pub struct OverlappingPair {
    /// The names of the two skills.
    pub skills: [String; 2],
    /// The cosine similarity of their descriptions, from 0 to 1.
    pub similarity: Score,
    /// The words in both descriptions, the most significant first.
    #[serde(rename = "shared")]
    pub shared_words: Vec<String>,
}

pub fn find_overlaps(
    context: &OpsContext,
    options: &OverlapsOptions,
) -> Result<OverlapsReport, OpsError> {
    context.load_config()?;
    let catalog = load_task_catalog(context, &options.files)?;
    if !catalog.entries.iter().any(is_checked) {
        let command =
            context.build_agent_command("match", &[catalog.agent]).with_flag("--overlaps");
        let message = "nothing was compared: the model can invoke none of your skills from here";
        let failure = empty_check::explain_catalog(context, &catalog, message, command, is_checked);
        return Ok(OverlapsReport { overlaps: Vec::new(), failure: Some(failure) });
    }
    let overlaps = overlaps::find_overlaps(&catalog)
        .into_iter()
        .take(options.limit.unwrap_or(usize::MAX))
        .map(|overlap| OverlappingPair {
            skills: overlap.skills.map(|entry| entry.name.clone()),
            similarity: Score(overlap.similarity),
            shared_words: overlap.shared_words,
        });
    Ok(OverlapsReport { overlaps: overlaps.collect(), failure: None })
}

fn is_checked(entry: &CatalogEntry) -> bool {
    entry.scope != LoadScope::Bundled && overlaps::is_compared(entry)
}
