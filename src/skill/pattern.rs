//! Selection of skills by a NAME argument, which is an exact name or a glob.

use globset::Glob;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("`{pattern}` is neither a skill's name nor a valid glob: {cause}")]
    Invalid { pattern: String, cause: globset::ErrorKind },
    #[error("no skill matches `{0}`")]
    NoMatch(String),
}

/// Whether `input` has a glob metacharacter.
pub fn is_glob(input: &str) -> bool {
    input.contains(['*', '?', '[', '{'])
}

/// Splits `list` at each comma that is not inside a glob's `{...}`.
pub fn split_patterns(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    list.split(move |character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    })
}

/// The `candidates` whose name is exactly `input`, or else those that match it as a glob.
/// The result is never empty, and keeps the order of `candidates`.
pub fn select_by_name<T>(
    input: &str,
    candidates: impl IntoIterator<Item = T>,
    get_name: impl Fn(&T) -> &str,
) -> Result<Vec<T>, PatternError> {
    let mut selected = Vec::from_iter(candidates);
    if !is_glob(input) || selected.iter().any(|candidate| get_name(candidate) == input) {
        selected.retain(|candidate| get_name(candidate) == input);
    } else {
        let glob = Glob::new(input).map_err(|error| PatternError::Invalid {
            pattern: input.into(),
            cause: error.kind().clone(),
        })?;
        let matcher = glob.compile_matcher();
        selected.retain(|candidate| matcher.is_match(get_name(candidate)));
    }
    if selected.is_empty() { Err(PatternError::NoMatch(input.into())) } else { Ok(selected) }
}
