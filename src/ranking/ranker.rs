//! Combines explicit triggers with relevance, and decides which matches to suggest.

use super::fields::Field;
use super::index::Index;
use super::query::Query;
use super::reason::MatchReason;
use super::relevance::{CONFIDENCE_THRESHOLD, Scorer};
use super::triggers::RankingContext;
use crate::catalog::{Catalog, CatalogEntry};
use crate::config::Config;

/// Relevance is below 1, so one explicit trigger exceeds any relevance.
const TRIGGER_SCORE: f32 = 1.0;
const MAX_SCORED_TRIGGERS: usize = 8;
const MENTION_SCORE: f32 = 10.0;

const MAX_SUGGESTIONS: usize = 3;
/// How far below the best score a match may be and still be suggested.
const SUGGESTION_MARGIN: f32 = 0.12;
const MAX_WORDS_PER_REASON: usize = 6;

#[derive(Clone, Debug)]
pub struct Match<'a> {
    pub entry: &'a CatalogEntry,
    /// Relevance from 0 to 1, plus 1 for each explicit trigger and 10 for a mention.
    pub score: f32,
    /// Whether the hook would suggest the skill.
    pub is_suggested: bool,
    /// Strongest first.
    pub reasons: Vec<MatchReason>,
}

/// Ranks the skills that a model may invoke.
#[derive(Clone, Copy)]
pub struct Ranker<'a> {
    pub catalog: &'a Catalog,
    pub config: &'a Config,
    pub context: &'a RankingContext,
}

impl<'a> Ranker<'a> {
    /// At most `limit` matches, best first. Skills with a score of 0 are excluded.
    pub fn rank_skills(self, prompt: &str, limit: usize) -> Vec<Match<'a>> {
        self.rank_queries(&[Query::new(prompt)], limit).pop().unwrap_or_default()
    }

    /// The confident matches, at most three.
    pub fn suggest_skills(self, prompt: &str) -> Vec<Match<'a>> {
        let mut matches = self.rank_skills(prompt, MAX_SUGGESTIONS);
        matches.retain(|candidate| candidate.is_suggested);
        matches
    }

    /// The matches of each of `queries`, from a single read of the skills.
    pub(super) fn rank_queries(self, queries: &[Query], limit: usize) -> Vec<Vec<Match<'a>>> {
        let entries: Vec<_> = self.catalog.iter_invocable().collect();
        let index = Index::new(&entries, self.config, queries);
        let scorer = Scorer::new(&index);
        queries.iter().map(|query| self.rank_query(&index, &scorer, query, limit)).collect()
    }

    fn rank_query(
        self,
        index: &Index<'a>,
        scorer: &Scorer,
        query: &Query,
        limit: usize,
    ) -> Vec<Match<'a>> {
        let relevance = scorer.compute_relevance(query);
        let mut candidates = Vec::new();
        for (document_index, document) in index.documents.iter().enumerate() {
            let entry = document.entry;
            let mut reasons = document.triggers.find_matches(entry, query, self.context);
            let mut score = relevance[document_index]
                + TRIGGER_SCORE * reasons.len().min(MAX_SCORED_TRIGGERS) as f32;
            if is_mentioned(entry, query) {
                score += MENTION_SCORE;
                reasons.insert(0, MatchReason::Named);
            } else if score == 0.0 || document.triggers.has_negative_match(query) {
                continue;
            }
            candidates.push((document_index, Match { entry, score, is_suggested: false, reasons }));
        }
        candidates.sort_by(|(_, left), (_, right)| right.score.total_cmp(&left.score));
        candidates.truncate(limit);

        let best_score = candidates.first().map_or(0.0, |(_, best)| best.score);
        let threshold = compute_suggestion_threshold(best_score, query);
        let mut matches = Vec::new();
        for (document_index, mut candidate) in candidates {
            candidate.is_suggested =
                matches.len() < MAX_SUGGESTIONS && candidate.score >= threshold;
            if let Some(quote) = index.documents[document_index].find_quote(query) {
                candidate.reasons.push(MatchReason::Quote(quote.into()));
            }
            candidate.reasons.extend(collect_word_reasons(index, document_index, query));
            matches.push(candidate);
        }
        matches
    }
}

fn is_mentioned(entry: &CatalogEntry, query: &Query) -> bool {
    query.mentions.iter().any(|name| *name == entry.name || entry.alias.as_ref() == Some(name))
}

fn compute_suggestion_threshold(best_score: f32, query: &Query) -> f32 {
    if query.is_command {
        // The user has already selected a skill.
        MENTION_SCORE
    } else if (CONFIDENCE_THRESHOLD..TRIGGER_SCORE).contains(&best_score) {
        best_score - SUGGESTION_MARGIN
    } else {
        CONFIDENCE_THRESHOLD
    }
}

struct SharedWord<'a> {
    word: &'a str,
    field: Field,
    document_frequency: usize,
}

/// The words of `query`, grouped by the most significant field that has each, the rarest first.
fn collect_word_reasons(index: &Index, document_index: usize, query: &Query) -> Vec<MatchReason> {
    let mut shared_words = Vec::new();
    for term in &query.terms {
        let Some(feature) = index.vocabulary.find_term(&term.stem) else { continue };
        let postings = &index.postings[feature];
        let Ok(posting_index) =
            postings.binary_search_by_key(&document_index, |posting| posting.document_index)
        else {
            continue;
        };
        let field = match postings[posting_index].get_best_field() {
            Field::Quote => Field::Description,
            field => field,
        };
        shared_words.push(SharedWord {
            word: &term.word,
            field,
            document_frequency: postings.len(),
        });
    }
    shared_words.sort_by_key(|shared| (shared.field, shared.document_frequency));
    let mut reasons = Vec::new();
    for group in shared_words.chunk_by(|left, right| left.field == right.field) {
        let words = group.iter().take(MAX_WORDS_PER_REASON).map(|shared| shared.word.into());
        reasons.push(MatchReason::Words { field: group[0].field, words: words.collect() });
    }
    reasons
}
