//! Regular expressions that are compiled on first use.

use std::sync::OnceLock;

use regex_automata::meta::Regex;

/// Classes such as `\w` and case folding are ASCII only. A negated class needs `(?u:…)`.
pub(super) struct Pattern {
    source: &'static str,
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, regex: OnceLock::new() }
    }

    fn get_regex(&self) -> Option<&Regex> {
        let regex = self.regex.get_or_init(|| {
            let result = Regex::new(&format!("(?x-u){}", self.source));
            debug_assert!(result.is_ok(), "{result:?}");
            result.ok()
        });
        regex.as_ref()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.get_regex().is_some_and(|regex| regex.is_match(text))
    }

    /// For each match, the offset and the text of the first capture group that took part in it.
    pub fn iter_captures<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let matches = self.get_regex().into_iter().flat_map(move |regex| regex.captures_iter(text));
        matches.filter_map(|captures| {
            let span = captures.iter().skip(1).flatten().next()?;
            Some((span.start, text.get(span.range())?))
        })
    }
}
