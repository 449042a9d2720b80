//! How an update treats a skill, by its name.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UpdatePolicy {
    /// Merges local edits with the changes in the source.
    Merge,
    /// Backs up local edits, then overwrites them.
    Overwrite,
    /// Merges, but only if the update names the skill.
    Manual,
}

/// A trailing `*` matches any suffix.
const POLICIES: [(&str, UpdatePolicy); 6] = [
    // The skills of the MoAI-ADK template.
    ("moai", UpdatePolicy::Overwrite),
    ("moai-*", UpdatePolicy::Overwrite),
    // The user's own harness skills, under their current and legacy prefixes.
    ("hns-*", UpdatePolicy::Manual),
    ("harness-*", UpdatePolicy::Manual),
    ("my-harness-*", UpdatePolicy::Manual),
    // The directory in which users group their own skills.
    ("my-skills", UpdatePolicy::Manual),
];

/// Update policies by name pattern, which replace the built-in table. The longest match applies.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Ownership(BTreeMap<String, UpdatePolicy>);

impl Default for Ownership {
    fn default() -> Self {
        Self(POLICIES.map(|(pattern, policy)| (pattern.into(), policy)).into())
    }
}

impl Ownership {
    /// The table in the `skills.toml` at `path`, which is parsed only if it can have one.
    pub fn read(path: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Document {
            ownership: Ownership,
        }
        let (source, _) = text::read_text(path).ok()??;
        source.find("ownership")?;
        toml::from_str(&source).ok().map(|document: Document| document.ownership)
    }

    pub fn get_policy(&self, name: &str) -> UpdatePolicy {
        let prefixes = self.0.iter().filter(|(pattern, _)| {
            pattern.strip_suffix('*').is_some_and(|prefix| name.starts_with(prefix))
        });
        let longest = prefixes.max_by_key(|(pattern, _)| pattern.len()).map(|(_, policy)| policy);
        self.0.get(name).or(longest).copied().unwrap_or(UpdatePolicy::Merge)
    }
}

#[cfg(test)]
mod tests {
    use super::Ownership;
    use super::UpdatePolicy::{Manual, Merge, Overwrite};

    #[test]
    fn policy_matches_whole_prefixes() {
        let names = ["moai", "moai-harness-x", "moaify", "hns-moai-x", "harness-x", "my-skills-x"];
        let expected = [Overwrite, Overwrite, Merge, Manual, Manual, Merge];
        assert_eq!(names.map(|name| Ownership::default().get_policy(name)), expected);
    }
}
