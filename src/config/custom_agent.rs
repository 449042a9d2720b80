//! An entry of `[custom-agents]` in `skills.toml`.

use schemars::JsonSchema;
use serde::Deserialize;

/// An agent that is not built in. Only its directories are known.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CustomAgent {
    /// The name in messages. The default is the id.
    pub name: Option<String>,
    /// Relative to the project root. Its last component must be `skills`.
    pub project_directory: String,
    /// `~/…/skills`. Allowed only in the personal `skills.toml`.
    pub user_directory: Option<String>,
}
