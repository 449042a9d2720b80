//! The relevance of each skill's text to a query: BM25F, on terms and on pairs of terms.
//!
//! The summary and the body are scored separately, so that a long body cannot dilute a description.

use super::fields::Field;
use super::index::Index;
use super::lexicon;
use super::query::Query;
use super::vocabulary::FeatureId;

/// The weight of one occurrence, by [`Field`]. A quote counts in addition to its description.
const FIELD_WEIGHTS: [f32; Field::ALL.len()] = [3.0, 0.3, 1.0, 1.0, 2.0, 1.0];

/// The BM25 parameters for the summary or for the body.
struct Bm25Parameters {
    /// `k1`: the frequency at which a feature earns half of its maximum score.
    saturation: f32,
    /// `b`: the strength of length normalization, from 0 to 1.
    length_normalization: f32,
    term_weight: f32,
    pair_weight: f32,
}

const SUMMARY: Bm25Parameters = Bm25Parameters {
    saturation: 2.0,
    length_normalization: 0.75,
    term_weight: 1.0,
    pair_weight: 0.6,
};
const BODY: Bm25Parameters = Bm25Parameters {
    saturation: 10.0,
    length_normalization: 0.9,
    term_weight: 1.5,
    pair_weight: 1.2,
};

const IDF_EXPONENT: f32 = 1.25;
/// A shorter body counts as this long, so that one word of a stub does not dominate.
const MIN_BODY_WORDS: usize = 200;
/// Prevents a query of one or two words from strongly matching every skill that mentions them.
const QUERY_SMOOTHING: f32 = 2.0;
/// The bonus for a summary that has every term of the query, which matches even without a body.
const COVERAGE_WEIGHT: f32 = 0.42;
const COVERAGE_SMOOTHING: f32 = 0.4;
/// The bonus for a query that contains a phrase that the description quotes.
const QUOTE_WEIGHT: f32 = 0.15;
/// The raw score that maps to a relevance of 0.5.
const MIDPOINT_SCORE: f32 = 0.455;

/// The minimum relevance of a match that is suggested to the model.
pub const CONFIDENCE_THRESHOLD: f32 = 0.5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FeatureKind {
    Term,
    Pair,
}

/// The divisors of a document's frequencies.
struct LengthNorms {
    summary: f32,
    body: f32,
}

#[derive(Clone, Copy, Default)]
struct Accumulator {
    score: f32,
    /// The sum of the squared weights of the query's terms that occur in the summary.
    covered_weight: f32,
}

impl Bm25Parameters {
    /// The length norm of each of `word_counts`.
    fn compute_norms(&self, word_counts: impl Iterator<Item = usize>) -> Vec<f32> {
        let lengths: Vec<_> = word_counts.map(|word_count| word_count as f32).collect();
        let mean = lengths.iter().sum::<f32>() / lengths.len() as f32;
        lengths
            .iter()
            .map(|length| 1.0 + self.length_normalization * (length / mean - 1.0))
            .collect()
    }

    fn compute_score(&self, kind: FeatureKind, weight: f32, idf: f32, frequency: f32) -> f32 {
        let kind_weight = match kind {
            FeatureKind::Term => self.term_weight,
            FeatureKind::Pair => self.pair_weight,
        };
        kind_weight * weight * idf * frequency / (frequency + self.saturation)
    }
}

pub struct Scorer<'a> {
    index: &'a Index<'a>,
    /// By document.
    norms: Vec<LengthNorms>,
}

impl<'a> Scorer<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        let documents = index.documents.iter();
        let summary_norms = SUMMARY
            .compute_norms(documents.clone().map(|document| document.summary_word_count.max(1)));
        let body_norms = BODY
            .compute_norms(documents.map(|document| document.body_word_count.max(MIN_BODY_WORDS)));
        let norms = summary_norms.into_iter().zip(body_norms);
        Self { index, norms: norms.map(|(summary, body)| LengthNorms { summary, body }).collect() }
    }

    /// By document, from 0 to 1. The scale is the same for any query and any catalog size.
    pub fn compute_relevance(&self, query: &Query) -> Vec<f32> {
        let vocabulary = &self.index.vocabulary;
        let mut accumulators = vec![Accumulator::default(); self.norms.len()];
        for term in &query.terms {
            if let Some(feature) = vocabulary.find_term(&term.stem) {
                self.score_feature(feature, FeatureKind::Term, term.weight, &mut accumulators);
            }
        }
        for &(first_index, second_index) in &query.pairs {
            let first = &query.terms[first_index];
            let second = &query.terms[second_index];
            if let Some(first_feature) = vocabulary.find_term(&first.stem)
                && let Some(second_feature) = vocabulary.find_term(&second.stem)
                && let Some(feature) = vocabulary.find_pair(first_feature, second_feature)
            {
                let weight = first.weight.max(second.weight);
                self.score_feature(feature, FeatureKind::Pair, weight, &mut accumulators);
            }
        }
        let total_weight = query.terms.iter().map(|term| term.weight).sum::<f32>();
        let total_squared_weight = query.terms.iter().map(|term| term.weight.powi(2)).sum::<f32>();
        let mut relevance = Vec::with_capacity(accumulators.len());
        for (accumulator, document) in accumulators.iter().zip(&self.index.documents) {
            let coverage = accumulator.covered_weight / (total_squared_weight + COVERAGE_SMOOTHING);
            let mut score = accumulator.score / (total_weight + QUERY_SMOOTHING).sqrt()
                + COVERAGE_WEIGHT * coverage * coverage;
            if document.find_quote(query).is_some() {
                score += QUOTE_WEIGHT;
            }
            relevance.push(score / (score + MIDPOINT_SCORE));
        }
        relevance
    }

    fn score_feature(
        &self,
        feature: FeatureId,
        kind: FeatureKind,
        weight: f32,
        accumulators: &mut [Accumulator],
    ) {
        let postings = &self.index.postings[feature];
        let summary_count =
            postings.iter().filter(|posting| posting.get_best_field().is_summary()).count();
        let [summary_idf, body_idf] = [summary_count, postings.len()]
            .map(|count| lexicon::compute_idf(count, self.norms.len()).powf(IDF_EXPONENT));
        for posting in postings {
            let norms = &self.norms[posting.document_index];
            let [name, quote, description, tags, heading, body] = Field::ALL.map(|field| {
                f32::from(posting.counts[field as usize]) * FIELD_WEIGHTS[field as usize]
            });
            let summary_frequency = name + (quote + description + tags) / norms.summary;
            let body_frequency = (heading + body) / norms.body;
            let accumulator = &mut accumulators[posting.document_index];
            accumulator.score +=
                SUMMARY.compute_score(kind, weight, summary_idf, summary_frequency);
            accumulator.score += BODY.compute_score(kind, weight, body_idf, body_frequency);
            if kind == FeatureKind::Term && summary_frequency > 0.0 {
                accumulator.covered_weight += weight.powi(2);
            }
        }
    }
}
