//! Ordered rules that match skill names, either literally or with `*` and `?`.

use std::collections::HashMap;

use super::activation::ActivationOverride;

/// The last rule that matches a name applies. Each rule is stored with its index.
#[derive(Clone, Debug, Default)]
pub struct NameRules {
    literals: HashMap<String, Vec<(usize, ActivationOverride)>>,
    patterns: Vec<(usize, Vec<char>, ActivationOverride)>,
    rule_count: usize,
}

impl NameRules {
    pub fn push(&mut self, pattern: &str, setting: ActivationOverride) {
        if pattern.contains(['*', '?']) {
            self.patterns.push((self.rule_count, pattern.chars().collect(), setting));
        } else {
            self.literals.entry(pattern.into()).or_default().push((self.rule_count, setting));
        }
        self.rule_count += 1;
    }

    pub fn get(&self, name: &str) -> Option<&ActivationOverride> {
        let literal = self.literals.get(name).and_then(|rules| rules.last());
        let min_index = literal.map_or(0, |(index, _)| *index);
        let later = self.patterns.iter().rev().take_while(|(index, ..)| *index >= min_index);
        let mut matching = later.filter(|(_, pattern, _)| matches_pattern(pattern, name));
        matching.next().map(|(.., setting)| setting).or(literal.map(|(_, setting)| setting))
    }
}

/// Unlike in a glob, brackets and braces are literal, and `?` matches a character, not a byte.
pub(super) fn matches_pattern(pattern: &[char], name: &str) -> bool {
    let (mut pattern, mut name) = (pattern, name.chars());
    // The pattern after the last `*`, and the text that this `*` has not consumed.
    let mut backtrack = None;
    loop {
        if let ['*', rest @ ..] = pattern {
            pattern = rest;
            backtrack = Some((rest, name.clone()));
            continue;
        }
        match (pattern, name.next(), &mut backtrack) {
            (_, None, _) => return pattern.is_empty(),
            ([expected, rest @ ..], Some(actual), _) if [actual, '?'].contains(expected) => {
                pattern = rest;
            }
            (_, _, Some((rest, unconsumed))) => {
                unconsumed.next();
                (pattern, name) = (*rest, unconsumed.clone());
            }
            (_, _, None) => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn pattern_interprets_only_star_and_question_mark() {
        for (pattern, name, expected) in [
            ("*", "", true),
            ("a*b*c", "abxbc", true),
            ("a*b", "abc", false),
            ("t?a", "téa", true),
            ("t?a", "ta", false),
            ("[t]*", "tea", false),
            ("[t]*", "[t]ea", true),
        ] {
            let characters: Vec<_> = pattern.chars().collect();
            assert_eq!(super::matches_pattern(&characters, name), expected, "{pattern} {name}");
        }
    }
}
