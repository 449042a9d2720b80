//! Explicit triggers, from the frontmatter or from `skills.toml`.

use std::path::{Path, PathBuf};

use ignore::types::TypesBuilder;

use super::fields::{find_value, iter_items};
use super::query::{Phrase, Query};
use super::reason::MatchReason;
use crate::catalog::{self, CatalogEntry};
use crate::config::Config;
use crate::skill::Skill;
use crate::util::paths;

/// Common language names, and the names of ripgrep's file types for them.
const LANGUAGE_ALIASES: [(&str, &str); 7] = [
    ("javascript", "js"),
    ("typescript", "ts"),
    ("golang", "go"),
    ("c++", "cpp"),
    ("c#", "csharp"),
    ("shell", "sh"),
    ("bash", "sh"),
];

/// The inputs of a ranking other than the prompt.
#[derive(Clone, Debug, Default)]
pub struct RankingContext {
    /// The subagent that will run the task.
    pub subagent: Option<String>,
    /// The files of the skills that the subagent's definition lists.
    pub preloaded_files: Vec<PathBuf>,
    /// The phase of the workflow.
    pub phase: Option<String>,
    /// The languages of the open files, from [`Self::detect_languages`].
    pub languages: Vec<String>,
}

impl RankingContext {
    /// The file type names and the extensions of `files`.
    pub fn detect_languages(files: &[PathBuf]) -> Vec<String> {
        if files.is_empty() {
            return Vec::new();
        }
        let file_names: Vec<_> = files.iter().map(|file| paths::get_file_name(file)).collect();
        let mut languages = Vec::new();
        for file_type in TypesBuilder::new().add_defaults().definitions() {
            let mut globs = file_type.globs().iter();
            if globs.any(|glob| file_names.iter().any(|name| matches_type_glob(glob, name))) {
                languages.push(file_type.name().into());
            }
        }
        let extensions = files.iter().filter_map(|file| file.extension()?.to_str());
        languages.extend(extensions.map(String::from));
        languages
    }

    fn has_language(&self, language: &str) -> bool {
        let language = language.to_lowercase();
        let alias = LANGUAGE_ALIASES.into_iter().find(|&(name, _)| name == language);
        let type_name = alias.map_or(language.as_str(), |(_, type_name)| type_name);
        self.languages.iter().any(|detected| detected == type_name)
    }
}

/// Compiling a glob set for each of 200 file types would take longer than the ranking.
fn matches_type_glob(glob: &str, file_name: &str) -> bool {
    match glob.strip_prefix('*') {
        Some(suffix) if suffix.contains('[') => {
            catalog::matches_any(&[glob.into()], Path::new(file_name))
        }
        Some(suffix) => file_name.ends_with(suffix),
        None => file_name == glob,
    }
}

struct Keyword {
    text: String,
    phrase: Phrase,
}

pub struct Triggers {
    keywords: Vec<Keyword>,
    negative_phrases: Vec<Phrase>,
    subagents: Vec<String>,
    phases: Vec<String>,
    languages: Vec<String>,
}

impl Triggers {
    pub fn new(entry: &CatalogEntry, skill: &Skill, config: &Config) -> Self {
        let declared = find_value(skill, "triggers");
        let iter_declared = |key| iter_items(declared.and_then(|triggers| triggers.get(key)));
        // A keyword of only stop words, such as "how do I", would match most prompts.
        let mut keyword_texts: Vec<_> = iter_items(declared)
            .chain(iter_declared("keywords"))
            .filter(|keyword| !Query::new(keyword).terms.is_empty())
            .collect();
        let mut negative_phrases = Vec::new();
        let names = [Some(&entry.name), Some(&entry.directory_name), entry.declared_name.as_ref()];
        if let Some(configured) = names.into_iter().find_map(|name| config.triggers.get(name?)) {
            keyword_texts
                .extend(configured.phrases.iter().chain(&configured.terms).map(String::as_str));
            negative_phrases.extend(configured.negative.iter().map(|text| Phrase::new(text)));
        }
        let mut keywords: Vec<_> = keyword_texts
            .into_iter()
            .map(|text| Keyword { text: text.into(), phrase: Phrase::new(text) })
            .collect();
        keywords.dedup_by(|left, right| left.phrase == right.phrase);
        Self {
            keywords,
            negative_phrases,
            subagents: iter_declared("agents").map(String::from).collect(),
            phases: iter_declared("phases").map(String::from).collect(),
            languages: iter_declared("languages").map(String::from).collect(),
        }
    }

    /// The triggers that are also indexed as tags.
    pub fn iter_tags(&self) -> impl Iterator<Item = &str> {
        let keywords = self.keywords.iter().map(|keyword| &keyword.text);
        keywords.chain(&self.languages).map(String::as_str)
    }

    pub fn has_negative_match(&self, query: &Query) -> bool {
        self.negative_phrases.iter().any(|phrase| query.phrase.contains(phrase))
    }

    /// The triggers that match, including `paths` and a subagent's `skills:` list.
    pub fn find_matches(
        &self,
        entry: &CatalogEntry,
        query: &Query,
        context: &RankingContext,
    ) -> Vec<MatchReason> {
        let mut reasons = Vec::new();
        for keyword in &self.keywords {
            if query.phrase.contains(&keyword.phrase) {
                reasons.push(MatchReason::Keyword(keyword.text.clone()));
            }
        }
        let is_preloaded =
            context.preloaded_files.iter().any(|file| entry.get_path() == Some(file));
        if let Some(subagent) = &context.subagent
            && (is_preloaded || contains_ignoring_case(&self.subagents, subagent))
        {
            reasons.push(MatchReason::Subagent(subagent.clone()));
        }
        if let Some(phase) = &context.phase
            && contains_ignoring_case(&self.phases, phase)
        {
            reasons.push(MatchReason::Phase(phase.clone()));
        }
        if let Some(language) = self.languages.iter().find(|name| context.has_language(name)) {
            reasons.push(MatchReason::Language(language.clone()));
        }
        // A skill with `paths` is invocable only after a file has matched them.
        if !entry.path_patterns.is_empty() {
            reasons.push(MatchReason::Paths(entry.path_patterns.clone()));
        }
        reasons
    }
}

fn contains_ignoring_case(names: &[String], expected: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(expected))
}
