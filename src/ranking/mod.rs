//! Ranks skills for a prompt, using only the skills' own text and triggers.
//!
//! No index is stored, so none goes stale. Each run reads the skills once and counts only the
//! terms that its queries use.

mod batches;
mod byte_runs;
mod disclaimers;
pub mod evals;
mod fields;
mod index;
mod lexicon;
pub mod overlaps;
mod query;
mod ranker;
mod reason;
mod relevance;
mod triggers;
mod vocabulary;
mod words;

pub use ranker::{Match, Ranker};
pub use reason::{MatchReason, format_reasons};
pub use triggers::RankingContext;
