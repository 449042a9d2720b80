//! The config and the command-line options, resolved for one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::error::LintError;
use super::rule::Rule;
use super::severity::Severity;
use crate::agents::{TargetId, resolve_config_targets};
use crate::config::{Config, Level, Limits, ToolsStyle};
use crate::util::paths;

/// What the command line adds to the config.
#[derive(Clone, Debug, Default)]
pub struct LintOptions {
    /// If not empty, these replace the config's targets.
    pub targets: Vec<TargetId>,
    pub templates: Vec<PathBuf>,
    /// If not empty, only these rules are enabled.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub pedantic: bool,
    pub allow_oversize: bool,
    pub ignores_suppressions: bool,
}

/// The state of a rule at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSetting {
    Disabled,
    /// Each finding keeps the severity that its check gave it.
    Enabled,
    Severity(Severity),
}

struct PathOverride {
    patterns: Gitignore,
    levels: BTreeMap<String, Level>,
}

pub struct LintSettings {
    limits: Limits,
    oversize_names: BTreeSet<String>,
    /// Sorted, without duplicates.
    pub targets: Vec<TargetId>,
    pub templates: Vec<PathBuf>,
    pub tools_style: Option<ToolsStyle>,
    pub ignores_suppressions: bool,
    select: Vec<String>,
    ignore: Vec<String>,
    pedantic: bool,
    /// The rule that `select` does not disable.
    always_selected: &'static Rule,
    root: PathBuf,
    levels: BTreeMap<String, Level>,
    overrides: Vec<PathOverride>,
    excluded: Gitignore,
}

impl LintSettings {
    pub fn new(
        config: &Config,
        options: LintOptions,
        always_selected: &'static Rule,
    ) -> Result<Self, LintError> {
        let mut overrides = Vec::new();
        for section in &config.overrides {
            let patterns = compile_patterns(&section.paths)?;
            overrides.push(PathOverride { patterns, levels: section.rules.clone() });
        }
        let configured_targets = resolve_config_targets(config)?;
        let mut targets =
            if options.targets.is_empty() { configured_targets } else { options.targets };
        targets.sort();
        targets.dedup();
        let templates = config
            .templates
            .iter()
            .map(|directory| paths::normalize_path(&config.root.join(directory)));
        let limits = if options.allow_oversize {
            config.limits.without_size_limits()
        } else {
            config.limits
        };
        Ok(Self {
            limits,
            oversize_names: config.oversize_names.clone(),
            targets,
            templates: templates.chain(options.templates).collect(),
            tools_style: config.allowed_tools_style,
            ignores_suppressions: options.ignores_suppressions,
            select: options.select,
            ignore: options.ignore,
            pedantic: options.pedantic || config.pedantic,
            always_selected,
            root: config.root.clone(),
            levels: config.rules.clone(),
            overrides,
            excluded: compile_patterns(&config.exclude)?,
        })
    }

    pub fn get_limits(&self, directory_name: &str) -> Limits {
        let is_allowed = self.oversize_names.contains(directory_name);
        if is_allowed { self.limits.without_size_limits() } else { self.limits }
    }

    pub fn get_rule_setting(&self, rule: &Rule, path: &Path) -> RuleSetting {
        let override_level = self.overrides.iter().rev().find_map(|section| {
            let level = section.levels.get(rule.name)?;
            self.matches_path(&section.patterns, path).then_some(level)
        });
        self.resolve_level(rule, override_level.or(self.levels.get(rule.name)))
    }

    /// Whether `rule` is enabled for at least one path.
    pub fn is_enabled_anywhere(&self, rule: &Rule) -> bool {
        let override_levels =
            self.overrides.iter().filter_map(|section| section.levels.get(rule.name));
        let mut levels = override_levels.map(Some).chain([self.levels.get(rule.name)]);
        levels.any(|level| self.resolve_level(rule, level) != RuleSetting::Disabled)
    }

    /// Combines the configured `level` of `rule` with the command-line options.
    fn resolve_level(&self, rule: &Rule, level: Option<&Level>) -> RuleSetting {
        let is_selected = self.select.iter().any(|name| name == rule.name);
        let is_deselected = !self.select.is_empty() && !is_selected && rule != self.always_selected;
        if is_deselected || self.ignore.iter().any(|name| name == rule.name) {
            return RuleSetting::Disabled;
        }
        match level.copied().map(Severity::from_level) {
            Some(Some(severity)) => RuleSetting::Severity(severity),
            _ if is_selected => RuleSetting::Enabled,
            None if self.pedantic || !rule.is_pedantic() => RuleSetting::Enabled,
            _ => RuleSetting::Disabled,
        }
    }

    pub fn is_excluded(&self, path: &Path) -> bool {
        self.matches_path(&self.excluded, path)
    }

    fn matches_path(&self, patterns: &Gitignore, path: &Path) -> bool {
        !patterns.is_empty()
            && path.strip_prefix(&self.root).is_ok_and(|relative_path| {
                relative_path.is_relative()
                    && patterns.matched_path_or_any_parents(relative_path, false).is_ignore()
            })
    }
}

fn compile_patterns(patterns: &[String]) -> Result<Gitignore, ignore::Error> {
    if patterns.is_empty() {
        return Ok(Gitignore::empty());
    }
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        builder.add_line(None, pattern.trim_start_matches("./"))?;
    }
    builder.build()
}
