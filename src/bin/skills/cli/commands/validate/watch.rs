//! `skills validate --watch`.

use std::path::PathBuf;

use skills::ops::lint::{self, LintWatcher, ValidateOptions, Validation};
use skills::ops::{OpsContext, OpsError};

use super::Args;
use crate::cli::{ExitStatus, error};
use crate::terminal::output;

const CLEAR_SCREEN: &[u8] = b"\x1b[2J\x1b[H";

/// Runs until the process is interrupted, or the watcher fails.
pub fn watch_files(
    args: &Args,
    context: &OpsContext,
    options: &ValidateOptions,
) -> anyhow::Result<ExitStatus> {
    let mut watcher = LintWatcher::default();
    let mut previous_state = None;
    let mut changed_paths = Vec::<PathBuf>::new();
    loop {
        // A new context reads `skills.toml` again.
        let context = context.with_working_directory(&context.environment.cwd)?;
        watcher.update_watches(&context, options).map_err(OpsError::from)?;
        let result = lint::validate_skills(&context, options);
        let state = Some(describe_result(&result));
        // If the output is redirected into the repository, printing it is itself a change.
        let has_saved_markdown = changed_paths
            .iter()
            .any(|path| path.extension().is_some_and(|extension| extension == "md"));
        if state != previous_state || has_saved_markdown {
            if output::is_terminal() && previous_state.is_some() {
                output::write_bytes(CLEAR_SCREEN)?;
            }
            let status = result
                .map_err(anyhow::Error::from)
                .and_then(|validation| super::write_report(args, &context, &validation));
            if let Err(error) = status {
                error::report_error(&context, &error);
            }
            output::write_stderr("Watching for changes. Press Ctrl-C to stop.");
        }
        previous_state = state;
        changed_paths = watcher.wait_for_change().map_err(OpsError::from)?;
    }
}

/// Equal for two runs whose reports are equal.
fn describe_result(result: &Result<Validation, OpsError>) -> Vec<String> {
    let validation = match result {
        Ok(validation) => validation,
        Err(error) => return vec![format!("{error:?}")],
    };
    let mut lines = vec![validation.results.skill_files.len().to_string()];
    for finding in validation.results.findings.iter().flat_map(|group| group.iter_locations()) {
        lines.push(skills::lint::formats::format_concise(finding, &finding.path.to_string_lossy()));
    }
    lines
}
