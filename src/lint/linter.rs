//! Runs the enabled checks on one skill, and applies suppressions and rule settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::{Check, CheckFunction};
use super::commands;
use super::context::LintContext;
use super::document::{self, Document, MAX_FILE_BYTES, MAX_FINDINGS};
use super::error::LintError;
use super::file_system::{DiskFileSystem, FileSystem};
use super::finding::Finding;
use super::fix_safety;
use super::input::LintInput;
use super::rule::{Category, Rule, RuleScope};
use super::rules::{self, files, safety, targets};
use super::settings::{LintOptions, LintSettings, RuleSetting};
use super::suppress::Suppressions;
use crate::agents::{LoadIssue, TargetId};
use crate::config::{Config, hard_limits};
use crate::util::paths;

pub struct Linter {
    pub(super) settings: LintSettings,
    pub(super) file_system: Arc<dyn FileSystem>,
    pub(super) enabled_checks: Vec<&'static Check>,
}

#[derive(Debug, Default)]
pub struct SkillCheck {
    pub findings: Vec<Finding>,
    /// The most severe load issue for each target.
    pub target_issues: Vec<Option<LoadIssue>>,
}

impl Linter {
    /// A linter that reads the disk.
    pub fn new(config: &Config, options: LintOptions) -> Result<Self, LintError> {
        let override_names = config.overrides.iter().flat_map(|section| section.rules.keys());
        let option_names = options.select.iter().chain(&options.ignore);
        for name in config.rules.keys().chain(override_names).chain(option_names) {
            rules::find_rule(name)?;
        }
        // A hard limit also leaves the selected rules partly unchecked.
        let settings = LintSettings::new(config, options, &safety::CHECK_INCOMPLETE)?;
        let enabled_checks = select_checks(&settings);
        Ok(Self { settings, file_system: Arc::new(DiskFileSystem), enabled_checks })
    }

    #[must_use]
    pub fn with_file_system(self, file_system: Arc<dyn FileSystem>) -> Self {
        Self { file_system, ..self }
    }

    pub fn templates(&self) -> &[PathBuf] {
        &self.settings.templates
    }

    pub fn targets(&self) -> &[TargetId] {
        &self.settings.targets
    }

    pub fn check_skill(&self, input: &LintInput) -> SkillCheck {
        let skill_file = &input.skill.path;
        let file_name = paths::get_file_name(skill_file);
        let context = LintContext::new(&self.settings, &*self.file_system, input, &file_name);
        for check in &self.enabled_checks {
            if let CheckFunction::Skill(run_check) = check.function {
                run_check(&context);
            }
        }
        if !input.skill.is_complete {
            context.report(safety::create_truncated_file_finding(
                skill_file,
                hard_limits::MAX_PARSED_BYTES,
            ));
        }
        let mut suppressions = Suppressions::default();
        self.check_documents(&context, &mut suppressions);

        let mut findings = context.take_findings();
        let target_issues = targets::check_targets(&context, &mut findings);
        if input.location.is_command {
            findings.retain(commands::applies_to_command);
        }
        fix_safety::mark_granting_fixes(&input.skill, &mut findings);
        suppressions.remove_suppressed(skill_file, &mut findings);
        suppressions.report_unused(&mut findings, |rule| self.could_report(rule, skill_file));
        self.apply_rule_settings(&mut findings);
        SkillCheck { findings, target_issues }
    }

    /// Checks each text file, until the skill exceeds [`MAX_FINDINGS`].
    fn check_documents(&self, context: &LintContext, suppressions: &mut Suppressions) {
        let exceeds_limit = |suppressions: &Suppressions| {
            context.location_count() + suppressions.count_comments() > MAX_FINDINGS
        };
        self.check_document(context, &context.skill_document, suppressions);
        for file in context.iter_bundled_text_files().filter(|_| !context.location.is_command) {
            if exceeds_limit(suppressions) {
                break;
            }
            match document::read_text(file) {
                Ok(Some(text)) => {
                    let path = context.get_file_path(&file.path);
                    if file.size > MAX_FILE_BYTES {
                        context
                            .report(safety::create_truncated_file_finding(&path, MAX_FILE_BYTES));
                    }
                    let document = Document::new(path, &file.path, &text, 0);
                    self.check_document(context, &document, suppressions);
                }
                Ok(None) => {}
                Err(error) => files::report_unreadable_file(context, &file.path, error.kind()),
            }
        }
        if exceeds_limit(suppressions) {
            context.report(safety::create_finding_limit_finding(&context.skill.path));
        }
    }

    fn check_document(
        &self,
        context: &LintContext,
        document: &Document,
        suppressions: &mut Suppressions,
    ) {
        for check in &self.enabled_checks {
            if let CheckFunction::Document(run_check) = check.function {
                run_check(context, document);
            }
        }
        if !self.settings.ignores_suppressions {
            suppressions.add_document(document);
        }
    }

    /// Removes the findings of disabled rules, applies configured severities, and masks credentials.
    pub(super) fn apply_rule_settings(&self, findings: &mut Vec<Finding>) {
        findings.retain_mut(|finding| {
            match self.settings.get_rule_setting(finding.rule, &finding.path) {
                RuleSetting::Disabled => return false,
                RuleSetting::Enabled => {}
                RuleSetting::Severity(severity) => finding.severity = severity,
            }
            finding.mask_credentials();
            true
        });
    }

    /// Whether the absence of a finding of `rule` for the skill at `path` means that there is none.
    fn could_report(&self, rule: &Rule, path: &Path) -> bool {
        let applies_to_targets = if self.settings.targets.is_empty() {
            rule.category != Category::Targets
        } else {
            rule.scope == RuleScope::AllTargets
        };
        let runs_later = self.enabled_checks.iter().any(|check| {
            matches!(check.function, CheckFunction::Workspace(_)) && check.rules.contains(&rule)
        });
        applies_to_targets
            && !runs_later
            && self.settings.get_rule_setting(rule, path) != RuleSetting::Disabled
    }
}

fn select_checks(settings: &LintSettings) -> Vec<&'static Check> {
    // The target rules report each load issue that no finding explains. Disabling the rule that
    // explains one must hide the issue, and so that rule's check still has to run.
    let reports_load_issues = rules::iter_rules()
        .any(|rule| rule.category == Category::Targets && settings.is_enabled_anywhere(rule));
    let is_needed = |rule: &&Rule| {
        settings.is_enabled_anywhere(rule) || reports_load_issues && !rule.explains.is_empty()
    };
    rules::iter_checks().filter(|check| check.rules.iter().any(is_needed)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_checked_rules(options: LintOptions) -> Vec<&'static str> {
        let linter = Linter::new(&Config::default(), options).unwrap();
        let checks = linter.enabled_checks.iter();
        let checks = checks.filter(|check| !matches!(check.function, CheckFunction::BuiltIn));
        checks.flat_map(|check| check.rules).map(|rule| rule.name).collect()
    }

    #[test]
    fn checks_are_skipped_when_their_rules_are_not_selected() {
        let options = LintOptions { select: vec!["secret".into()], ..LintOptions::default() };
        // `check-incomplete` is always selected, and shares a check with `unshippable-file`.
        assert_eq!(list_checked_rules(options), ["unshippable-file", "check-incomplete", "secret"]);
    }

    #[test]
    fn checks_are_skipped_when_their_rules_are_ignored_or_pedantic() {
        let options = LintOptions { ignore: vec!["secret".into()], ..LintOptions::default() };
        let names = list_checked_rules(options);
        assert!(names.contains(&"broken-link"));
        assert!(!names.contains(&"secret") && !names.contains(&"unmentioned-file"));
    }
}
