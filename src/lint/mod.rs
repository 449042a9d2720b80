//! The linter: rules, their findings and fixes, and the output formats.
//!
//! Rules see the file system only through a [`FileSystem`], so an editor can lint unsaved buffers.

pub mod baseline;
mod check;
mod context;
pub mod credentials;
mod document;
mod error;
mod example;
mod file_index;
mod file_system;
mod finding;
mod fix;
mod fix_safety;
mod fixer;
pub mod formats;
mod generated;
mod grouping;
mod headings;
mod index;
mod input;
mod linter;
mod mention;
mod nesting;
mod repository;
mod results;
mod review;
mod rule;
pub mod rules;
mod samples;
mod select;
mod settings;
mod severity;
mod suggester;
mod suppress;
mod suppression_edit;
mod workspace;

pub use error::LintError;
pub use example::{Example, Sample};
pub use file_system::{DiskFileSystem, EntryKind, FileSystem, OverlayFileSystem};
pub use finding::Finding;
pub use fix::{Applicability, Fix, FixAction};
pub use fixer::{FileRewrite, FixResult};
pub use headings::Headings;
pub use index::LintIndex;
pub use input::{InputLocation, LintInput};
pub use linter::{Linter, SkillCheck};
pub use mention::{PLUGIN_ROOT, SKILL_DIRECTORY_PREFIX};
pub use results::{LintResults, SkillIndex, TargetResults};
pub use review::{ReviewError, ReviewLinter};
pub use rule::{Category, Rule, RuleTier};
pub use select::{LintSelection, SelectionError};
pub use settings::LintOptions;
pub use severity::Severity;
pub use suppression_edit::SuppressionEditor;
