//! The output of the `profile` commands.

use schemars::JsonSchema;
use serde::Serialize;

/// The output of `profile use` and `profile reset`.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct ProfileReport {
    /// The profiles that are now active, sorted; empty after `profile reset`.
    pub profiles: Vec<String>,
    /// The profiles that were active before.
    pub previous_profiles: Vec<String>,
    /// The skills that the previous profiles had disabled, and the active ones do not.
    pub restored: Vec<String>,
    /// The effect on each agent that loads a skill of any profile.
    pub agents: Vec<AgentProfileReport>,
    /// Whether anything was written.
    pub changed: bool,
    /// Whether this was a dry run.
    pub dry_run: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct AgentProfileReport {
    /// The agent's id.
    pub agent: &'static str,
    #[serde(skip)]
    pub display_name: &'static str,
    /// The skills that the profiles disable, sorted.
    pub disabled: Vec<String>,
    /// The estimated tokens of the skills' entries in the agent's listing, without a profile.
    pub tokens_before: usize,
    /// The same with the active profiles.
    pub tokens_after: usize,
    /// The estimated tokens that the profiles save in every request.
    pub tokens_saved: usize,
    /// The excluded skills that stay enabled.
    pub not_applied: Vec<SkillGroup>,
    /// The included skills that another setting keeps disabled.
    pub still_disabled: Vec<SkillGroup>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct SkillGroup {
    /// The skills' names, sorted.
    pub skills: Vec<String>,
    /// The cause that they have in common.
    pub reason: String,
}

/// The output of `profile list`.
#[derive(Serialize, JsonSchema)]
pub struct ProfileListReport {
    /// The profiles of `skills.toml`, sorted by name.
    pub profiles: Vec<ProfileRow>,
    /// The names of the active profiles, including any that `skills.toml` no longer has.
    pub active: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProfileRow {
    /// The name in `[profiles.NAME]`.
    pub name: String,
    /// Whether it is active in this checkout.
    pub active: bool,
    /// Its `skills` key: names and globs.
    pub patterns: Vec<String>,
    /// The installed skills that match, sorted.
    pub skills: Vec<String>,
}

impl ProfileReport {
    /// False if the profiles apply to no agent, or with `requires_every_agent` not to all.
    pub fn is_applied(&self, requires_every_agent: bool) -> bool {
        self.agents.iter().all(|agent| agent.not_applied.is_empty())
            || !requires_every_agent && self.agents.iter().any(|agent| !agent.disabled.is_empty())
    }
}
