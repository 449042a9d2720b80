//! The line-based three-way merge of one file.

use similar::{MergeResolution, TextMerge};

use crate::lockfile::checksums::convert_line_endings;
use crate::util::text;

pub const OURS_MARKER: &str = "<<<<<<< yours";
pub const THEIRS_MARKER: &str = ">>>>>>> source";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeSide {
    /// The installed skill.
    Ours,
    /// The source.
    Theirs,
}

pub(super) struct MergedText {
    /// With the line endings of `ours`.
    pub text: String,
    pub has_conflicts: bool,
}

/// Conflicting lines are taken from `winner`, or without one are written between markers.
pub(super) fn merge_text(
    base: &str,
    ours: &str,
    theirs: &str,
    winner: Option<MergeSide>,
) -> MergedText {
    let newline = text::detect_newline(ours);
    let [base, theirs] = [base, theirs].map(|text| {
        if text::detect_newline(text) == newline {
            text.to_owned()
        } else {
            convert_line_endings(text, newline)
        }
    });
    let merge = TextMerge::from_lines(base.as_str(), ours, theirs.as_str());
    let mut text = String::new();
    for region in merge.regions() {
        let our_lines: String =
            region.ours_range().filter_map(|index| merge.ours_line(index)).collect();
        let their_lines: String =
            region.theirs_range().filter_map(|index| merge.theirs_line(index)).collect();
        match (region.resolution(), winner) {
            (MergeResolution::Theirs, _) | (MergeResolution::Conflict, Some(MergeSide::Theirs)) => {
                text += &their_lines;
            }
            (MergeResolution::Conflict, None) => {
                for block in [OURS_MARKER, &our_lines, "=======", &their_lines, THEIRS_MARKER] {
                    text += block;
                    if !block.is_empty() && !block.ends_with('\n') {
                        text += newline;
                    }
                }
            }
            _ => text += &our_lines,
        }
    }
    MergedText { text, has_conflicts: merge.is_conflicted() }
}
