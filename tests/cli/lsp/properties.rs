//! Seeded random edits and positions, in each position encoding.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::client::{Client, compute_position};
use super::{SKILL, build_text};
use crate::sandbox::Sandbox;

const TOKENS: &[&str] = &[
    "",
    "\n",
    "\r\n",
    "\r",
    "---\n",
    "😀",
    "é",
    "語",
    "\u{feff}",
    " ",
    ": ",
    "\"",
    "`",
    "```\n",
    "(",
    "[a](b😀.md)",
    "](",
    "#",
    "/",
    "./",
    "allowed-tools: ",
    "Bash",
    "hooks:\n  ",
    "user-invokable: no\n",
    "<!-- skills: ignore[broken-link] -->",
];
const SESSION_COUNT: usize = 6;
const EDITS_PER_SESSION: usize = 12;

/// The offsets that a position can name, which excludes the middle of a CRLF.
fn list_offsets(text: &str) -> Vec<usize> {
    let offsets = (0..=text.len()).filter(|&offset| text.is_char_boundary(offset));
    offsets
        .filter(|&offset| !(text[..offset].ends_with('\r') && text[offset..].starts_with('\n')))
        .collect()
}

#[test]
fn incremental_edits_equal_full_text_and_any_position_is_answered() {
    let sandbox = Sandbox::new();
    let mut runner = TestRunner::deterministic();
    let edits = (any::<Index>(), 0..4_usize, select(TOKENS), 0..10_u32, 0..40_u32);
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let mut client = Client::with_encoding(&sandbox, encoding);
        let mut reference_client = Client::with_encoding(&sandbox, encoding);
        for _ in 0..SESSION_COUNT {
            let mut text =
                build_text("allowed-tools: Read\n", "😀 [a](a.md)\r\n語 [b](b.md) `tea`\n");
            client.set_text(SKILL, &text);
            for _ in 0..EDITS_PER_SESSION {
                let (index, length, token, line, character) =
                    edits.new_tree(&mut runner).unwrap().current();
                let offsets = list_offsets(&text);
                let index = index.index(offsets.len());
                let span = offsets[index]..offsets[(index + length).min(offsets.len() - 1)];
                let [start, end] =
                    [span.start, span.end].map(|end| compute_position(&text[..end], encoding));
                client.send_changes(
                    SKILL,
                    json!([{"range": {"start": start, "end": end}, "text": token}]),
                );
                text.replace_range(span, token);

                reference_client.set_text(SKILL, &text);
                let diagnostics = client.pull_diagnostics(SKILL);
                assert_eq!(diagnostics, reference_client.pull_diagnostics(SKILL), "{text:?}");
                let offsets = list_offsets(&text).into_iter();
                let positions: Vec<_> =
                    offsets.map(|end| compute_position(&text[..end], encoding)).collect();
                for diagnostic in diagnostics.as_array().unwrap() {
                    let range = &diagnostic["range"];
                    let is_valid =
                        positions.contains(&range["start"]) && positions.contains(&range["end"]);
                    assert!(is_valid, "{range} in {text:?}");
                }
                let position = json!({"line": line, "character": character});
                let range = json!({"start": start, "end": position});
                let params =
                    json!({"position": position, "range": range, "context": {"diagnostics": []}});
                for method in ["completion", "hover", "definition", "codeAction"] {
                    client.query_document(method, SKILL, params.clone());
                }
            }
        }
    }
}
