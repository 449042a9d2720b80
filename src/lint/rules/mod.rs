//! The rules, in one file for each [`Category`].
//!
//! To add a rule, write its record and its check in its category's file, and list them in that
//! file's `CHECKS`.

mod body;
pub(super) mod files;
mod hooks;
mod identity;
mod inline_commands;
mod keys;
mod links;
mod manifests;
pub(super) mod markdown;
mod marketplaces;
mod ownership;
pub(super) mod placement;
mod plugins;
mod portability;
mod project;
mod references;
pub(super) mod safety;
mod scripts;
mod style;
pub(super) mod suppressions;
mod syntax;
pub(super) mod targets;
mod tools;
mod truncation;
mod values;

use std::sync::LazyLock;

use strum::VariantArray;

use super::check::Check;
use super::error::LintError;
use super::rule::{Category, Rule};
use crate::util::text;

static RULES: LazyLock<Vec<&'static Rule>> = LazyLock::new(|| {
    let mut rules = Vec::new();
    for &category in Category::VARIANTS {
        // A rule can have several checks, and a check can report another category's rule.
        for &rule in get_checks(category).iter().flat_map(|check| check.rules) {
            if rule.category == category && !rules.contains(&rule) {
                rules.push(rule);
            }
        }
    }
    rules
});

fn get_checks(category: Category) -> &'static [Check] {
    match category {
        Category::Syntax => syntax::CHECKS,
        Category::Truncation => truncation::CHECKS,
        Category::Identity => identity::CHECKS,
        Category::Keys => keys::CHECKS,
        Category::Values => values::CHECKS,
        Category::Hooks => hooks::CHECKS,
        Category::Tools => tools::CHECKS,
        Category::Placement => placement::CHECKS,
        Category::Files => files::CHECKS,
        Category::Links => links::CHECKS,
        Category::Scripts => scripts::CHECKS,
        Category::Portability => portability::CHECKS,
        Category::References => references::CHECKS,
        Category::Markdown => markdown::CHECKS,
        Category::Body => body::CHECKS,
        Category::InlineCommands => inline_commands::CHECKS,
        Category::Safety => safety::CHECKS,
        Category::Ownership => ownership::CHECKS,
        Category::Project => project::CHECKS,
        Category::Manifests => manifests::CHECKS,
        Category::Marketplaces => marketplaces::CHECKS,
        Category::Plugins => plugins::CHECKS,
        Category::Targets => targets::CHECKS,
        Category::Suppressions => suppressions::CHECKS,
        Category::Style => style::CHECKS,
    }
}

pub(super) fn iter_checks() -> impl Iterator<Item = &'static Check> {
    Category::VARIANTS.iter().flat_map(|&category| get_checks(category))
}

/// Every rule, ordered by category.
pub fn iter_rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().copied()
}

pub fn find_rule(name: &str) -> Result<&'static Rule, LintError> {
    iter_rules().find(|rule| rule.name == name).ok_or_else(|| {
        let iter_names = || iter_rules().map(|rule| rule.name);
        let suggestion = text::find_closest(name, iter_names())
            .or_else(|| iter_names().find(|known| !name.is_empty() && known.contains(name)));
        LintError::UnknownRule { name: name.into(), suggestion }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registry_has_every_checked_rule_under_a_unique_name() {
        for &rule in iter_checks().flat_map(|check| check.rules) {
            assert!(std::ptr::eq(find_rule(rule.name).unwrap(), rule), "{}", rule.name);
        }
    }
}
