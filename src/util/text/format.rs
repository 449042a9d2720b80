//! Escapes and formats untrusted text, and numbers, for display.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthChar;

use super::{find_invisible_characters, measure_width};

/// One line that is safe for a terminal: each invisible character is escaped as `\u{…}`.
pub fn escape_invisible(text: &str) -> Cow<'_, str> {
    escape_except(text, |_, _| false)
}

/// As [`escape_invisible`], keeping line ends and tabs.
pub fn escape_invisible_multiline(text: &str) -> Cow<'_, str> {
    escape_except(text, |character, rest| {
        matches!(character, '\n' | '\t') || rest.starts_with("\r\n")
    })
}

fn escape_except(text: &str, is_kept: impl Fn(char, &str) -> bool) -> Cow<'_, str> {
    if is_printable_ascii(text) {
        return text.into();
    }
    let (mut escaped, mut copied_end) = (String::new(), 0);
    for (offset, character) in find_invisible_characters(text)
        .filter(|&(offset, character)| !is_kept(character, &text[offset..]))
    {
        let _ = match character {
            '\n' | '\r' | '\t' => {
                write!(escaped, "{}{}", &text[copied_end..offset], character.escape_default())
            }
            _ => write!(escaped, "{}{}", &text[copied_end..offset], character.escape_unicode()),
        };
        copied_end = offset + character.len_utf8();
    }
    if copied_end == 0 { text.into() } else { (escaped + &text[copied_end..]).into() }
}

/// Without an early exit, so that it is checked many bytes at a time.
pub fn is_printable_ascii(text: &str) -> bool {
    text.bytes().fold(true, |is_printable, byte| is_printable & matches!(byte, b' '..=b'~'))
}

/// The words of `text`, one space apart.
pub fn collapse_whitespace(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    let is_plain = text.bytes().min().is_none_or(|byte| byte >= b' ') && !text.contains("  ");
    if is_plain {
        text.into()
    } else {
        text.split_whitespace().collect::<Vec<_>>().join(" ").into()
    }
}

/// Truncates `text` to `columns`, with an ellipsis if anything was removed.
pub fn truncate_to_width(text: &str, columns: usize) -> Cow<'_, str> {
    if measure_width(text) <= columns {
        return text.into();
    }
    let mut width = 0;
    let overflow = text.char_indices().find(|&(_, character)| {
        // The selector widens the emoji before it.
        width += if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(0) };
        width >= columns
    });
    format!("{}…", text[..overflow.map_or(text.len(), |(end, _)| end)].trim_end()).into()
}

/// Breaks a paragraph at spaces so that it fits after `indent` columns, indenting all but its first line.
/// A suggested command stays on one line, since a pasted newline would end it.
pub fn wrap_paragraph(paragraph: &str, indent: usize, columns: usize) -> String {
    let options = Options::new(columns.saturating_sub(indent))
        .word_separator(WordSeparator::Custom(split_words))
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::wrap(paragraph, options).join(&format!("\n{:indent$}", ""))
}

/// Splits `line` at spaces, except within a suggested command.
fn split_words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut commands = find_command_spans(line).into_iter().peekable();
    let mut words = Vec::new();
    let mut word_start = 0;
    let mut word_end = 0;
    for word in WordSeparator::AsciiSpace.find_words(line) {
        word_end += word.word.len() + word.whitespace.len();
        while commands.next_if(|span| span.end <= word_end).is_some() {}
        if commands.peek().is_none_or(|span| word_end <= span.start) {
            words.push(Word::from(&line[word_start..word_end]));
            word_start = word_end;
        }
    }
    Box::new(words.into_iter())
}

/// The byte range of each suggested command in `line`, with its enclosing backticks.
pub fn find_command_spans(line: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut span_start = None;
    let mut is_quoted = false;
    let mut bytes = line.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match (span_start, byte) {
            (None, b'`') if line[offset + 1..].starts_with("skills ") => span_start = Some(offset),
            (Some(_), b'\'') => is_quoted = !is_quoted,
            (Some(_), b'\\') if !is_quoted => _ = bytes.next(),
            (Some(start), b'`') if !is_quoted => {
                spans.push(start..offset + 1);
                span_start = None;
            }
            _ => {}
        }
    }
    spans
}

/// A short quotation for use inside a sentence.
pub fn format_excerpt(text: &str) -> String {
    format!(
        "\"{}\"",
        truncate_to_width(&collapse_whitespace(&text[..text.floor_char_boundary(400)]), 60)
    )
}

/// `text` as one word of a shell command that a user may paste.
pub fn quote_shell_word(text: &str) -> Cow<'_, str> {
    let is_unquoted =
        |character: char| character.is_alphanumeric() || "-_./:@=+,%".contains(character);
    let tail = text.strip_prefix("~/").unwrap_or(text);
    if !tail.is_empty() && tail.chars().all(is_unquoted) {
        return text.into();
    }
    format!("{}'{}'", &text[..text.len() - tail.len()], tail.replace('\'', r"'\''")).into()
}

/// Escapes text for XML content or an attribute, dropping the controls that XML forbids.
pub fn escape_xml(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#x27;"),
            '\n' | '\t' => escaped.push(character),
            _ if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') => {}
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Escapes what would start a link, a tag, emphasis or code in a line of Markdown.
pub fn escape_markdown(text: &str) -> String {
    let escape = |character: char| {
        "\\`*[]<>".contains(character).then_some('\\').into_iter().chain([character])
    };
    text.chars().flat_map(escape).collect()
}

/// A clause with a capital and a full stop.
pub fn format_sentence(clause: &str) -> String {
    let mut chars = clause.chars();
    chars
        .next()
        .map(|first| format!("{}{}.", first.to_ascii_uppercase(), chars.as_str()))
        .unwrap_or_default()
}

/// `1,024`.
pub fn format_thousands(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for offset in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(offset, ',');
    }
    digits
}

/// `1 skill`, `2 skills`, `2 directories`.
pub fn format_count(number: usize, noun: &str) -> String {
    let count = format_thousands(number);
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => format!("{count} {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

/// `512 B`, `1.5 KiB`, `2 MiB`.
pub fn format_byte_size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|&(_, size)| bytes >= size) {
        Some((unit, size)) if bytes.is_multiple_of(size) => format!("{} {unit}", bytes / size),
        Some((unit, size)) => format!("{:.1} {unit}", bytes as f64 / size as f64),
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_invisible_escapes_control_characters() {
        assert_eq!(escape_invisible("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
        assert_eq!(escape_invisible_multiline("a\r\n\tb\rc"), "a\r\n\tb\\rc");
    }

    #[test]
    fn quote_shell_word_produces_one_word() {
        assert_eq!(quote_shell_word("~/a/b-character"), "~/a/b-character");
        assert_eq!(quote_shell_word("~/it's $(x)"), r"~/'it'\''s $(x)'");
    }

    #[test]
    fn wrap_paragraph_keeps_command_on_one_line() {
        let command = r"`skills why 'it'\''s `a b`' -g`";
        let wrapped = wrap_paragraph(&format!("run {command}, or `a long span`"), 0, 8);
        assert_eq!(wrapped, format!("run\n{command},\nor `a\nlong\nspan`"));
    }

    #[test]
    fn truncate_to_width_counts_columns() {
        assert_eq!(truncate_to_width("語語語語", 6), "語語…");
        assert_eq!(truncate_to_width("abcdef", 6), "abcdef");
    }

    #[test]
    fn format_thousands_groups_digits() {
        assert_eq!(
            [1, 999, 1000, 1234567].map(format_thousands),
            ["1", "999", "1,000", "1,234,567"]
        );
    }
}
