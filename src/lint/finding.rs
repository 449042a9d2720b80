//! One violation of a rule, with its location and its fix.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::credentials;
use super::fix::{Applicability, Fix, FixAction};
use super::rule::{Rule, RuleScope};
use super::severity::Severity;
use crate::agents::LoadIssueKind;
use crate::util::text::{LineTable, Span};

/// Bytes of the source line that an excerpt keeps on each side of a finding.
const CONTEXT_BYTES: usize = 240;

/// Lines and columns start at 1, and columns count characters. A finding about a whole file has
/// an empty range at the start of the file.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub path: PathBuf,
    /// The byte range in the file's decoded text.
    pub span: Span,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    /// Exclusive.
    pub end_column: usize,
    pub excerpt: Option<Excerpt>,
    pub message: String,
    /// One clause for each target that fails to load the skill as written because of this.
    pub effects: Vec<String>,
    pub help: String,
    pub fix: Option<Fix>,
    /// The frontmatter key that the finding is about.
    pub(super) key: Option<String>,
    /// The amount by which a limit is exceeded. The largest represents its group.
    pub(super) excess: usize,
    /// Other locations of the same problem in the file. Each is suppressed or baselined separately.
    pub repeats: Vec<Finding>,
    /// The other findings with the same cause, after a run's findings are grouped.
    pub related: Vec<Finding>,
}

/// The first source line of a finding, or the relevant part of a very long line.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    /// A byte range in `text`.
    pub marked: Span,
}

impl Excerpt {
    /// `span` starts in `line`. Both are byte ranges of `source`.
    fn new(source: &str, line: Span, span: &Span) -> Self {
        let extend = |inner: &Span| {
            let start = source.floor_char_boundary(inner.start.saturating_sub(CONTEXT_BYTES));
            let end = source.floor_char_boundary(inner.end + CONTEXT_BYTES);
            start.max(line.start)..end.min(line.end)
        };
        let marked_end = source.floor_char_boundary(span.end.min(span.start + CONTEXT_BYTES));
        let marked = span.start..marked_end.clamp(span.start, line.end);
        let visible = extend(&marked);
        // A credential that crosses an end of the excerpt is recognizable only in a wider range.
        let outer = extend(&visible);
        let mut outer_text = source[outer.clone()].to_owned();
        if outer != visible {
            credentials::mask_text(&mut outer_text);
        }
        Self {
            text: outer_text[visible.start - outer.start..visible.end - outer.start].into(),
            marked: marked.start - visible.start..marked.end - visible.start,
        }
    }
}

/// Merges findings with equal keys into the first of them, as its `repeats`.
pub(super) fn group_repeats<K: Eq + Hash>(
    keyed_findings: impl IntoIterator<Item = (K, Finding)>,
) -> Vec<Finding> {
    let mut groups = Vec::<Finding>::new();
    let mut indices = FxHashMap::<K, usize>::default();
    for (key, finding) in keyed_findings {
        match indices.entry(key) {
            Entry::Occupied(entry) => groups[*entry.get()].repeats.push(finding),
            Entry::Vacant(entry) => {
                entry.insert(groups.len());
                groups.push(finding);
            }
        }
    }
    groups
}

impl Finding {
    /// A finding about a whole file or directory.
    pub(super) fn for_file(rule: &'static Rule, path: &Path, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity,
            path: path.into(),
            span: 0..0,
            line: 1,
            column: 1,
            end_line: 1,
            end_column: 1,
            excerpt: None,
            message: message.into(),
            effects: Vec::new(),
            help: String::new(),
            fix: None,
            key: None,
            excess: 0,
            repeats: Vec::new(),
            related: Vec::new(),
        }
    }

    /// Locates the finding at `span` of `source`, the text of its file.
    pub(super) fn with_span(self, source: &str, line_table: &LineTable, span: Span) -> Self {
        let start = source.floor_char_boundary(span.start);
        let line = line_table.get_line(source, start);
        let start = start.min(line.end());
        let span = start..source.floor_char_boundary(span.end).max(start);
        Self {
            line: line_table.get_line_number(span.start),
            column: line_table.get_column(source, span.start),
            end_line: line_table.get_line_number(span.end),
            end_column: line_table.get_column(source, span.end),
            excerpt: Some(Excerpt::new(source, line.span(), &span)),
            span,
            ..self
        }
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// For a case that is less certain, or more serious, than the rule's default.
    pub(super) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(super) fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub(super) fn with_fix(
        self,
        title: impl Into<String>,
        applicability: Applicability,
        action: FixAction,
    ) -> Self {
        Self { fix: Some(Fix { title: title.into(), applicability, action }), ..self }
    }

    /// Adds a fix that replaces `span` with `replacement`.
    pub(super) fn with_replacement(
        self,
        title: impl Into<String>,
        applicability: Applicability,
        span: Span,
        replacement: impl Into<String>,
    ) -> Self {
        self.with_fix(title, applicability, FixAction::Splice(vec![(span, replacement.into())]))
    }

    /// Removes each location that `is_suppressed`, and returns whether any remains.
    pub(super) fn retain_unsuppressed(
        &mut self,
        mut is_suppressed: impl FnMut(&Self) -> bool,
    ) -> bool {
        let keeps_first = !is_suppressed(self);
        if self.repeats.extract_if(.., |repeat| is_suppressed(repeat)).count() > 0 {
            // The fix would also change the suppressed locations.
            self.fix = None;
        }
        if keeps_first || self.repeats.is_empty() {
            return keeps_first;
        }
        let next = self.repeats.remove(0);
        let repeats = std::mem::take(&mut self.repeats);
        *self = Self { severity: self.severity, repeats, ..next };
        true
    }

    /// Reports are copied into logs, so no finding of any rule may repeat a credential.
    pub(super) fn mask_credentials(&mut self) {
        self.repeats.iter_mut().for_each(Self::mask_credentials);
        self.effects.iter_mut().for_each(credentials::mask_text);
        credentials::mask_text(&mut self.message);
        credentials::mask_text(&mut self.help);
        if let Some(excerpt) = &mut self.excerpt {
            credentials::mask_text(&mut excerpt.text);
        }
        if let Some(fix) = &mut self.fix {
            credentials::mask_text(&mut fix.title);
        }
    }

    /// This finding and the related ones.
    pub fn iter_group(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.related)
    }

    /// Every location of this finding and of the related ones, starting with its own.
    pub fn iter_locations(&self) -> impl Iterator<Item = &Self> {
        self.iter_group().flat_map(|member| std::iter::once(member).chain(&member.repeats))
    }

    /// The findings for a format that annotates files. A note is not repeated in each file.
    pub fn iter_annotations(&self) -> impl Iterator<Item = &Self> {
        self.iter_group().take(if self.severity == Severity::Note { 1 } else { usize::MAX })
    }

    pub fn get_applicability(&self) -> Option<Applicability> {
        self.fix.as_ref().map(|fix| fix.applicability)
    }

    /// Whether the finding is about how an agent parses the file, not its style or location.
    pub fn is_load_issue(&self) -> bool {
        if !self.effects.is_empty() {
            return true;
        }
        !matches!(self.rule.scope, RuleScope::Convention | RuleScope::Always)
            && self.rule.explains.iter().any(|kind| *kind != LoadIssueKind::Placement)
    }

    /// The message and its effects, for formats that have one line for both.
    pub fn format_full_message(&self) -> String {
        let mut message = self.message.clone();
        for effect in &self.effects {
            message.push_str("; ");
            message.push_str(effect);
        }
        message
    }
}
