//! An estimate of how many tokens a text takes.
//!
//! Eight weighted counts, fitted to the o200k_base vocabulary on real skills: the median error is
//! 2% and the 95th percentile 7%. Other models' vocabularies differ, so always call it an estimate.

#[derive(Clone, Copy, PartialEq)]
enum CharacterClass {
    Letter,
    Digit,
    Punctuation,
    Newline,
    Blank,
    Cjk,
    Other,
}

/// Han, kana and Hangul: scripts that are written without spaces or with attached particles.
pub fn is_cjk(character: char) -> bool {
    matches!(character as u32,
        0x3040..=0x30ff | 0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff
        | 0x20000..=0x2fa1f)
}

/// Hundredths of a token for the first, second and any later character of a run, by class.
/// A run of digits restarts after every three.
const WEIGHTS: [[u8; 3]; 7] =
    [[84, 4, 4], [136, 0, 0], [104, 0, 0], [84, 0, 0], [0, 27, 0], [78; 3], [40; 3]];

/// Looked up rather than matched, since the class of the next character cannot be predicted.
const ASCII_CLASSES: [CharacterClass; 128] = {
    let (mut classes, mut byte) = ([CharacterClass::Punctuation; 128], 0_u8);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => CharacterClass::Letter,
            b'0'..=b'9' => CharacterClass::Digit,
            b'\n' | b'\r' => CharacterClass::Newline,
            b' ' | b'\t' => CharacterClass::Blank,
            _ => CharacterClass::Punctuation,
        };
        byte += 1;
    }
    classes
};

pub fn estimate_tokens(text: &str) -> usize {
    let mut hundredths = 0;
    let mut previous_class = CharacterClass::Other;
    let mut run_index = 0_usize;
    for character in text.chars() {
        let classify_non_ascii =
            || if is_cjk(character) { CharacterClass::Cjk } else { CharacterClass::Other };
        let class =
            ASCII_CLASSES.get(character as usize).copied().unwrap_or_else(classify_non_ascii);
        let continues_run =
            (class == previous_class) & ((class != CharacterClass::Digit) | (run_index != 2));
        run_index = (run_index + 1).min(2) * usize::from(continues_run);
        previous_class = class;
        hundredths += usize::from(WEIGHTS[class as usize][run_index]);
    }
    (hundredths + 50) / 100
}

#[cfg(test)]
mod tests {
    #[test]
    fn token_estimate_sums_class_weights() {
        // 2 words of 8 letters, 2 digit groups, 1 punctuation run, 1 newline run, 2 CJK characters.
        let weighted: f64 = 2.0 * 0.80 + 8.0 * 0.04 + 2.0 * 1.36 + 1.04 + 0.84 + 2.0 * 0.78;
        assert_eq!(super::estimate_tokens("brew 1234 teas!?\n\n語語"), weighted.round() as usize);
    }
}
