//! Finds the skills whose descriptions compete for the same prompts.
//!
//! Descriptions are compared as TF-IDF vectors. Each is compared with a bounded number of
//! candidates that share its rarest terms, so the work is linear in the size of the catalog.

use rustc_hash::FxHashMap;

use super::batches::split_into_batches;
use super::{fields, lexicon, words};
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::skill::Skill;
use crate::util::parallel;

/// The minimum cosine similarity of a reported pair.
const MIN_SIMILARITY: f32 = 0.3;
const MAX_OVERLAPS_PER_SKILL: usize = 3;
/// The postings that are visited to find the candidates for one skill.
const MAX_POSTINGS_PER_SKILL: usize = 256;
const MAX_POSTINGS_PER_TERM: usize = 48;
/// The best candidates, whose exact similarity is computed.
const MAX_COMPARISONS: usize = 12;
const MAX_SHARED_WORDS: usize = 8;

#[derive(Clone, Debug)]
pub struct Overlap<'a> {
    pub skills: [&'a CatalogEntry; 2],
    /// From 0 to 1.
    pub similarity: f32,
    /// The most significant first.
    pub shared_words: Vec<String>,
}

type TermId = u32;
/// Two skill indices, in ascending order.
type SkillPair = [usize; 2];
/// Weights of unit length, sorted by term.
type SparseVector = Vec<(TermId, f32)>;

/// The most similar pair first.
pub fn find_overlaps(catalog: &Catalog) -> Vec<Overlap<'_>> {
    let entries: Vec<_> = catalog.entries.iter().filter(|entry| is_compared(entry)).collect();
    let batches = parallel::map(split_into_batches(&entries), TokenizedBatch::from_entries);
    let space = VectorSpace::new(batches);
    let indices: Vec<_> = (0..entries.len()).collect();
    let mut pairs = parallel::map(split_into_batches(&indices), |batch| {
        batch.iter().flat_map(|&index| space.find_similar_skills(index)).collect::<Vec<_>>()
    })
    .concat();
    pairs.sort_unstable_by(compare_descending);
    pairs.dedup();
    parallel::map(pairs, |(pair, similarity)| Overlap {
        skills: pair.map(|index| entries[index]),
        similarity,
        shared_words: space.list_shared_words(pair),
    })
}

/// Whether [`find_overlaps`] compares the description of `entry`.
pub fn is_compared(entry: &CatalogEntry) -> bool {
    matches!(entry.status, Status::Active | Status::Conditional) && entry.is_model_invocable()
}

#[derive(Default)]
struct TokenizedBatch {
    words: Vec<StemmedWord>,
    /// By skill: indices into `words`.
    descriptions: Vec<Vec<usize>>,
}

struct StemmedWord {
    lowercase: String,
    stem: String,
}

impl TokenizedBatch {
    fn from_entries(entries: &[&CatalogEntry]) -> Self {
        let mut batch = Self::default();
        let mut indices_by_word = FxHashMap::<String, usize>::default();
        for entry in entries {
            let skill = entry.get_path().and_then(|path| Skill::read_head(path).ok());
            let description = skill.as_ref().map(fields::extract_description).unwrap_or_default();
            let mut word_indices = Vec::new();
            words::for_each_word(&description, |word| {
                let folded = words::fold_word(word.text);
                if let Some(&index) = indices_by_word.get(&*folded) {
                    word_indices.push(index);
                } else if !lexicon::is_stop_word(&folded) {
                    word_indices.push(batch.words.len());
                    indices_by_word.insert(folded.to_string(), batch.words.len());
                    let stem = words::stem_word(&folded);
                    batch.words.push(StemmedWord { lowercase: word.text.to_lowercase(), stem });
                }
            });
            batch.descriptions.push(word_indices);
        }
        batch
    }
}

#[derive(Default)]
struct VectorSpace {
    terms: Vec<TermEntry>,
    /// By skill.
    vectors: Vec<SparseVector>,
}

struct TermEntry {
    /// The first inflection that was seen.
    word: String,
    weight: f32,
    /// The skills that use the term, in ascending order.
    skill_indices: Vec<usize>,
}

impl VectorSpace {
    fn new(batches: Vec<TokenizedBatch>) -> Self {
        let mut space = Self::default();
        let mut ids_by_stem = FxHashMap::<String, TermId>::default();
        for batch in batches {
            let mut term_ids = Vec::with_capacity(batch.words.len());
            for StemmedWord { lowercase, stem } in batch.words {
                let entry = ids_by_stem.entry(stem);
                term_ids.push(*entry.or_insert_with_key(|stem| space.add_term(lowercase, stem)));
            }
            for word_indices in batch.descriptions {
                space.add_vector(word_indices.iter().map(|&index| term_ids[index]).collect());
            }
        }
        space.apply_weights();
        space
    }

    fn add_term(&mut self, word: String, stem: &str) -> TermId {
        let weight = lexicon::get_term_weight(stem);
        self.terms.push(TermEntry { word, weight, skill_indices: Vec::new() });
        self.terms.len() as TermId - 1
    }

    fn add_vector(&mut self, mut term_ids: Vec<TermId>) {
        term_ids.sort_unstable();
        let mut vector = SparseVector::new();
        for occurrences in term_ids.chunk_by(PartialEq::eq) {
            let term_id = occurrences[0];
            vector.push((term_id, (occurrences.len() as f32).sqrt()));
            self.terms[term_id as usize].skill_indices.push(self.vectors.len());
        }
        self.vectors.push(vector);
    }

    /// Multiplies each frequency by its term's IDF, and normalizes each vector.
    fn apply_weights(&mut self) {
        for term in &mut self.terms {
            term.weight *= lexicon::compute_idf(term.skill_indices.len(), self.vectors.len());
        }
        for vector in &mut self.vectors {
            for (term_id, weight) in vector.iter_mut() {
                *weight *= self.terms[*term_id as usize].weight;
            }
            let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (_, weight) in vector {
                *weight /= length;
            }
        }
    }

    /// The pairs of `skill_index` and its most similar skills, each with its similarity.
    fn find_similar_skills(&self, skill_index: usize) -> Vec<(SkillPair, f32)> {
        let mut pairs = Vec::new();
        for (other_index, _) in select_top(self.find_candidates(skill_index), MAX_COMPARISONS) {
            let pair = [skill_index.min(other_index), skill_index.max(other_index)];
            let similarity = self.iter_products(pair).map(|(_, product)| product).sum::<f32>();
            if similarity >= MIN_SIMILARITY {
                pairs.push((pair, similarity.min(1.0)));
            }
        }
        select_top(pairs, MAX_OVERLAPS_PER_SKILL)
    }

    /// The skills that share the heaviest terms of `skill_index`, each with an estimated similarity.
    fn find_candidates(&self, skill_index: usize) -> Vec<(usize, f32)> {
        let mut vector = self.vectors[skill_index].clone();
        vector.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        let postings = vector.into_iter().flat_map(|(term_id, weight)| {
            let indices = &self.terms[term_id as usize].skill_indices;
            // Wrap around from `skill_index`, so that the limit does not always omit the same skills.
            let (before, after) =
                indices.split_at(indices.partition_point(|&index| index < skill_index));
            let other_indices = after.iter().skip(1).chain(before).take(MAX_POSTINGS_PER_TERM);
            other_indices.map(move |&other_index| (other_index, weight))
        });
        let mut estimates = FxHashMap::<usize, f32>::default();
        estimates.reserve(MAX_POSTINGS_PER_SKILL);
        for (other_index, weight) in postings.take(MAX_POSTINGS_PER_SKILL) {
            *estimates.entry(other_index).or_default() += weight * weight;
        }
        estimates.into_iter().collect()
    }

    /// The contribution of each shared term to the dot product.
    fn iter_products(&self, [first, second]: SkillPair) -> impl Iterator<Item = (TermId, f32)> {
        let mut other_terms = self.vectors[second].iter().peekable();
        self.vectors[first].iter().filter_map(move |&(term_id, weight)| {
            while other_terms.next_if(|(other_id, _)| *other_id < term_id).is_some() {}
            let (_, other_weight) = other_terms.next_if(|(other_id, _)| *other_id == term_id)?;
            Some((term_id, weight * other_weight))
        })
    }

    fn list_shared_words(&self, pair: SkillPair) -> Vec<String> {
        let products = select_top(self.iter_products(pair).collect(), MAX_SHARED_WORDS);
        products.into_iter().map(|(term_id, _)| self.terms[term_id as usize].word.clone()).collect()
    }
}

/// The `count` items with the highest scores, in descending order.
fn select_top<T: Ord>(mut items: Vec<(T, f32)>, count: usize) -> Vec<(T, f32)> {
    if items.len() > count {
        items.select_nth_unstable_by(count, compare_descending);
        items.truncate(count);
    }
    items.sort_unstable_by(compare_descending);
    items
}

/// Orders by descending score, and then by key.
fn compare_descending<T: Ord>(left: &(T, f32), right: &(T, f32)) -> std::cmp::Ordering {
    right.1.total_cmp(&left.1).then(left.0.cmp(&right.0))
}
