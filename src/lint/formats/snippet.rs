//! A finding as rustc would show it.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level as Label, Origin, Renderer, Snippet};

use crate::lint::{Applicability, Finding, Severity};
use crate::util::text;
use crate::util::text::escape_invisible;

/// Columns before the text of a `= help: ` line.
const FOOTER_INDENT: usize = 13;

/// The related findings whose locations are listed.
const MAX_RELATED_LOCATIONS: usize = 3;

pub fn render_snippet(
    finding: &Finding,
    format_path: impl Fn(&Path) -> String,
    width: usize,
    has_color: bool,
) -> String {
    let label = match finding.severity {
        Severity::Error => Label::ERROR,
        Severity::Warning => Label::WARNING,
        Severity::Note => Label::NOTE,
    };
    let wrap_footer = |text: &str, indent: usize| {
        text::wrap_paragraph(&escape_invisible(text), 0, width.saturating_sub(indent).max(30))
    };
    let title =
        label.primary_title(escape_invisible(&finding.message).into_owned()).id(finding.rule.name);
    let path = escape_invisible(&format_path(&finding.path)).into_owned();
    let mut group = match &finding.excerpt {
        Some(excerpt) if !excerpt.text.trim().is_empty() => {
            // Each part is escaped separately, because an escape shifts the offsets after it.
            let parts = [
                0..excerpt.marked.start,
                excerpt.marked.clone(),
                excerpt.marked.end..excerpt.text.len(),
            ];
            let [before, marked, after] =
                parts.map(|part| text::escape_invisible_multiline(&excerpt.text[part]));
            let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
            title.element(
                Snippet::source(format!("{before}{marked}{after}"))
                    .line_start(finding.line)
                    .path(path)
                    .annotation(mark),
            )
        }
        _ => Group::with_title(title)
            .element(Origin::path(path).line(finding.line).char_column(finding.column)),
    };
    for effect in &finding.effects {
        group = group.element(Label::NOTE.message(wrap_footer(effect, FOOTER_INDENT)));
    }
    if let Some(next) = finding.repeats.first() {
        let count = text::format_count(finding.repeats.len(), "more location");
        group = group
            .element(Label::NOTE.message(format!("{count} in this file, from line {}", next.line)));
    }
    if !finding.related.is_empty() {
        let count = finding.related.len();
        let mut lines =
            vec![format!("{} of this kind:", text::format_count(count, "more finding"))];
        for related in finding.related.iter().take(MAX_RELATED_LOCATIONS) {
            let path = format_path(&related.path);
            lines.push(format!("{}:{}", escape_invisible(&path), related.line));
        }
        if count > MAX_RELATED_LOCATIONS {
            lines.push("and others, which `--format json` lists".into());
        }
        group = group.element(Label::NOTE.message(lines.join("\n")));
    }
    let fix_suffix = match finding.get_applicability() {
        Some(Applicability::Safe) => " (fixable with `--fix`)",
        Some(Applicability::Unsafe) => " (fixable with `--unsafe-fixes`)",
        None => "",
    };
    group = group.element(
        Label::HELP.message(wrap_footer(&format!("{}{fix_suffix}", finding.help), FOOTER_INDENT)),
    );
    let renderer = if has_color { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(width).render(&[group]) + "\n\n"
}
