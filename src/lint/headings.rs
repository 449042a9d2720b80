//! The anchors that a link can point to in one file.

use rustc_hash::FxHashSet;

use super::suggester::Suggester;
use crate::skill::markdown::{LiteralKind, Outline};
use crate::util::text;

pub struct Headings {
    anchors: Vec<String>,
    /// Renderers disagree on punctuation and emoji, so only letters and digits are compared.
    normalized_anchors: FxHashSet<String>,
}

impl Headings {
    pub fn from_outline(outline: &Outline, source: &str) -> Self {
        // For a heading that a broken fence hides, `unclosed-code-block` reports the cause.
        let hidden = outline
            .literals
            .iter()
            .filter(|literal| matches!(literal.kind, LiteralKind::Fenced(_)))
            .map(|literal| &source[literal.span.clone()])
            .filter(|block| has_broken_fence(block))
            .flat_map(|block| block.lines().filter_map(parse_heading));
        let mut headings = Self::new(outline.anchors.clone(), source);
        headings.normalized_anchors.extend(hidden.map(normalize_anchor));
        headings
    }

    pub fn new(anchors: Vec<String>, source: &str) -> Self {
        let explicit = ["id=", "name=", "{#"].into_iter().flat_map(|prefix| {
            memchr::memmem::find_iter(source.as_bytes(), prefix).filter_map(|offset| {
                let rest = &source[offset + prefix.len()..source.floor_char_boundary(offset + 256)];
                rest.trim_start_matches(['"', '\'']).split(['"', '\'', '}', '>', ' ']).next()
            })
        });
        Self {
            normalized_anchors: anchors
                .iter()
                .map(String::as_str)
                .chain(explicit)
                .map(normalize_anchor)
                .collect(),
            anchors,
        }
    }

    pub fn contains_anchor(&self, anchor: &str) -> bool {
        self.normalized_anchors.contains(&normalize_anchor(anchor))
    }

    pub fn find_similar(&self, anchor: &str, suggester: &Suggester) -> Option<&str> {
        let iter_anchors = || self.anchors.iter().map(String::as_str);
        suggester.run_search(self.anchors.len(), || {
            iter_anchors()
                .find(|candidate| candidate.contains(anchor))
                .or_else(|| text::find_closest(anchor, iter_anchors()))
        })
    }
}

/// The title of `line`, if it is an ATX heading.
pub fn parse_heading(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')
}

/// Whether the fenced `block` is never closed, or contains the opening fence of another block.
fn has_broken_fence(block: &str) -> bool {
    let mut lines = block.lines().map(str::trim);
    let opener = lines.next().unwrap_or_default();
    let marker = &opener[..opener.len() - opener.trim_start_matches(['`', '~']).len()];
    // A closing fence that opens a block is followed by a blank line.
    let is_inverted = opener == marker && lines.clone().next() == Some("");
    is_inverted || lines.filter(|line| line.starts_with(marker)).count() != 1
}

fn normalize_anchor(anchor: &str) -> String {
    let mut normalized = anchor.to_lowercase();
    normalized.retain(char::is_alphanumeric);
    normalized
}
