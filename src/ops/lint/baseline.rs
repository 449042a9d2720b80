//! Records the current findings as accepted, so that a repository can adopt the linter gradually.

use std::io;
use std::path::{Path, PathBuf};

use super::error::ValidateError;
use super::options::ValidateOptions;
use super::validate::Validation;
use crate::lint::baseline::Baseline;
use crate::ops::{OpsContext, OpsError};
use crate::transaction::Transaction;
use crate::util::text;

const DEFAULT_FILE: &str = "skills-baseline.json";

#[must_use]
pub struct BaselinePlan {
    pub file: PathBuf,
    pub transaction: Transaction,
}

/// Plans to record the findings of `validation`, the result of `options`, in `file`. Entries for
/// paths and rules that `options` does not cover are kept.
pub fn plan_baseline(
    context: &OpsContext,
    options: &ValidateOptions,
    validation: &Validation,
    file: Option<&Path>,
) -> Result<BaselinePlan, OpsError> {
    let environment = &context.environment;
    let root = &validation.root;
    let file = file.map(|file| environment.resolve_path(file));
    let file = file.or_else(|| validation.configured_baseline.clone());
    let file = file.unwrap_or_else(|| root.join(DEFAULT_FILE));
    let original = text::read_text(&file)?.map(|(source, _)| source);
    let mut baseline = Baseline::from_findings(&validation.results.findings, root);
    if let Some(source) = original.as_ref().filter(|source| !source.trim().is_empty()) {
        // Parsing also prevents a mistyped path from overwriting another kind of file.
        let display_path = environment.format_path(&file);
        let previous =
            Baseline::parse(display_path.as_ref(), source).map_err(ValidateError::from)?;
        baseline = baseline.with_unchecked_entries(previous, |path, rule_name| {
            is_covered(context, options, &root.join(path), rule_name)
        });
    }
    let mut transaction = Transaction::new("validate --write-baseline");
    transaction.write_text(
        &file,
        original.as_deref(),
        &baseline.to_json().map_err(io::Error::from)?,
    )?;
    Ok(BaselinePlan { file, transaction })
}

fn is_covered(
    context: &OpsContext,
    options: &ValidateOptions,
    file: &Path,
    rule_name: &str,
) -> bool {
    let contains_rule = |names: &[String]| names.iter().any(|name| name == rule_name);
    let covers_file = options.covers_project(context)
        || options
            .paths
            .iter()
            .any(|path| file.starts_with(context.environment.resolve_path(path)));
    let is_selected = options.lint.select.is_empty() || contains_rule(&options.lint.select);
    covers_file && is_selected && !contains_rule(&options.lint.ignore)
}
