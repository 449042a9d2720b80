//! Finds the intended word for a misspelled one.

/// The comparison takes quadratic time, and no typed name is longer than this.
const MAX_CANDIDATE_BYTES: usize = 160;

/// The candidate nearest to `word`, ignoring case, if it is near enough to be a typo.
pub fn find_closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let max_distance = (length / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.len() <= MAX_CANDIDATE_BYTES
                && candidate.chars().count().abs_diff(length) <= max_distance
        })
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance)
        .min()
        .map(|(_, candidate)| candidate)
}
