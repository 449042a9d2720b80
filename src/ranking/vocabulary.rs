//! The terms of a set of queries, and a fast way to recognize them in other text.
//!
//! The prefix filter and the roots reject most words before they are hashed or stemmed. Even a
//! cache lookup for every word would slow the hook by more than a tenth on a large catalog.

use rustc_hash::{FxHashMap, FxHashSet};

use super::query::{Query, Term};
use super::{lexicon, words};
use crate::skill::tokens::is_cjk;

/// The index of a term, or of a pair of terms.
pub type FeatureId = usize;

const PREFIX_LETTERS: usize = 3;
const BITS_PER_LETTER: usize = 5;

pub struct Vocabulary {
    terms: FxHashMap<String, FeatureId>,
    pairs: FxHashMap<(FeatureId, FeatureId), FeatureId>,
    /// For each term, the prefix that all of its inflections share.
    roots: FxHashSet<String>,
    /// By [`encode_prefix`]: whether an ASCII word could be a term.
    prefix_filter: Vec<bool>,
}

impl Vocabulary {
    pub fn from_queries(queries: &[Query]) -> Self {
        let mut vocabulary = Self {
            terms: FxHashMap::default(),
            pairs: FxHashMap::default(),
            roots: FxHashSet::default(),
            prefix_filter: vec![false; 1 << (PREFIX_LETTERS * BITS_PER_LETTER)],
        };
        for query in queries {
            let features: Vec<_> =
                query.terms.iter().map(|term| vocabulary.insert_term(term)).collect();
            for &(first, second) in &query.pairs {
                let next_id = vocabulary.count_features();
                vocabulary.pairs.entry((features[first], features[second])).or_insert(next_id);
            }
        }
        vocabulary
    }

    fn insert_term(&mut self, term: &Term) -> FeatureId {
        let root = find_root(&words::fold_word(&term.word), &term.stem);
        // A root that is shorter than the prefix matches every continuation.
        let wildcard_bits = BITS_PER_LETTER * PREFIX_LETTERS.saturating_sub(root.len());
        self.prefix_filter[encode_prefix(root)..][..1 << wildcard_bits].fill(true);
        self.prefix_filter[encode_prefix(&term.word)] = true;
        self.roots.insert(root.into());
        let next_id = self.count_features();
        *self.terms.entry(term.stem.clone()).or_insert(next_id)
    }

    pub fn count_features(&self) -> usize {
        self.terms.len() + self.pairs.len()
    }

    pub fn find_term(&self, stem: &str) -> Option<FeatureId> {
        self.terms.get(stem).copied()
    }

    pub fn find_pair(&self, first: FeatureId, second: FeatureId) -> Option<FeatureId> {
        self.pairs.get(&(first, second)).copied()
    }
}

/// The first three letters of `word`, five bits each, ignoring case.
#[inline]
fn encode_prefix(word: &str) -> usize {
    let encode_letter =
        |index: usize| word.as_bytes().get(index).map_or(0, |byte| usize::from(byte & 31));
    encode_letter(0) << (2 * BITS_PER_LETTER)
        | encode_letter(1) << BITS_PER_LETTER
        | encode_letter(2)
}

/// Whether folding leaves the result of [`encode_prefix`] unchanged.
#[inline]
fn has_stable_prefix(word: &str) -> bool {
    let get_byte = |index: usize| word.as_bytes().get(index).copied().unwrap_or_default();
    (get_byte(0) | get_byte(1) | get_byte(2)).is_ascii() && get_byte(1) != b'/'
}

/// `stem` without the letters that stemming may have added (`studi`, `usabl`, `hope`).
fn find_root<'a>(folded: &str, stem: &'a str) -> &'a str {
    let added_length =
        if stem.ends_with("ble") { 2 } else { usize::from(stem.ends_with(['e', 'i', 'l', 'y'])) };
    let shared_length = folded.bytes().zip(stem.bytes()).take_while(|(a, b)| a == b).count();
    &stem[..stem.ceil_char_boundary(shared_length.min(stem.len() - added_length).max(1))]
}

/// Maps words to terms, and caches the results, since stemming is the slow step.
pub struct Recognizer<'a> {
    vocabulary: &'a Vocabulary,
    cache: FxHashMap<Box<str>, Option<FeatureId>>,
}

impl<'a> Recognizer<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, cache: FxHashMap::default() }
    }

    #[inline]
    pub fn recognize_term(&mut self, word: &str) -> Option<FeatureId> {
        if !self.vocabulary.prefix_filter[encode_prefix(word)] && has_stable_prefix(word) {
            return None;
        }
        self.look_up_word(word)
    }

    fn look_up_word(&mut self, word: &str) -> Option<FeatureId> {
        if word.starts_with(is_cjk) {
            return self.vocabulary.find_term(word);
        }
        if let Some(&term) = self.cache.get(word) {
            return term;
        }
        let folded = words::fold_word(word);
        let mut prefixes = (1..=folded.len()).filter_map(|end| folded.get(..end));
        let has_root = prefixes.any(|prefix| self.vocabulary.roots.contains(prefix));
        let term = if has_root && !lexicon::is_stop_word(&folded) {
            self.vocabulary.find_term(&words::stem_word(&folded))
        } else {
            None
        };
        self.cache.insert(word.into(), term);
        term
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefix_filter_accepts_every_inflection() {
        for (first, second) in [
            ("studies", "Study"),
            ("usability", "usable"),
            ("hoping", "hope"),
            ("ab", "A/B"),
            ("cafe", "Café"),
            ("тесты", "Тест"),
        ] {
            for (prompt, word) in [(first, second), (second, first)] {
                let vocabulary = Vocabulary::from_queries(&[Query::new(prompt)]);
                assert_eq!(Recognizer::new(&vocabulary).recognize_term(word), Some(0), "{prompt}");
            }
        }
    }
}
