//! Prints a command's error with its hints, and maps it to an exit status.

use skills::config::ConfigError;
use skills::ops::{Diagnostic, ErrorKind, OpsContext, OpsError};
use skills::util::text::escape_invisible_multiline;

use crate::terminal::output;
use crate::terminal::output::style;

pub const ERROR_STATUS: u8 = 2;

/// Prints `error` with its causes, and returns the exit status.
pub fn write_error(error: &anyhow::Error) -> u8 {
    output::write_labeled(
        style::ERROR,
        "error",
        escape_invisible_multiline(format!("{error:#}").trim_end()),
    );
    ERROR_STATUS
}

/// Prints `error` with its causes and hints, and returns the exit status.
pub fn report_error(context: &OpsContext, error: &anyhow::Error) -> u8 {
    let status = write_error(error);
    if let Some(error) = error.downcast_ref::<ConfigError>() {
        error.build_hints(context).into_iter().for_each(output::write_error_hint);
    }
    let Some(error) = error.downcast_ref::<OpsError>() else { return status };
    for hint in error.build_hints(context) {
        output::write_error_hint(hint);
    }
    if error.kind() == ErrorKind::Rejected { 1 } else { ERROR_STATUS }
}
