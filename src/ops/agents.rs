//! `agents`: the known agents, their directories, their verification, and which are detected.

use schemars::JsonSchema;
use serde::Serialize;

use super::OpsContext;
use crate::agents::{AgentSpec, NewerVersion, Verification};
use crate::config::Environment;
use crate::util::paths;

/// The result of `skills agents`.
#[derive(Serialize, JsonSchema)]
pub struct AgentsReport {
    /// The agents that have a model, then the other built-in ones, then those of `skills.toml`.
    pub agents: Vec<AgentRow>,
    #[serde(skip)]
    pub newer_versions: Vec<NewerVersion>,
}

#[derive(Serialize, JsonSchema)]
pub struct AgentRow {
    /// The value of `--agent`.
    pub id: &'static str,
    /// Other values of `--agent` that select it.
    pub aliases: &'static [&'static str],
    /// The name in messages.
    pub name: &'static str,
    /// Where a project skill is installed, relative to the project root.
    pub project_directory: &'static str,
    /// The absolute path where `-g` installs a skill. Null if the agent has no personal skills.
    pub user_directory: Option<String>,
    /// Its known project directories. A model may add others, such as those in its settings.
    pub project_search_path: &'static [&'static str],
    /// The absolute paths of its known personal directories.
    pub user_search_path: Vec<String>,
    /// The evidence for what is reported about it.
    pub verification: Verification,
    /// The release on which it was observed.
    pub verified_version: Option<&'static str>,
    /// Whether it is installed on this machine, or set up in this project.
    pub detected: bool,
    /// The release on `PATH`, if that can be read without running it.
    pub installed_version: Option<String>,
    /// Whether `installed_version` is newer than `verified_version`.
    pub newer_than_verified: bool,
}

/// Describes the selected agents, or every known one without `--agent` and for `all`.
pub fn list_agents(context: &OpsContext) -> AgentsReport {
    let environment = &context.environment;
    let mut report = AgentsReport { agents: Vec::new(), newer_versions: Vec::new() };
    for agent in context.collect_selected_or_known_agents() {
        let newer_version = agent.find_newer_version(environment);
        report.agents.push(build_row(environment, agent, newer_version.is_some()));
        report.newer_versions.extend(newer_version);
    }
    report
}

fn build_row(
    environment: &Environment,
    agent: &'static AgentSpec,
    newer_than_verified: bool,
) -> AgentRow {
    let user_directory =
        agent.user_directory().map(|directory| directory.resolve_path(environment));
    let user_search_path = agent.resolve_user_search_path(environment);
    AgentRow {
        id: agent.id(),
        aliases: agent.aliases(),
        name: agent.display_name(),
        project_directory: agent.project_directory(),
        user_directory: user_directory.map(|path| paths::to_slash_string(&path)),
        project_search_path: agent.get_project_search_path(),
        user_search_path: user_search_path
            .iter()
            .map(|path| paths::to_slash_string(path))
            .collect(),
        verification: agent.verification(),
        verified_version: agent.get_verified_version(),
        detected: agent.is_detected(environment),
        installed_version: agent
            .find_installed_version(environment)
            .map(|version| version.to_string()),
        newer_than_verified,
    }
}
