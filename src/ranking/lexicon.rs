//! The prior weight of a word, independent of any catalog.
//!
//! Both lists are domain-independent. Document frequency would identify such words in a large
//! catalog, but not in one of three skills.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::words;
use super::words::Script;

/// Function words and pleasantries.
const STOP_WORDS: &str = "\
    a about above after again against all also am an and any are aren as at be because been \
    before being below between both but by can could couldn did didn do does doesn doing don \
    down during each either else etc even ever every few for from further get gets getting got \
    had has hasn have haven having he hello help her here hers hey hi him his how if in into is \
    isn it its itself just let like ll may me might more most much must my myself need needs no \
    nor not now of off ok okay on once one only or other our ours out over own please re really \
    same shall she should shouldn so some such than thank thanks that the their them then there \
    these they this those through to too under until up us use used uses using ve very via want \
    wants was wasn we were what when whenever where whether which while who whom why will with \
    within without won would yes yet you your \
    怎么 如何 什么 一个 一下 可以 应该 需要 使用 谢谢 해줘 주세 세요 어떻 떻게 니다 어요 하고 하는 는데";

/// Words that occur in prompts on any subject.
const COMMON_WORDS: &str = "\
    add ahead ask back bad best better big change check come continue create current day \
    different easy explain far fast find fine first give go good great idea keep know last \
    little long look lot make many month new next old people put right run say second see set \
    show simple small something start still stop take tell thing think three time today try two \
    user wait way week well work write wrong year";

const COMMON_WORD_WEIGHT: f32 = 0.4;
/// Bigrams overlap, so a word yields several, and some straddle two words.
const BIGRAM_WEIGHT: f32 = 0.9;

/// Whether `folded` is a listed stop word, a number, a single letter or a Japanese inflection.
pub fn is_stop_word(folded: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    folded.len() < 2
        || WORDS.contains(folded)
        || folded.bytes().all(|byte| byte.is_ascii_digit())
        || folded.len() < 4 && detect_script(folded) == Some(Script::Hiragana)
}

/// From 0 to 1, for the `stem` of a word that is not a stop word.
pub fn get_term_weight(stem: &str) -> f32 {
    static STEMS: LazyLock<FxHashSet<String>> =
        LazyLock::new(|| COMMON_WORDS.split(' ').map(words::stem_word).collect());
    match detect_script(stem) {
        Some(Script::Hiragana) => COMMON_WORD_WEIGHT * COMMON_WORD_WEIGHT,
        Some(_) if stem.chars().count() == 1 => COMMON_WORD_WEIGHT,
        Some(_) => BIGRAM_WEIGHT,
        None if STEMS.contains(stem) => COMMON_WORD_WEIGHT,
        None => 1.0,
    }
}

/// The inverse document frequency, from 0 to 1, of a term in `document_frequency` skills.
pub fn compute_idf(document_frequency: usize, skill_count: usize) -> f32 {
    // Smoothing, so that a catalog of one skill still ranks.
    const SMOOTHING_SKILL_COUNT: f32 = 7.0;
    let smoothed_count = skill_count as f32 + SMOOTHING_SKILL_COUNT;
    ((smoothed_count / (document_frequency as f32 + 0.5)).ln() / (smoothed_count / 1.5).ln())
        .min(1.0)
}

fn detect_script(word: &str) -> Option<Script> {
    word.chars().next().and_then(Script::from_char)
}
