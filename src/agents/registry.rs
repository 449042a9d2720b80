//! Look-ups in the table of agents, and in the agents that `skills.toml` defines.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use super::agent_spec::AgentSpec;
use super::table::{AGENT_TABLE, CORE_AGENT_COUNT};
use crate::config::CommandLine;
use crate::util::paths;

pub const CLAUDE_CODE: &AgentSpec = &AGENT_TABLE[0];

/// The agent that applies without `--agent`.
pub const DEFAULT_AGENT: &AgentSpec = CLAUDE_CODE;

/// Every built-in agent, in table order. [`iter_agents`] adds those of `skills.toml`.
pub const AGENTS: [&AgentSpec; AGENT_TABLE.len()] = {
    let mut agents = [DEFAULT_AGENT; AGENT_TABLE.len()];
    let mut index = 0;
    while index < agents.len() {
        agents[index] = &AGENT_TABLE[index];
        index += 1;
    }
    agents
};

/// Set once, because ids in lockfiles and manifests must resolve equally throughout a process.
pub(super) static CUSTOM_AGENTS: OnceLock<Vec<AgentSpec>> = OnceLock::new();

/// For a directory name such as `.claude`, the agents that read the skills in it, in table order.
static DIRECTORY_READERS: LazyLock<BTreeMap<&str, Vec<&AgentSpec>>> = LazyLock::new(|| {
    let mut readers = BTreeMap::<_, Vec<_>>::new();
    for agent in AGENTS {
        for name in agent.directories().iter_parent_names() {
            readers.entry(name).or_default().push(agent);
        }
    }
    readers
});

/// The built-in agents, then those that `skills.toml` defines.
pub fn iter_agents() -> impl Iterator<Item = &'static AgentSpec> {
    AGENT_TABLE.iter().chain(CUSTOM_AGENTS.get().into_iter().flatten())
}

/// The agents that `--agent all` selects even if they are not in use.
pub fn get_core_agents() -> &'static [&'static AgentSpec] {
    &AGENTS[..CORE_AGENT_COUNT]
}

/// The agent with the id or alias `id`.
pub fn find_agent(id: &str) -> Option<&'static AgentSpec> {
    iter_agents().find(|agent| agent.id() == id || agent.aliases().contains(&id))
}

/// Whether some agent reads `<name>/skills`, as for `.claude`.
pub fn is_agent_directory_name(name: &str) -> bool {
    name.starts_with('.') && DIRECTORY_READERS.contains_key(name)
}

/// Whether `path` ends with the project install directory of some agent.
pub fn is_install_directory(path: &Path) -> bool {
    iter_agents().any(|agent| path.ends_with(agent.project_directory()))
}

/// The hidden project directories of `agent` that no core agent reads, such as `.roo/skills`.
/// A visible one, such as `data/skills`, is also an ordinary name, so it identifies no agent.
pub fn iter_own_directories(agent: &AgentSpec) -> impl Iterator<Item = &'static str> {
    let is_read_by_core_agent = |directory| {
        get_core_agents().iter().any(|core| core.get_project_search_path().contains(&directory))
    };
    let directories = agent.get_project_search_path().iter().copied();
    directories
        .filter(move |&directory| directory.starts_with('.') && !is_read_by_core_agent(directory))
}

/// The agent whose layout rules apply to `skills_directory` when no agent is selected.
///
/// For a directory that only other agents than the default read, it is the one that scans deepest,
/// among the core agents if any of them reads it.
pub fn find_directory_reader(skills_directory: &Path) -> &'static AgentSpec {
    let parent_name = paths::get_file_name(paths::get_parent(skills_directory));
    let readers = DIRECTORY_READERS.get(&*parent_name).map_or(&[][..], Vec::as_slice);
    if readers.contains(&DEFAULT_AGENT) {
        return DEFAULT_AGENT;
    }
    let get_rank = |agent: &&AgentSpec| {
        (get_core_agents().contains(agent), agent.scan_options().map(|options| options.max_depth))
    };
    readers.iter().copied().max_by_key(get_rank).unwrap_or(DEFAULT_AGENT)
}

/// Adds `--agent` to `command`, unless `agents` is empty or contains only the default agent.
pub fn add_agent_option(command: CommandLine, agents: &[&AgentSpec]) -> CommandLine {
    if agents.iter().all(|agent| *agent == DEFAULT_AGENT) {
        return command;
    }
    let ids: Vec<_> = agents.iter().map(|agent| agent.id()).collect();
    command.with_option("--agent", &ids.join(","))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agent_ids_and_aliases_are_unique() {
        let mut ids = BTreeSet::from(["all", "detected"]);
        for agent in AGENTS {
            for id in agent.aliases().iter().copied().chain([agent.id()]) {
                assert!(ids.insert(id), "{id}");
            }
        }
    }

    /// A lockfile is beside its directory, so two directories with one parent would share it.
    #[test]
    fn install_directories_are_named_skills() {
        for agent in AGENTS {
            assert!(agent.project_directory().ends_with("/skills"), "{agent:?}");
        }
    }

    #[test]
    fn search_path_contains_install_directory() {
        for agent in AGENTS {
            let search_path = agent.directories().get_project_search_path();
            assert!(search_path.contains(&agent.project_directory()), "{agent:?}");
        }
    }

    #[test]
    fn agent_directory_names_cover_project_and_user_directories() {
        for name in [".claude", ".agents", ".codex", ".github", ".copilot", ".cursor"] {
            assert!(is_agent_directory_name(name), "{name}");
        }
        for name in [".config", "opencode", "data", "agent", ".git", ""] {
            assert!(!is_agent_directory_name(name), "{name}");
        }
    }

    #[test]
    fn directory_reader_prefers_default_agent_then_deepest_scan() {
        for (directory, expected) in [
            ("/project/.claude/skills", "claude-code"),
            ("/project/skills", "claude-code"),
            ("/project/.gemini/skills", "gemini"),
            ("/project/.agents/skills", "opencode"),
            ("/project/.cursor/skills", "cursor"),
        ] {
            assert_eq!(find_directory_reader(Path::new(directory)).id(), expected, "{directory}");
        }
    }
}
