//! A check: one function, and the rules that it reports.

use super::context::LintContext;
use super::document::Document;
use super::rule::Rule;
use super::workspace::WorkspaceContext;

pub struct Check {
    /// `function` is not called if all of these are disabled.
    pub rules: &'static [&'static Rule],
    pub function: CheckFunction,
}

pub enum CheckFunction {
    /// Called once for each skill.
    Skill(fn(&LintContext)),
    /// Called for each text file of each skill, including `SKILL.md`.
    Document(fn(&LintContext, &Document)),
    /// Called once, after all skills are checked.
    Workspace(fn(&WorkspaceContext)),
    /// The linter reports these rules itself, while it reads files or processes other findings.
    BuiltIn,
}
