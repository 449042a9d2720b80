//! Resolves the values of `--agent`.

use super::agent_spec::AgentSpec;
use super::registry::{AGENTS, find_agent, get_core_agents, iter_agents, iter_own_directories};
use crate::config::{Environment, InstallScope, get_lockfile_path};

/// Selects the core agents, and the others that are in use.
pub const ALL_AGENTS: &str = "all";
/// Selects the agents that are installed here.
pub const DETECTED_AGENTS: &str = "detected";

const MIN_SUGGESTION_SIMILARITY: f64 = 0.8;

#[derive(Debug, thiserror::Error)]
pub enum AgentSelectionError {
    #[error("unknown agent `{id}`; {}", format_suggestion(*suggestion))]
    UnknownId { id: String, suggestion: Option<&'static str> },
    #[error("`--agent detected` selects nothing, because no agent was detected here")]
    NoneDetected,
    #[error("{0} has no directory for personal skills, so `-g` does not apply to it")]
    NoUserDirectory(&'static str),
}

fn format_suggestion(suggestion: Option<&str>) -> String {
    match suggestion {
        Some(id) => format!("did you mean `{id}`?"),
        None => "the `agents` command lists the known ids".into(),
    }
}

/// The agents that `ids` name, in that order and without duplicates.
pub fn select_agents(
    environment: &Environment,
    scope: InstallScope,
    ids: &[String],
) -> Result<Vec<&'static AgentSpec>, AgentSelectionError> {
    let supports_scope =
        |agent: &&AgentSpec| scope == InstallScope::Project || agent.user_directory().is_some();
    let mut selected = Vec::new();
    for id in ids {
        let agents = match (id.as_str(), find_agent(id)) {
            (_, Some(agent)) if supports_scope(&agent) => vec![agent],
            (_, Some(agent)) => {
                return Err(AgentSelectionError::NoUserDirectory(agent.display_name()));
            }
            (ALL_AGENTS, _) => collect_agents_in_use(environment),
            (DETECTED_AGENTS, _) => {
                iter_agents().filter(|agent| agent.is_detected(environment)).collect()
            }
            _ => {
                return Err(AgentSelectionError::UnknownId {
                    id: id.clone(),
                    suggestion: suggest_id(id),
                });
            }
        };
        for agent in agents.into_iter().filter(supports_scope) {
            if !selected.contains(&agent) {
                selected.push(agent);
            }
        }
    }
    if selected.is_empty() && !ids.is_empty() {
        return Err(AgentSelectionError::NoneDetected);
    }
    Ok(selected)
}

/// The core agents, and each other that is detected, has its own directory or lockfile in the
/// project, or is defined in `skills.toml`.
pub fn collect_agents_in_use(environment: &Environment) -> Vec<&'static AgentSpec> {
    let root = environment.find_project_root();
    let has_own_lockfile = |agent: &AgentSpec| {
        let directory = agent.project_directory();
        get_core_agents().iter().all(|core| core.project_directory() != directory)
            && get_lockfile_path(&root.join(directory)).exists()
    };
    let is_in_use = |agent: &&'static AgentSpec| {
        get_core_agents().contains(agent)
            || !AGENTS.contains(agent)
            || agent.is_detected(environment)
            || iter_own_directories(agent).any(|directory| root.join(directory).is_dir())
            || has_own_lockfile(agent)
    };
    iter_agents().filter(is_in_use).collect()
}

fn suggest_id(input: &str) -> Option<&'static str> {
    let ids = iter_agents().flat_map(|agent| agent.aliases().iter().copied().chain([agent.id()]));
    let ids: Vec<_> = ids.chain([ALL_AGENTS, DETECTED_AGENTS]).collect();
    let prefix = format!("{}-", input.to_lowercase());
    let completion = ids.iter().copied().find(|id| id.starts_with(&prefix));
    let get_similarity = |id: &str| strsim::jaro(&input.to_lowercase(), id);
    let closest = ids
        .into_iter()
        .max_by(|left, right| get_similarity(left).total_cmp(&get_similarity(right)));
    completion.or(closest.filter(|id| get_similarity(id) > MIN_SUGGESTION_SIMILARITY))
}
