//! What a run of the linter checks.

use std::path::PathBuf;

use crate::agents::InstallScope;
use crate::config::CommandLine;
use crate::lint::LintOptions;
use crate::ops::OpsContext;

/// Relative paths are resolved from the working directory.
#[derive(Clone, Debug, Default)]
pub struct ValidateOptions {
    /// Directories, files or archives. Empty for every skill in the scope.
    pub paths: Vec<PathBuf>,
    /// If this has no targets, the explicitly selected agents are the targets.
    pub lint: LintOptions,
    /// A file of accepted findings, which are omitted from the results. This replaces the config's.
    pub baseline: Option<PathBuf>,
    pub ignores_baseline: bool,
    /// Restricts the results to what this change affects.
    pub changes: Option<ChangeOptions>,
}

/// The change to which a run is restricted.
#[derive(Clone, Debug, Default)]
pub struct ChangeOptions {
    /// The work tree is compared with the merge base of this revision and `HEAD`.
    pub revision: Option<String>,
    pub ignores_untracked: bool,
}

impl ValidateOptions {
    /// The command that checks the same skills with the same rules, without a baseline.
    #[track_caller]
    pub fn build_command(&self, context: &OpsContext) -> CommandLine {
        let mut command = context.build_repeated_command("validate");
        for path in &self.paths {
            command = command.with_operand(&path.to_string_lossy());
        }
        if self.lint.pedantic {
            command = command.with_flag("--pedantic");
        }
        command
            .with_options("--target", &self.lint.targets)
            .with_options("--select", &self.lint.select)
            .with_options("--ignore", &self.lint.ignore)
            .with_options("--template", self.lint.templates.iter().map(|path| path.display()))
    }

    pub(super) fn covers_project(&self, context: &OpsContext) -> bool {
        self.paths.is_empty() && context.scope == InstallScope::Project
    }
}
