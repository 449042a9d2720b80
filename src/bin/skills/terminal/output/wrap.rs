//! Wraps styled lines before the terminal does, which would be in the middle of a word.

use skills::util::text::{find_command_spans, measure_width};
use textwrap::core::{Word, display_width};
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthChar;

const TAB_WIDTH: usize = 8;
/// Widens the emoji before it to two columns.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// Wraps one of our own messages at spaces, keeping a suggested command on one line.
pub fn wrap_message(styled: &str, columns: usize) -> String {
    let mut wrapped_lines = Vec::new();
    for line in styled.split('\n') {
        let body = line.trim_start_matches(' ');
        let indent = &line[..line.len() - body.len()];
        let width = columns.saturating_sub(indent.len());
        for words in wrap_first_fit(&split_words(body, width), &[width as f64]) {
            let text: String = words.iter().flat_map(|word| [word.word, word.whitespace]).collect();
            wrapped_lines.push(format!("{indent}{}", text.trim_end_matches(' ')));
        }
    }
    wrapped_lines.join("\n")
}

/// Splits `line` after each space, except within a suggested command, or within other backticked
/// text that fits in `width`.
fn split_words(line: &str, width: usize) -> Vec<Word<'_>> {
    let commands = find_command_spans(line);
    let mut words = Vec::new();
    let mut word_start = 0;
    let mut segment_start = 0;
    for (index, segment) in line.split('`').enumerate() {
        let is_unbreakable = index % 2 == 1 && display_width(segment) + "``".len() <= width;
        if !is_unbreakable {
            for (offset, _) in segment.match_indices(' ') {
                let word_end = segment_start + offset + 1;
                if commands.iter().any(|span| span.start < word_end && word_end < span.end) {
                    continue;
                }
                words.push(Word::from(&line[word_start..word_end]));
                word_start = word_end;
            }
        }
        segment_start += segment.len() + 1;
    }
    words.push(Word::from(&line[word_start..]));
    words
}

/// Wraps an untrusted line to `columns`, inside a word if necessary, with `gutter` before each
/// continuation. Unlike `textwrap`, it expands tabs and keeps all whitespace, as a review must.
pub fn wrap_with_gutter(styled: &str, columns: usize, gutter: &str) -> String {
    let gutter_width = measure_width(gutter);
    let mut wrapped = String::new();
    let mut column = 0;
    // The offset and column of the current word, unless it is the first on its line.
    let mut word_start = None;
    let mut line_has_text = false;
    let mut is_in_escape_sequence = false;
    for c in styled.chars() {
        if is_in_escape_sequence || c == '\x1b' {
            is_in_escape_sequence = c != 'm';
            wrapped.push(c);
            continue;
        }
        let (c, repeat_count) =
            if c == '\t' { (' ', TAB_WIDTH - column % TAB_WIDTH) } else { (c, 1) };
        let char_width = if c == EMOJI_SELECTOR { 1 } else { c.width().unwrap_or(0) };
        for _ in 0..repeat_count {
            while column + char_width > columns && column > gutter_width {
                let (break_offset, break_column) = match word_start.take() {
                    Some(start) if c != ' ' => start,
                    _ => (wrapped.len(), column),
                };
                wrapped.insert_str(break_offset, &format!("\n{gutter}"));
                column = gutter_width + column - break_column;
                line_has_text = column > gutter_width;
            }
            wrapped.push(c);
            column += char_width;
            if c != ' ' {
                line_has_text |= column > gutter_width;
            } else if line_has_text {
                word_start = Some((wrapped.len(), column));
            }
        }
    }
    wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn message_keeps_command_whole_if_it_fits() {
        let styled = "\x1b[1mhint:\x1b[0m run `a b c` now";
        assert_eq!(wrap_message(styled, 12), "\x1b[1mhint:\x1b[0m run\n`a b c` now");
        assert_eq!(wrap_message("  `aa bb cc`", 9), "  `aa bb\n  cc`");
    }

    #[test]
    fn message_keeps_suggested_command_whole_if_it_is_too_long() {
        assert_eq!(wrap_message("run `skills why a` now", 9), "run\n`skills why a`\nnow");
    }

    #[test]
    fn gutter_precedes_every_continuation() {
        assert_eq!(wrap_with_gutter("> ab cdefghijk", 8, "> "), "> ab \n> cdefgh\n> ijk");
        assert_eq!(wrap_with_gutter("> \t語語語語", 8, "> "), ">       \n> 語語語\n> 語");
    }
}
