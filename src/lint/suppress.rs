//! Finds suppression comments, applies them, and reports the unused ones.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, MAX_FINDINGS};
use super::finding::Finding;
use super::rule::Rule;
use super::rules;
use super::rules::suppressions::{MARKER, UNUSED_SUPPRESSION};
use crate::config::CommandLine;
use crate::skill::markdown::LiteralKind;
use crate::util::text;

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(MARKER));

struct Suppression {
    rule_name: String,
    /// The finding at the comment, without a message, to report if the comment is unused.
    unused_finding: Finding,
    is_used: bool,
}

/// A rule's name and a line number. `None` is the whole file; in `SKILL.md`, the whole skill.
type Scope = (&'static str, Option<usize>);

#[derive(Default)]
pub struct Suppressions {
    comments: Vec<Suppression>,
    /// By file and scope, the indices in `comments` that are still to be marked as used.
    scopes: FxHashMap<PathBuf, FxHashMap<Scope, Vec<usize>>>,
}

impl Suppressions {
    pub fn add_document(&mut self, document: &Document) {
        let source = document.text;
        for marker_offset in FINDER.find_iter(source.as_bytes()) {
            let line = document.get_line(marker_offset);
            let (before, after) = (
                source[line.start..marker_offset].trim_end(),
                &source[marker_offset + MARKER.len()..line.end()],
            );
            let Some(line_prefix) =
                ["<!--", "#", "//"].into_iter().find_map(|opener| before.strip_suffix(opener))
            else {
                continue;
            };
            let (is_for_file, after) =
                after.strip_prefix("-file").map_or((false, after), |after| (true, after));
            let Some((names, _)) = after.strip_prefix('[').and_then(|list| list.split_once(']'))
            else {
                continue;
            };
            let is_markdown =
                marker_offset >= document.body_start && document.relative_path.ends_with(".md");
            let find_literal =
                |offset| is_markdown.then(|| document.outline().find_literal_at(offset)).flatten();
            let is_example = before.ends_with("<!--")
                && find_literal(marker_offset)
                    .is_some_and(|literal| literal.kind != LiteralKind::Comment);
            if is_example {
                continue;
            }
            // On a line of its own it covers the next line, or the whole code block that starts there.
            let next = if line_prefix.trim().is_empty() {
                text::iter_lines(source, line.next..source.len()).find(|next| !next.is_blank())
            } else {
                None
            };
            let block = next.and_then(|next| {
                find_literal(next.start + next.indent_len())
                    .filter(|literal| literal.span.start >= next.start)
            });
            let end = block.map_or(next.unwrap_or(line).end(), |block| block.span.end - 1);
            let unused_finding =
                document.create_finding(&UNUSED_SUPPRESSION, marker_offset..line.end(), "");
            let line_numbers: Vec<_> = if is_for_file {
                vec![None]
            } else {
                (unused_finding.line..=document.line_table().get_line_number(end))
                    .map(Some)
                    .collect()
            };
            let scopes = self.scopes.entry(document.path.clone()).or_default();
            let mut seen = FxHashSet::default();
            for name in names.split(',').map(str::trim).filter(|name| seen.insert(*name)) {
                if self.comments.len() > MAX_FINDINGS {
                    return;
                }
                if let Some(rule) = rules::iter_rules().find(|rule| rule.name == name) {
                    for &number in &line_numbers {
                        scopes.entry((rule.name, number)).or_default().push(self.comments.len());
                    }
                }
                self.comments.push(Suppression {
                    rule_name: name.into(),
                    unused_finding: unused_finding.clone(),
                    is_used: false,
                });
            }
        }
    }

    /// Each comment may become a finding, so they count towards [`MAX_FINDINGS`].
    pub fn count_comments(&self) -> usize {
        self.comments.len()
    }

    pub fn remove_suppressed(&mut self, skill_file: &Path, findings: &mut Vec<Finding>) {
        let mut is_suppressed = |finding: &Finding| {
            let (file, mut is_covered) = (finding.path.as_path(), false);
            for (path, line) in [(file, Some(finding.line)), (file, None), (skill_file, None)] {
                let scopes = self.scopes.get_mut(path);
                if let Some(indices) =
                    scopes.and_then(|scopes| scopes.get_mut(&(finding.rule.name, line)))
                {
                    is_covered = true;
                    for index in indices.drain(..) {
                        self.comments[index].is_used = true;
                    }
                }
            }
            is_covered
        };
        findings.retain_mut(|finding| finding.retain_unsuppressed(&mut is_suppressed));
    }

    /// `was_checked` says whether a rule ran, so that the absence of a finding is meaningful.
    pub fn report_unused(self, findings: &mut Vec<Finding>, was_checked: impl Fn(&Rule) -> bool) {
        for Suppression { rule_name, unused_finding, .. } in
            self.comments.into_iter().filter(|suppression| !suppression.is_used)
        {
            let (message, help) = match rules::find_rule(&rule_name) {
                Ok(known) if !was_checked(known) => continue,
                Ok(_) => (
                    format!("there is no `{rule_name}` finding here to suppress"),
                    "remove the comment".into(),
                ),
                Err(error) => {
                    let command = CommandLine::from_subcommand("rules");
                    (error.to_string(), format!("run {command} to list the rules"))
                }
            };
            findings.push(Finding { message, ..unused_finding }.with_help(help));
        }
    }
}
