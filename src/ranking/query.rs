//! A prompt, as weighted terms.

use rustc_hash::FxHashSet;

use super::{lexicon, words};
use crate::skill::tokens::is_cjk;

/// Only this much of each end of a long prompt is read. The middle is mostly pasted text.
const PROMPT_END_BYTES: usize = 8 << 10;
const MAX_LEADING_TERMS: usize = 48;
const MAX_TRAILING_TERMS: usize = 16;

/// A prompt states its request before its background, so a term's weight decays with its position.
const POSITION_DECAY: f32 = 0.2;
const MIN_POSITION_WEIGHT: f32 = 0.3;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub terms: Vec<Term>,
    /// Adjacent terms, as indices into `terms`.
    pub pairs: Vec<(usize, usize)>,
    pub phrase: Phrase,
    /// The name in each `/name`.
    pub mentions: Vec<String>,
    /// Whether the prompt is itself a slash command.
    pub is_command: bool,
}

#[derive(Clone, Debug)]
pub struct Term {
    /// As written in the prompt.
    pub word: String,
    pub stem: String,
    pub weight: f32,
}

/// One occurrence of a word that is not a stop word.
struct Token<'a> {
    word: &'a str,
    stem: String,
    /// Whether the previous token is in the same clause.
    continues_clause: bool,
}

impl Query {
    pub fn new(prompt: &str) -> Self {
        let (head, rest) = prompt.split_at(prompt.floor_char_boundary(PROMPT_END_BYTES));
        let tail = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(PROMPT_END_BYTES))..];
        let prompt = [head, tail].concat();
        let tokens = tokenize_prompt(&prompt);
        let terms = select_terms(&tokens);
        let first_word = prompt.split_whitespace().next().unwrap_or_default();
        Self {
            pairs: find_adjacent_pairs(&tokens, &terms),
            terms,
            phrase: Phrase::new(&prompt),
            mentions: prompt
                .split_whitespace()
                .filter_map(parse_mention)
                .map(String::from)
                .collect(),
            is_command: first_word.starts_with('/') && parse_mention(first_word).is_some(),
        }
    }
}

fn tokenize_prompt(prompt: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut continues_clause = false;
    words::for_each_word(prompt, |word| {
        continues_clause &= !word.starts_clause();
        let folded = words::fold_word(word.text);
        if !lexicon::is_stop_word(&folded) {
            let stem = words::stem_word(&folded);
            tokens.push(Token { word: word.text, stem, continues_clause });
            continues_clause = true;
        }
    });
    tokens
}

fn select_terms(tokens: &[Token]) -> Vec<Term> {
    let mut seen_stems = FxHashSet::default();
    let distinct: Vec<_> = tokens.iter().filter(|token| seen_stems.insert(&token.stem)).collect();
    let (leading, rest) = distinct.split_at(distinct.len().min(MAX_LEADING_TERMS));
    // After a long paste, the request often comes last.
    let trailing = (MAX_TRAILING_TERMS / 2..).zip(rest.iter().rev().take(MAX_TRAILING_TERMS));
    let mut terms = Vec::new();
    for (position, token) in leading.iter().enumerate().chain(trailing) {
        let position_weight = MIN_POSITION_WEIGHT
            + (1.0 - MIN_POSITION_WEIGHT) / (1.0 + POSITION_DECAY * position as f32);
        let weight = position_weight * lexicon::get_term_weight(&token.stem);
        terms.push(Term { word: token.word.into(), stem: token.stem.clone(), weight });
    }
    terms
}

fn find_adjacent_pairs(tokens: &[Token], terms: &[Term]) -> Vec<(usize, usize)> {
    let find_index = |token: &Token| terms.iter().position(|term| term.stem == token.stem);
    let mut pairs = Vec::new();
    for [first, second] in tokens.array_windows() {
        if second.continues_clause && first.stem != second.stem {
            pairs.extend(find_index(first).zip(find_index(second)));
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The name in `/name` or `Skill("name")`. A path has a second slash, and is not a mention.
fn parse_mention(word: &str) -> Option<&str> {
    let word = word.trim_start_matches(['(', '`', '"', '\'']);
    let name = word.strip_prefix('/').or_else(|| word.strip_prefix("Skill(\""))?;
    let name = name.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/');
    let unqualified_name = name.rsplit(':').next()?;
    (!unqualified_name.is_empty() && !unqualified_name.contains('/')).then_some(name)
}

/// Words, normalized so that a substring test ignores case, inflection, articles and punctuation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Phrase(String);

impl Phrase {
    pub fn new(text: &str) -> Self {
        let mut normalized = String::new();
        for segment in text.split_inclusive(is_cjk) {
            let non_cjk = segment.trim_end_matches(is_cjk);
            words::for_each_word(non_cjk, |word| {
                let folded = words::fold_word(word.text);
                if !matches!(&*folded, "a" | "an" | "the") {
                    normalized.extend(["<", &words::stem_word(&folded), ">"]);
                }
            });
            normalized.push_str(&segment[non_cjk.len()..]);
        }
        Self(normalized)
    }

    pub fn contains(&self, other: &Self) -> bool {
        !other.0.is_empty() && self.0.contains(&other.0)
    }

    /// Whether the phrase is longer than one word, counting two CJK characters as a word.
    pub fn is_compound(&self) -> bool {
        let word_count = self.0.matches('<').count();
        let cjk_character_count = self.0.matches(is_cjk).count();
        2 * word_count + cjk_character_count > 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contains_phrase(text: &str, phrase: &str) -> bool {
        Phrase::new(text).contains(&Phrase::new(phrase))
    }

    #[test]
    fn phrase_matches_whole_words_in_any_inflection() {
        assert!(contains_phrase("Please, BUILDING the FastAPI apps!", "build a fastapi app"));
        assert!(contains_phrase("帮我设计数据库表", "数据库"));
        assert!(contains_phrase("배포를 해줘", "배포"));
        assert!(!contains_phrase("a rapid test", "api"));
        assert!(!contains_phrase("anything", "…"));
    }

    #[test]
    fn mentions_exclude_paths() {
        let query =
            Query::new("run (/deploy), `/pkg/web:ship` and/or Skill(\"tea\") in /usr/bin or /tmp/");
        assert_eq!(query.mentions, ["deploy", "pkg/web:ship", "tea"]);
    }
}
