//! Excludes the text in which a skill states what it is not for.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::util::text::Span;

/// Each disclaims the rest of its sentence.
const LEADING_CUES: [&str; 22] = [
    "not for ",
    "not when ",
    "not intended for",
    "not meant for",
    "not suitable for",
    "not to be used",
    "never for ",
    "never use",
    "do not use",
    "don't use",
    "don’t use",
    "do not trigger",
    "don't trigger",
    "do not invoke",
    "does not cover",
    "does not handle",
    "doesn't cover",
    "skip when",
    "skip for ",
    "distinct from",
    "不适用",
    "不要用于",
];

/// Each ends a sentence, and disclaims all of it.
const TRAILING_CUES: [&str; 6] =
    ["使用しない", "使わない", "対象外", "사용하지", " instead.", " instead)"];

/// Each may start the second clause of "for X, see Y".
const REFERRAL_CUES: [&str; 2] = [" see ", ", use "];

/// Headings of sections that describe other skills.
const EXCLUDED_HEADINGS: [&str; 8] = [
    "not to use",
    "not use",
    "not for",
    "related skill",
    "see also",
    "works well with",
    "out of scope",
    "non-goal",
];

/// How far a sentence is scanned in each direction, which bounds the work on a very long line.
const MAX_SENTENCE_BYTES: usize = 600;

/// Calls `visit` on the parts of `text` that are not disclaimers.
pub fn for_each_claim<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) {
    static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let cues = LEADING_CUES.iter().chain(&TRAILING_CUES).chain(&REFERRAL_CUES);
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(cues).ok()
    });
    // The searcher can ignore case itself, but then does not use SIMD.
    let lowercase = text.to_ascii_lowercase();
    let mut claim_start = 0;
    for cue in CUES.iter().flat_map(|cues| cues.find_iter(&lowercase)) {
        if cue.start() < claim_start {
            continue;
        }
        let sentence = find_sentence(text, cue.start(), claim_start);
        let cue_index = cue.pattern().as_usize();
        let claim_end = if cue_index < LEADING_CUES.len() {
            // The cue is the end of a longer word, such as "cannot" or "whenever".
            if text[..cue.start()].ends_with(|c: char| c.is_ascii_alphabetic()) {
                continue;
            }
            cue.start()
        } else if cue_index < LEADING_CUES.len() + TRAILING_CUES.len()
            || is_referral(&text[sentence.clone()], cue.start() - sentence.start)
        {
            sentence.start
        } else {
            continue;
        };
        visit(&text[claim_start..claim_end]);
        claim_start = sentence.end;
    }
    visit(&text[claim_start..]);
}

pub fn is_excluded_heading(heading: &str) -> bool {
    let heading = heading.to_ascii_lowercase();
    EXCLUDED_HEADINGS.iter().any(|cue| heading.contains(cue))
}

/// Whether `sentence` is "for X, see Y" or "for X, use Y", with the second clause at `cue_offset`.
fn is_referral(sentence: &str, cue_offset: usize) -> bool {
    let (condition, instruction) = sentence.split_at(cue_offset);
    let mut condition_words = condition.split(|c: char| !c.is_alphabetic());
    let first_word = condition_words.find(|word| !word.is_empty()).unwrap_or_default();
    if !["for", "if", "when", "to"].iter().any(|word| first_word.eq_ignore_ascii_case(word)) {
        return false;
    }
    let words: Vec<_> = instruction.trim_start_matches(',').split_whitespace().collect();
    match words[..] {
        [_, "this" | "it" | "me", ..] => false,
        ["see", ..] if condition.ends_with([',', '—', '–', '-']) => true,
        [_, _] | [_, _, "skill"] | [_, "the", _, "skill"] => !condition.ends_with("to"),
        _ => false,
    }
}

/// The sentence or parenthesis that contains `offset`, starting no earlier than `min_start`.
fn find_sentence(text: &str, offset: usize, min_start: usize) -> Span {
    let scan_start =
        text.ceil_char_boundary(offset.saturating_sub(MAX_SENTENCE_BYTES)).max(min_start);
    let scan_end = text.floor_char_boundary(offset + MAX_SENTENCE_BYTES);
    let iter_chars = |span: Span| {
        text[span.clone()].char_indices().map(move |(offset, c)| (span.start + offset, c))
    };
    let start = find_boundary(text, iter_chars(scan_start..offset).rev(), [')', '('])
        .map_or(scan_start, |boundary| boundary.end);
    let end = find_boundary(text, iter_chars(offset..scan_end), ['(', ')'])
        .map_or(scan_end, |boundary| boundary.start);
    start..end
}

/// The first of `chars` that ends a sentence or is an unmatched `closing` bracket.
fn find_boundary(
    text: &str,
    chars: impl Iterator<Item = (usize, char)>,
    [opening, closing]: [char; 2],
) -> Option<Span> {
    let mut depth = 0;
    for (offset, c) in chars {
        depth += i32::from(c == opening) - i32::from(c == closing);
        if depth < 0 || is_sentence_end(text, offset, c) {
            return Some(offset..offset + c.len_utf8());
        }
    }
    None
}

fn is_sentence_end(text: &str, offset: usize, c: char) -> bool {
    match c {
        '\n' | '。' | '；' => true,
        '.' | '!' | '?' | ';' => {
            let rest = text[offset + 1..].trim_start_matches(['"', '\'', '”']);
            !rest.starts_with(|c: char| !c.is_whitespace()) && !text[..offset].ends_with("e.g")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_claims(text: &str) -> String {
        let mut claims = String::new();
        for_each_claim(text, |part| claims.push_str(part));
        claims
    }

    #[test]
    fn claims_exclude_disclaimers_and_referrals() {
        assert_eq!(
            collect_claims("Brews tea, NOT for coffee (e.g. mocha). Fast."),
            "Brews tea, . Fast."
        );
        assert_eq!(collect_claims("Brews tea (not for coffee) in pots"), "Brews tea () in pots");
        assert_eq!(
            collect_claims("Tea. For coffee, see barista. For cocoa, use cocoa-pot."),
            "Tea..."
        );
        assert_eq!(collect_claims("Tea. Use barista for coffee instead."), "Tea..");
        assert_eq!(collect_claims("泡茶。不适用于咖啡。"), "泡茶。。");
    }

    #[test]
    fn claims_include_self_references() {
        for text in [
            "For green tea, use this skill.",
            "When the user wants to see prices.",
            "For green tea, use cooler water than for black.",
        ] {
            assert_eq!(collect_claims(text), text);
        }
    }
}
