//! What each frontmatter key means, and which values it takes.

use crate::agents::claude::fields::{FIELDS, FieldType, MODEL_ALIASES};

#[derive(Clone, Copy)]
pub struct FieldDocs {
    pub key: &'static str,
    pub summary: &'static str,
    field_type: FieldType,
}

impl FieldDocs {
    pub(super) fn iter_all() -> impl Iterator<Item = Self> {
        let fields = FIELDS.into_iter();
        fields.map(|(key, field_type)| Self { key, summary: get_summary(key), field_type })
    }

    pub(super) fn from_key(key: &str) -> Option<Self> {
        Self::iter_all().find(|docs| docs.key == key)
    }

    pub fn get_type_name(&self) -> &'static str {
        match self.field_type {
            FieldType::Text | FieldType::OneOf(_) => "string",
            FieldType::TextOrList => "string or list",
            FieldType::Boolean => "boolean",
            FieldType::Map => "map",
        }
    }

    /// Empty where the value is free text.
    pub fn get_choices(&self) -> &'static [&'static str] {
        match self.field_type {
            FieldType::Boolean => &["true", "false"],
            FieldType::OneOf(choices) => choices,
            _ if self.key == "model" => &MODEL_ALIASES,
            _ => &[],
        }
    }
}

fn get_summary(key: &str) -> &'static str {
    match key {
        "name" => {
            "The skill's identifier: lowercase letters, digits and hyphens, equal to the name of its directory."
        }
        "description" => {
            "What the skill does and when to use it. The model decides from this text whether to load the skill."
        }
        "when_to_use" => {
            "More situations in which to use the skill. Claude Code appends them to the description in its listing."
        }
        "argument-hint" => {
            "The placeholder that the slash menu shows after the name. Quote a value that starts with `[`."
        }
        "arguments" => {
            "The names of the positional arguments, which the body refers to as `$name`."
        }
        "disable-model-invocation" => {
            "If `true`, the skill is not listed for the model, and only the user can invoke it."
        }
        "user-invocable" => {
            "If `false`, the skill is hidden from the slash menu, and only the model can invoke it."
        }
        "allowed-tools" => {
            "The tools that run without a permission prompt while the skill is active. Other tools remain available."
        }
        "disallowed-tools" => "The tools that are denied while the skill is active.",
        "disallowedTools" => "An alternative spelling of `disallowed-tools`.",
        "model" => "The model that runs the skill: an alias or a model ID.",
        "effort" => "The reasoning effort while the skill is active.",
        "context" => {
            "With `fork`, the skill runs in a subagent, without the conversation's history."
        }
        "agent" => "The subagent that runs the skill. It has no effect without `context: fork`.",
        "background" => "Whether a skill with `context: fork` runs in the background.",
        "hooks" => "The hooks that the skill registers when it is invoked, by event.",
        "paths" => "Glob patterns. The skill loads only after the agent opens a matching file.",
        "shell" => "The shell that runs the body's inline commands.",
        "metadata" => "Free-form keys with string values, such as a version or a category.",
        "license" => "The name of the skill's license, or of the bundled file that contains it.",
        "compatibility" => {
            "What the skill requires of its environment, such as programs or network access."
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_field_has_a_summary() {
        for docs in super::FieldDocs::iter_all() {
            assert!(!docs.summary.is_empty(), "`{}` has no summary", docs.key);
        }
    }
}
