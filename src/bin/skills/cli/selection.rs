//! Selects skills on a terminal, for a command that was given no name.

use skills::ops::candidates::{self, CandidateAction, CandidateError, SkillCandidate};
use skills::ops::{OpsContext, OpsError};
use skills::util::text::format_count;

use super::write::WriteArgs;
use crate::terminal::prompt;
use crate::terminal::select::{self, Choice};

/// `names`, or else the skills that the user selects. Empty if the user cancels.
pub fn resolve_names(
    context: &OpsContext,
    names: &[String],
    write: WriteArgs,
    action: CandidateAction,
) -> anyhow::Result<Vec<String>> {
    if !names.is_empty() {
        return Ok(names.to_vec());
    }
    if write.yes || !prompt::is_interactive() {
        return Err(OpsError::from(CandidateError::NameRequired).into());
    }
    let candidates = candidates::list_candidates(context, action)?;
    let indices = ask_skills(action.get_verb(), &candidates)?;
    Ok(indices.into_iter().map(|index| candidates[index].operand.clone()).collect())
}

/// The indices of the `candidates` that the user selects.
pub fn ask_skills(verb: &str, candidates: &[SkillCandidate]) -> anyhow::Result<Vec<usize>> {
    let build_choice = |candidate: &SkillCandidate| Choice {
        label: candidate.operand.clone(),
        quantity: format_count(candidate.token_count, "token"),
        description: candidate.description.clone(),
        ..Choice::default()
    };
    let choices: Vec<_> = candidates.iter().map(build_choice).collect();
    select::ask_selection(&format!("Skills to {verb}:"), &choices)
}
