//! Limits on the size of a skill.

use schemars::JsonSchema;
use serde::Deserialize;

/// Size limits, all inclusive: errors in `validate`, rejections in `import` and `export`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    /// Bytes in `SKILL.md`.
    pub skill_md_bytes: u64,
    /// Bytes in any one file.
    pub file_bytes: u64,
    /// Files in one skill.
    pub files: usize,
    /// Bytes in one skill.
    pub skill_bytes: u64,
    /// Lines in `SKILL.md`. More is only a warning.
    pub lines: usize,
    /// Estimated tokens in the body of `SKILL.md`. More is only a note.
    pub tokens: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            skill_md_bytes: 65_536,
            file_bytes: 2 << 20,
            files: 200,
            skill_bytes: 10 << 20,
            lines: 500,
            tokens: 5_000,
        }
    }
}

impl Limits {
    /// These limits without the four size limits. The [`hard_limits`] still apply.
    pub fn without_size_limits(self) -> Self {
        let unlimited = u64::MAX;
        Self {
            skill_md_bytes: unlimited,
            file_bytes: unlimited,
            files: usize::MAX,
            skill_bytes: unlimited,
            ..self
        }
    }
}

/// Limits that are far above any real skill, and not configurable.
pub mod hard_limits {
    /// Bytes of one text file that are parsed. The rest is only counted.
    pub const MAX_PARSED_BYTES: u64 = 4 << 20;
    /// Bytes of frontmatter.
    pub const MAX_FRONTMATTER_BYTES: usize = 256 << 10;
    /// Levels of YAML nesting, for block and for flow collections.
    pub const MAX_YAML_DEPTH: usize = 64;
    /// Values that YAML aliases may add, a value of 64 bytes counting as two.
    pub const MAX_YAML_ALIAS_COST: usize = 20_000;
    /// Files and directories in one skill.
    pub const MAX_SKILL_ENTRIES: usize = 20_000;
    /// Levels of directories below a skill or a skills directory.
    pub const MAX_PATH_DEPTH: usize = 32;
}
