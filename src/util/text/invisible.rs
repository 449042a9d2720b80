//! Characters that a reader cannot see, and the few contexts in which they are legitimate.

const ZWNJ: char = '\u{200c}';
const ZWJ: char = '\u{200d}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// The only tag sequences that are emoji: England, Scotland and Wales.
const FLAG_REGIONS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];

/// Controls, format characters, and whatever else Unicode says to draw as nothing.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character as u32,
            0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f
            | 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f
            | 0xfeff | 0xffa0 | 0xfff0..=0xfffb | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

/// Each invisible character with its offset, except those that make up an emoji or shape a script.
pub fn find_invisible_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut flag_end = 0;
    text.char_indices().filter(move |&(offset, character)| {
        if matches!(character, ' '..='~') {
            return false;
        }
        if character == BLACK_FLAG {
            flag_end = offset + measure_flag_sequence(&text[offset..]);
        }
        is_invisible(character) && offset >= flag_end && !is_legitimate(text, offset, character)
    })
}

fn measure_flag_sequence(text: &str) -> usize {
    let tags = text.chars().skip(1).take(6);
    let region: String = tags
        .filter_map(|character| char::from_u32((character as u32).checked_sub(0xe0000)?))
        .collect();
    if FLAG_REGIONS.contains(&region.as_str()) { 7 * BLACK_FLAG.len_utf8() } else { 0 }
}

fn is_legitimate(text: &str, offset: usize, character: char) -> bool {
    let before = text[..offset].chars().next_back().unwrap_or(' ');
    let after = text[offset + character.len_utf8()..].chars().next().unwrap_or(' ');
    match character {
        '\u{fe0e}' | '\u{fe0f}' => {
            is_pictograph(before) && super::measure_width(&format!("{before}\u{fe0f}")) == 2
                || after == '\u{20e3}'
        }
        ZWJ if is_pictograph(after) => is_pictograph(before) || before == '\u{fe0f}',
        ZWJ | ZWNJ => is_joining_script(before),
        _ => false,
    }
}

fn is_pictograph(character: char) -> bool {
    matches!(character as u32,
        0xa9 | 0xae | 0x203c | 0x2049 | 0x2122 | 0x2139 | 0x2194..=0x21aa | 0x231a..=0x23ff
        | 0x24c2 | 0x25aa..=0x27bf | 0x2934 | 0x2935 | 0x2b05..=0x2b55 | 0x3030 | 0x303d
        | 0x3297 | 0x3299 | 0x1f000..=0x1faff)
}

/// Arabic, Syriac, the scripts of India and Sri Lanka, Myanmar and Khmer.
fn is_joining_script(character: char) -> bool {
    matches!(character as u32, 0x620..=0xdff | 0x1000..=0x109f | 0x1780..=0x17b3 | 0xfb50..=0xfdff)
}

#[cfg(test)]
mod tests {
    use super::find_invisible_characters;

    #[test]
    fn search_skips_emoji_and_persian_joiners() {
        let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
        for text in
            ["👨\u{200d}👩", "❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "می\u{200c}رود", scotland]
        {
            assert_eq!(find_invisible_characters(text).count(), 0, "{text}");
        }
    }

    #[test]
    fn search_reports_tags_outside_known_flags() {
        assert_eq!(find_invisible_characters("🏴\u{e0068}\u{e0069}\u{e007f}").count(), 3);
        assert_eq!(find_invisible_characters("a\u{200d}b").collect::<Vec<_>>(), [(1, '\u{200d}')]);
    }
}
