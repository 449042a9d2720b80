//! Plans the fixes of a run as one transaction.

use super::options::ValidateOptions;
use super::validate::{Validation, validate_with_fixes};
use crate::lint::{Applicability, FileRewrite, FixAction, FixResult, credentials};
use crate::ops::{OpsContext, OpsError};
use crate::transaction::Transaction;
use crate::util::text;

#[must_use]
pub struct FixPlan {
    /// The findings before any fix.
    pub validation: Validation,
    /// One for each skill that changes.
    pub fixes: Vec<FixResult>,
}

/// Lints, and computes the fixes of at most `applicability`.
pub fn plan_fixes(
    context: &OpsContext,
    options: &ValidateOptions,
    applicability: Applicability,
) -> Result<FixPlan, OpsError> {
    let mut validation = validate_with_fixes(context, options, Some(applicability))?;
    let fixes = std::mem::take(&mut validation.results.fixes);
    Ok(FixPlan { validation, fixes })
}

impl FixPlan {
    pub fn count_fixed_findings(&self) -> usize {
        self.fixes.iter().map(|fix| fix.fixed_count).sum()
    }

    /// Each rewrite has the content that was linted as its precondition.
    pub fn build_transaction(&self) -> Transaction {
        let mut transaction = Transaction::new("validate --fix");
        for fix in &self.fixes {
            for FileRewrite { path, before, after } in &fix.rewrites {
                transaction.write_file(path, Some(before), after.clone());
            }
            for action in &fix.actions {
                match action {
                    FixAction::Rename { from, to } => transaction.rename_path(from, to),
                    FixAction::MakeExecutable(file) => transaction.set_executable(file, true),
                    FixAction::CreateFile { path, text } => {
                        transaction.write_file(path, None, *text)
                    }
                    FixAction::Symlink { path, target } => {
                        transaction.expect_absent(path);
                        transaction.create_symlink(path, target);
                    }
                    FixAction::Splice(_) | FixAction::Reencode => {}
                }
            }
        }
        transaction
    }
}

/// The two versions of a rewritten file, with their credentials masked for display.
pub struct FileDiff {
    pub before: String,
    pub after: String,
    pub changes_encoding: bool,
    pub has_masked_credentials: bool,
}

pub fn build_file_diff(rewrite: &FileRewrite) -> FileDiff {
    let (before, old_encoding) = text::decode_text(&rewrite.before);
    let (after, new_encoding) = text::decode_text(&rewrite.after);
    let mut before = before.into_owned();
    let mut after = after.into_owned();
    let has_masked_credentials = credentials::mask_versions(&mut before, &mut after);
    FileDiff {
        before,
        after,
        changes_encoding: old_encoding != new_encoding,
        has_masked_credentials,
    }
}
