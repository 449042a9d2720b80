//! Writes values so that every agent reads them back unchanged.

use crate::util::text::is_invisible;

/// Words that YAML 1.1 parsers treat as booleans, and YAML 1.2 writers leave bare.
const YAML_1_1_BOOLEANS: [&str; 6] = ["y", "n", "yes", "no", "on", "off"];

/// `text` as a YAML scalar on one line.
pub fn format_scalar(text: &str) -> String {
    let needs_escapes = text.contains("---") || text.contains(is_invisible);
    let is_ambiguous = YAML_1_1_BOOLEANS.iter().any(|word| text.eq_ignore_ascii_case(word))
        || text.starts_with(|character: char| character.is_ascii_digit()) && !text.contains(' ');
    match serde_yaml::to_string(text) {
        Ok(serialized) if !needs_escapes && !is_ambiguous && !serialized.starts_with('\'') => {
            serialized.trim_end_matches('\n').into()
        }
        // Single quotes keep backslashes and double quotes readable.
        Ok(serialized) if !needs_escapes && !is_ambiguous && text.contains(['"', '\\']) => {
            serialized.trim_end_matches('\n').into()
        }
        _ => format_double_quoted(text),
    }
}

/// As [`format_scalar`], for use between `[` and `]`.
pub fn format_flow_item(text: &str) -> String {
    if text.contains([',', '[', ']', '{', '}', ':']) {
        format_double_quoted(text)
    } else {
        format_scalar(text)
    }
}

/// Claude Code ends the frontmatter at any `---`, even in quotes, so the third dash is escaped.
fn format_double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2d"),
            _ if is_invisible(character) || matches!(character, '\u{fffe}' | '\u{ffff}') => {
                quoted.push_str(&format!("\\U{:08x}", character as u32));
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
