//! The next step for each reason and finding of an entry.

use crate::agents::{ActivationMode, InstallScope, LoadIssueKind, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, Reason};
use crate::config::CommandLine;
use crate::install::activation::{ActivationKey, ActivationResolver};
use crate::lint::{Applicability, Finding};
use crate::ops::{Hint, OpsContext};

pub struct HintBuilder<'a> {
    pub context: &'a OpsContext,
    pub catalog: &'a Catalog,
    pub entry: &'a CatalogEntry,
    pub context_window: Option<u64>,
}

impl HintBuilder<'_> {
    pub fn build_reason_hint(&self, reason: &Reason) -> Option<Hint> {
        if self.is_uninstalled_duplicate() {
            return None;
        }
        Some(match reason {
            Reason::InvalidLayout { error, .. } => {
                Hint::from_text(error.format_help(&self.entry.directory_name))
            }
            Reason::UnreadDirectory { .. } => {
                let command = self.build_command("import").with_operand(&self.format_directory()?);
                Hint::from_command(command.with_flag("--enable"), "use it")
            }
            // A skill with a directory gets this help from the linter.
            Reason::Misparsed { issue, .. }
                if self.entry.is_standalone_file() && issue.kind == LoadIssueKind::Syntax =>
            {
                Hint::from_text("put that value in double quotes")
            }
            Reason::Shadowed { .. } => Hint::from_text("if both should load, rename one"),
            Reason::AmbiguousName { .. }
            | Reason::NameRace { .. }
            | Reason::UserCopy { .. }
            | Reason::ModelCopy { .. } => Hint::from_text("rename or remove one of the two"),
            // No user setting overrides a managed one.
            Reason::Overridden { is_managed: false, settings_file, .. } => {
                match self.find_enabling_scope() {
                    Some(scope) => {
                        let context = self.context.with_scope(scope);
                        let command = context.build_agent_command("enable", &[self.catalog.agent]);
                        Hint::from_command(command.with_operand(&self.entry.name), "enable it")
                    }
                    None => Hint::from_text(format!("change the setting in {settings_file}")),
                }
            }
            Reason::DisabledDirectory => {
                let command = self.build_command("enable").with_operand(&self.entry.name);
                Hint::from_command(command, "enable it")
            }
            Reason::NotInvocable => {
                Hint::from_text("remove `disable-model-invocation` or `user-invocable`")
            }
            Reason::DescriptionTruncated { .. } if !self.entry.is_over_budget() => {
                Hint::from_text("shorten the description")
            }
            Reason::DescriptionTruncated { .. }
            | Reason::DescriptionDropped
            | Reason::SkillDropped => {
                let command = self
                    .build_command("budget")
                    .with_options("--context-window", self.context_window);
                Hint::from_command(command, "see what uses the budget")
            }
            _ => return None,
        })
    }

    pub fn build_fix_hint(&self, finding: &Finding) -> Option<Hint> {
        let is_safe = finding.fix.as_ref()?.applicability == Applicability::Safe;
        let command = self
            .context
            .build_path_command("validate")
            .with_operand(&self.format_directory()?)
            .with_flag(if is_safe { "--fix" } else { "--unsafe-fixes" });
        Some(Hint::from_command(command, "fix it"))
    }

    /// The narrowest scope in which `enable` overrides the entry's current setting.
    fn find_enabling_scope(&self) -> Option<InstallScope> {
        let key = ActivationKey::from_entry(self.entry);
        [InstallScope::Project, InstallScope::User].into_iter().find(|&scope| {
            let resolver = ActivationResolver::new(&self.context.environment, scope, self.catalog);
            let edit = resolver.build_edit(&key, ActivationMode::On);
            edit.is_ok_and(|edit| resolver.find_overriding_file(&key, &edit).is_none())
        })
    }

    /// Whether the agent already has a skill of this name, so an import would fail or be shadowed.
    fn is_uninstalled_duplicate(&self) -> bool {
        self.entry.scope == LoadScope::Elsewhere
            && self.catalog.entries.iter().any(|other| {
                other.scope != LoadScope::Elsewhere
                    && other.directory_name == self.entry.directory_name
            })
    }

    #[track_caller]
    fn build_command(&self, subcommand: &str) -> CommandLine {
        self.context.build_agent_command(subcommand, &[self.catalog.agent])
    }

    fn format_directory(&self) -> Option<String> {
        Some(self.context.environment.format_path(self.entry.get_directory()?))
    }
}
