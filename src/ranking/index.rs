//! An inverted index of only the terms that the queries use, built in one pass over the skills.

use super::batches::split_into_batches;
use super::fields::{self, Field};
use super::query::{Phrase, Query};
use super::triggers::Triggers;
use super::vocabulary::{FeatureId, Recognizer, Vocabulary};
use super::{lexicon, words};
use crate::catalog::CatalogEntry;
use crate::config::Config;
use crate::skill::Skill;
use crate::util::parallel;

/// All bodies share this budget, which keeps the hook fast in a catalog of thousands.
/// A body states its subject near its start.
const TOTAL_BODY_BYTES: usize = 8 << 20;
const MIN_BODY_BYTES: usize = 2 << 10;
const MAX_BODY_BYTES: usize = 64 << 10;

/// How often a feature occurs in each [`Field`].
type FieldCounts = [u8; Field::ALL.len()];

pub struct Index<'a> {
    pub vocabulary: Vocabulary,
    pub documents: Vec<Document<'a>>,
    /// By feature, each sorted by document.
    pub postings: Vec<Vec<Posting>>,
}

/// The occurrences of one feature in one document.
#[derive(Clone, Copy)]
pub struct Posting {
    pub document_index: usize,
    pub counts: FieldCounts,
}

impl Posting {
    /// The most significant field in which the feature occurs.
    pub fn get_best_field(&self) -> Field {
        Field::ALL.into_iter().find(|&field| self.counts[field as usize] > 0).unwrap_or(Field::Body)
    }
}

/// What remains of a skill once its text has been counted.
pub struct Document<'a> {
    pub entry: &'a CatalogEntry,
    pub summary_word_count: usize,
    pub body_word_count: usize,
    pub triggers: Triggers,
    /// The quoted phrases that contain a term of some query.
    quotes: Vec<(String, Phrase)>,
}

impl Document<'_> {
    /// A quoted phrase of several words that `query` contains.
    pub fn find_quote(&self, query: &Query) -> Option<&str> {
        self.quotes
            .iter()
            .find(|(_, phrase)| phrase.is_compound() && query.phrase.contains(phrase))
            .map(|(quote, _)| quote.as_str())
    }
}

impl<'a> Index<'a> {
    pub fn new(entries: &[&'a CatalogEntry], config: &Config, queries: &[Query]) -> Self {
        let vocabulary = Vocabulary::from_queries(queries);
        let body_bytes =
            (TOTAL_BODY_BYTES / entries.len().max(1)).clamp(MIN_BODY_BYTES, MAX_BODY_BYTES);
        let batches = parallel::map(split_into_batches(entries), |batch| {
            let mut counter = FeatureCounter::new(&vocabulary);
            let counted =
                batch.iter().filter_map(|entry| counter.count_skill(entry, config, body_bytes));
            counted.collect::<Vec<_>>()
        });
        let mut postings = vec![Vec::new(); vocabulary.count_features()];
        let mut documents = Vec::with_capacity(entries.len());
        for (document, features) in batches.into_iter().flatten() {
            for (feature, counts) in features {
                postings[feature].push(Posting { document_index: documents.len(), counts });
            }
            documents.push(document);
        }
        Self { vocabulary, documents, postings }
    }
}

struct FeatureCounter<'a> {
    vocabulary: &'a Vocabulary,
    recognizer: Recognizer<'a>,
    /// By feature, for the current skill.
    counts: Vec<FieldCounts>,
    /// The features whose counts are not all zero.
    seen_features: Vec<FeatureId>,
}

#[derive(Default)]
struct PassageSummary {
    word_count: usize,
    has_term: bool,
}

impl<'a> FeatureCounter<'a> {
    fn new(vocabulary: &'a Vocabulary) -> Self {
        Self {
            vocabulary,
            recognizer: Recognizer::new(vocabulary),
            counts: vec![FieldCounts::default(); vocabulary.count_features()],
            seen_features: Vec::new(),
        }
    }

    /// `None` if `entry` has no file, or its file was removed after the catalog was loaded.
    fn count_skill<'e>(
        &mut self,
        entry: &'e CatalogEntry,
        config: &Config,
        body_bytes: usize,
    ) -> Option<(Document<'e>, Vec<(FeatureId, FieldCounts)>)> {
        let skill = Skill::read(entry.get_path()?).ok()?;
        let description = fields::extract_description(&skill);
        let triggers = Triggers::new(entry, &skill, config);
        let mut quotes = Vec::new();
        for quote in fields::find_quotes(&description) {
            if self.count_passage(Field::Quote, quote).has_term {
                quotes.push((quote.trim_end_matches([',', '.']).into(), Phrase::new(quote)));
            }
        }
        self.count_passage(Field::Name, &fields::join_names(entry));
        let mut summary_word_count =
            self.count_passage(Field::Description, &description).word_count;
        let tags =
            ["tags", "keywords"].map(|key| fields::iter_items(fields::find_value(&skill, key)));
        for tag in tags.into_iter().flatten().chain(triggers.iter_tags()) {
            summary_word_count += self.count_passage(Field::Tags, tag).word_count;
        }
        let body = skill.get_body();
        let mut body_word_count = 0;
        fields::for_each_passage(&body[..body.floor_char_boundary(body_bytes)], |field, text| {
            body_word_count += self.count_passage(field, text).word_count;
        });
        let take_counts = |feature| (feature, std::mem::take(&mut self.counts[feature]));
        let features = self.seen_features.drain(..).map(take_counts).collect();
        Some((Document { entry, summary_word_count, body_word_count, triggers, quotes }, features))
    }

    fn count_passage(&mut self, field: Field, text: &str) -> PassageSummary {
        let mut summary = PassageSummary::default();
        let mut previous_term = None;
        words::for_each_word(text, |word| {
            summary.word_count += 1;
            if previous_term.is_some() && word.starts_clause() {
                previous_term = None;
            }
            if let Some(term) = self.recognizer.recognize_term(word.text) {
                summary.has_term = true;
                self.increment_count(field, term);
                if let Some(first) = previous_term.replace(term)
                    && let Some(pair) = self.vocabulary.find_pair(first, term)
                {
                    self.increment_count(field, pair);
                }
            } else if previous_term.is_some()
                && !lexicon::is_stop_word(&words::fold_word(word.text))
            {
                previous_term = None;
            }
        });
        summary
    }

    fn increment_count(&mut self, field: Field, feature: FeatureId) {
        let counts = &mut self.counts[feature];
        if *counts == FieldCounts::default() {
            self.seen_features.push(feature);
        }
        counts[field as usize] = counts[field as usize].saturating_add(1);
    }
}
