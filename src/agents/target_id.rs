//! The values of `--target`: every agent that has a model, and the targets that are not agents.

use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use strum::VariantArray;

use super::agent_spec::AgentSpec;
use super::registry::{AGENTS, CLAUDE_CODE, find_agent};
use super::target::Target;
use super::targets::claude_ai::ClaudeAi;
use super::targets::mosael::Mosael;
use super::targets::spec::Spec;
use crate::config::Config;

/// The index of a row in the agent table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentIndex(usize);

/// A known target. Targets sort in the order of a report's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetId {
    ClaudeCode,
    ClaudeAi,
    Spec,
    /// Any agent other than Claude Code.
    OtherAgent(AgentIndex),
    Mosael,
}

impl TargetId {
    /// `None` only for a directory-only agent.
    pub fn from_agent(agent: &AgentSpec) -> Option<Self> {
        agent.id().parse().ok()
    }

    pub fn as_str(self) -> &'static str {
        get_target(self).id()
    }
}

pub fn get_target(target: TargetId) -> &'static dyn Target {
    match target {
        TargetId::ClaudeCode => CLAUDE_CODE,
        TargetId::ClaudeAi => &ClaudeAi,
        TargetId::Spec => &Spec,
        TargetId::OtherAgent(AgentIndex(index)) => AGENTS[index],
        TargetId::Mosael => &Mosael,
    }
}

/// A value in the `targets` of `skills.toml` that names no target.
#[derive(Debug, thiserror::Error)]
#[error("unknown target `{id}` in skills.toml, expected one of: {}", collect_target_ids().join(", "))]
pub struct UnknownTargetError {
    pub id: String,
}

/// Validates the `targets` of `config`.
pub fn resolve_config_targets(config: &Config) -> Result<Vec<TargetId>, UnknownTargetError> {
    let parse_id = |id: &String| id.parse().map_err(|_| UnknownTargetError { id: id.clone() });
    config.target_ids.iter().map(parse_id).collect()
}

/// The JSON Schema of `skills.toml`, with the valid `targets` enumerated.
pub fn build_config_schema() -> serde_json::Value {
    let mut schema = schemars::schema_for!(Config).to_value();
    schema["properties"]["targets"]["items"]["enum"] = collect_target_ids().into();
    schema
}

fn collect_target_ids() -> Vec<&'static str> {
    TargetId::VARIANTS.iter().map(|target| target.as_str()).collect()
}

const MODEL_COUNT: usize = {
    let (mut count, mut index) = (0, 0);
    while index < AGENTS.len() {
        count += !AGENTS[index].is_directory_only() as usize;
        index += 1;
    }
    count
};

impl VariantArray for TargetId {
    const VARIANTS: &'static [Self] = &{
        let mut ids = [Self::Mosael; MODEL_COUNT + 3];
        (ids[0], ids[1], ids[2]) = (Self::ClaudeCode, Self::ClaudeAi, Self::Spec);
        // Row 0 is Claude Code.
        let (mut index, mut length) = (1, 3);
        while index < AGENTS.len() {
            if !AGENTS[index].is_directory_only() {
                ids[length] = Self::OtherAgent(AgentIndex(index));
                length += 1;
            }
            index += 1;
        }
        ids
    };
}

/// Lets the command line parse a target like any enum. Targets have no help text.
impl strum::EnumMessage for TargetId {
    fn get_message(&self) -> Option<&'static str> {
        None
    }

    fn get_detailed_message(&self) -> Option<&'static str> {
        None
    }

    fn get_documentation(&self) -> Option<&'static str> {
        None
    }

    fn get_serializations(&self) -> &'static [&'static str] {
        &[]
    }
}

impl FromStr for TargetId {
    type Err = strum::ParseError;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        let id = find_agent(id).map_or(id, |agent| agent.id());
        let target = Self::VARIANTS.iter().find(|target| target.as_str() == id);
        target.copied().ok_or(strum::ParseError::VariantNotFound)
    }
}

impl From<TargetId> for &'static str {
    fn from(target: TargetId) -> Self {
        target.as_str()
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for TargetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl JsonSchema for TargetId {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "TargetId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "An agent or an upload format.",
            "type": "string",
            "enum": collect_target_ids(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_sorted() {
        assert!(TargetId::VARIANTS.is_sorted());
    }

    #[test]
    fn targets_contain_every_modelled_agent_once() {
        for agent in AGENTS {
            let expected = (!agent.is_directory_only()).then_some(agent.id());
            assert_eq!(TargetId::from_agent(agent).map(TargetId::as_str), expected);
        }
        for &target in TargetId::VARIANTS {
            assert_eq!(target.as_str().parse(), Ok(target));
        }
    }

    #[test]
    fn config_targets_reject_unknown_id() {
        let config = Config { target_ids: vec!["spec".into(), "tea".into()], ..Config::default() };
        assert_eq!(resolve_config_targets(&config).unwrap_err().id, "tea");
    }
}
