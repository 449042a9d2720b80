//! Linting: what `validate` checks, its baselines and its fixes.

mod archive;
mod baseline;
mod changes;
mod error;
mod fixes;
mod options;
mod report;
mod rules;
mod statistics;
mod validate;
mod watch;

pub use baseline::{BaselinePlan, plan_baseline};
pub use error::ValidateError;
pub use fixes::{FileDiff, FixPlan, build_file_diff, plan_fixes};
pub use options::{ChangeOptions, ValidateOptions};
pub use report::ValidateReport;
pub use rules::RulesReport;
pub use statistics::{RuleStatistics, compute_statistics};
pub use validate::{Validation, lint_skill, validate_skills};
pub(super) use validate::{read_baseline, resolve_lint_options, select_skills};
pub use watch::LintWatcher;
