//! Keeps CI runners from executing printed text as a workflow command.
//!
//! GitHub Actions executes a line that starts with `::name::` after any white space, and `##[name]`
//! anywhere in a line. Azure Pipelines executes `##vso[name]` anywhere. Line starts depend on
//! wrapping and on removed styles, so this runs last, on the text that is written.

use std::borrow::Cow;

use memchr::memmem;

/// Inserts a backslash into each workflow command in `text`, which starts at the start of a line.
pub fn escape_commands(text: &str) -> Cow<'_, str> {
    let mut offsets: Vec<_> = find_line_commands(text).chain(find_command_brackets(text)).collect();
    if offsets.is_empty() {
        return text.into();
    }
    offsets.sort_unstable();
    let mut escaped = String::new();
    let mut copied_length = 0;
    for offset in offsets {
        escaped.push_str(&text[copied_length..offset]);
        escaped.push('\\');
        copied_length = offset;
    }
    (escaped + &text[copied_length..]).into()
}

/// The offset of each `::` that only white space precedes in its line.
fn find_line_commands(text: &str) -> impl Iterator<Item = usize> {
    let is_line_end = |c: char| matches!(c, '\n' | '\r');
    memmem::find_iter(text.as_bytes(), "::").filter(move |&offset| {
        let before =
            text[..offset].trim_end_matches(|c: char| c.is_whitespace() && !is_line_end(c));
        before.is_empty() || before.ends_with(is_line_end)
    })
}

/// The offset of the bracket in each `##[` and `##vso[`.
pub fn find_command_brackets(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'[', bytes).filter(|&offset| {
        let before = &bytes[offset.saturating_sub("##vso".len())..offset];
        before.ends_with(b"##") || before.eq_ignore_ascii_case(b"##vso")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaping_applies_only_to_executable_commands() {
        assert_eq!(
            escape_commands("::a::b\n \u{a0}::c::\r::d::"),
            "\\::a::b\n \u{a0}\\::c::\r\\::d::"
        );
        assert_eq!(escape_commands("x ###[a] ##vso[b]"), r"x ###\[a] ##vso\[b]");
        assert_eq!(escape_commands("std::io ## [a] #[b]"), "std::io ## [a] #[b]");
    }
}
