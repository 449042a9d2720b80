//! The order in which JavaScript's `localeCompare` puts names, which is the order agents load them.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const PUNCTUATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// Punctuation, then digits, then letters; case and accents only break ties, lower case first.
pub fn compare_collated(left: &str, right: &str) -> Ordering {
    // Nearly always, the first bytes that differ decide, or else the shorter name is first.
    let prefix_length =
        left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
    let primary = match [left, right].map(|name| name.as_bytes().get(prefix_length).copied()) {
        next if next.iter().flatten().all(u8::is_ascii) => {
            let [left, right] = next.map(|byte| byte.map(|byte| get_weight(byte.into())));
            left.cmp(&right)
        }
        _ => Ordering::Equal,
    };
    primary
        .then_with(|| {
            iter_base_letters(left).map(get_weight).cmp(iter_base_letters(right).map(get_weight))
        })
        .then_with(|| left.to_lowercase().cmp(&right.to_lowercase()))
        .then_with(|| right.cmp(left))
}

fn iter_base_letters(text: &str) -> impl Iterator<Item = char> {
    text.nfd().filter(|character| !is_combining_mark(*character)).flat_map(char::to_lowercase)
}

fn get_weight(character: char) -> usize {
    let rank = if character.is_ascii_alphanumeric() {
        None
    } else {
        PUNCTUATION.chars().position(|mark| mark == character)
    };
    rank.unwrap_or(PUNCTUATION.len() + character.to_ascii_lowercase() as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn comparison_matches_locale_order() {
        let sorted = ["1", "a", "a_z", "a-z", "a10", "a2", "ab", "b", "B", "B2", "é", "f", "Z"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|left, right| super::compare_collated(left, right));
        assert_eq!(names, sorted);
    }
}
