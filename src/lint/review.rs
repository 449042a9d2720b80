//! Lints a skill as it will be once installed, and finds the source files that it will lack.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::mention::iter_mentions;
use super::{Finding, InputLocation, LintError, LintInput, LintOptions, Linter, rules};
use crate::agents::{AgentSpec, DEFAULT_AGENT, TargetId};
use crate::config::{Config, Limits};
use crate::skill::files::SourceLocation;
use crate::skill::{SkillFiles, is_skill_file};
use crate::util::paths;
use crate::util::text::{LineTable, Span};

const OUTSIDE_RULE: &str = "outside-reference";
const MISSING_FILE_RULES: [&str; 3] = [OUTSIDE_RULE, "broken-link", "script-missing"];
const RESOURCE_DIRECTORIES: [&str; 4] = ["references/", "reference/", "shared/", "_shared/"];
const INSTRUCTION_WORDS: [&str; 8] =
    ["see", "read", "load", "run", "follow", "consult", "refer", "use"];
const EXAMPLE_WORDS: [&str; 6] = ["example", "like", "such", "create", "write", "save"];
/// How much of the line before a path is searched for those words.
const MAX_PREFIX_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error("failed to read the skill for linting: {0}")]
    Read(#[from] io::Error),
    #[error("failed to run the linter: {0}")]
    Lint(#[from] LintError),
}

/// Lints skills that are not installed yet. It applies neither a skill's own suppressions nor the
/// project's rule levels, so that nothing hides a finding from the review.
pub struct ReviewLinter {
    linter: Linter,
    /// The agent in whose skills directory the files will be.
    agent: &'static AgentSpec,
    /// By a skill's parent directory, the entry names in it and above it within the source.
    outer_names: Mutex<HashMap<PathBuf, Arc<HashSet<OsString>>>>,
}

impl ReviewLinter {
    /// The first of `agents` gets the files, and the others get symlinks to them.
    pub fn new(agents: &[&'static AgentSpec], limits: Limits) -> Result<Self, ReviewError> {
        let agent = agents.first().copied().unwrap_or(DEFAULT_AGENT);
        let mut options = LintOptions { ignores_suppressions: true, ..LintOptions::default() };
        // The default rules describe the default agent.
        if agents.iter().any(|&agent| agent != DEFAULT_AGENT) {
            options.targets =
                agents.iter().filter_map(|&agent| TargetId::from_agent(agent)).collect();
        }
        let linter = Linter::new(&Config { limits, ..Config::default() }, options)?;
        Ok(Self { linter, agent, outer_names: Mutex::default() })
    }

    /// The findings for `files` installed as `name`: safety first, with paths relative to the skill.
    pub fn lint_skill(&self, name: &str, files: &SkillFiles) -> Result<Vec<Finding>, ReviewError> {
        let skills_directory = Path::new(self.agent.project_directory());
        let directory = skills_directory.join(name);
        // An excluded file is not installed, so a link to it will be broken.
        let installed_files = SkillFiles { excluded: Vec::new(), ..files.clone() };
        let location = InputLocation {
            has_authored_name: true,
            skills_directory: Some(skills_directory.into()),
            agent_id: Some(self.agent.id()),
            ..InputLocation::in_memory()
        };
        let input = LintInput::new(files.parse_skill(&directory)?, installed_files, location);
        let mut findings = self.linter.check_skill(&input).findings;
        for Finding { path, .. } in &mut findings {
            *path = path.strip_prefix(&directory).unwrap_or(path).into();
        }
        let outside_files = find_outside_files(files, self.list_outer_names(files).as_deref())?;
        findings.retain(|finding| !outside_files.is_duplicate(finding));
        findings.extend(outside_files.findings);
        findings.sort_by_key(|finding| (!finding.rule.is_safety_rule(), Reverse(finding.severity)));
        Ok(findings)
    }

    /// The names that a path to a file outside the skill can start with, if all are on disk.
    fn list_outer_names(&self, files: &SkillFiles) -> Option<Arc<HashSet<OsString>>> {
        let source = files.source.as_ref().filter(|source| source.committed_paths.is_none())?;
        let parent = paths::get_parent(&source.directory);
        let mut cache = self.outer_names.lock().unwrap_or_else(PoisonError::into_inner);
        let names = cache.entry(parent.into()).or_insert_with(|| {
            let directories = parent.ancestors().take_while(|path| path.starts_with(&source.root));
            let entries = directories.flat_map(Path::read_dir).flatten().flatten();
            Arc::new(entries.map(|entry| entry.file_name()).collect())
        });
        Some(Arc::clone(names))
    }
}

/// The files that the skill's Markdown needs from outside its directory.
#[derive(Default)]
struct OutsideFiles {
    /// One for each file.
    findings: Vec<Finding>,
    /// The columns of every mention of those files, by path and line.
    mentions: HashMap<(PathBuf, usize), Vec<Range<usize>>>,
}

impl OutsideFiles {
    /// Whether the linter's `finding` reports one of the same files as missing.
    fn is_duplicate(&self, finding: &Finding) -> bool {
        if !MISSING_FILE_RULES.contains(&finding.rule.name) {
            return false;
        }
        let column_ranges = self.mentions.get(&(finding.path.clone(), finding.line));
        column_ranges.into_iter().flatten().any(|range| range.contains(&finding.column))
    }
}

fn find_outside_files(
    files: &SkillFiles,
    outer_names: Option<&HashSet<OsString>>,
) -> Result<OutsideFiles, ReviewError> {
    let rule = rules::find_rule(OUTSIDE_RULE)?;
    let mut outside_files = OutsideFiles::default();
    let mut reported_paths = HashSet::new();
    for file in files.files.iter().filter(|file| file.path.to_lowercase().ends_with(".md")) {
        let Some(text) = file.read_text()? else { continue };
        let line_table = LazyCell::new(|| LineTable::new(&text));
        let document_path = Path::new(&file.path);
        let parent = paths::get_parent(document_path);
        let mentions: Vec<_> = find_path_mentions(&text)
            .filter(|(span, path)| {
                // Most words with a slash are prose, such as "and/or", and need no lookup.
                let first_name = OsStr::new(path.split('/').next().unwrap_or_default());
                outer_names.is_none_or(|names| names.contains(first_name))
                    || path.contains("./")
                    || is_resource_path(&text[span.clone()], path)
            })
            .filter(|(_, path)| !is_bundled(files, parent, path))
            .collect();

        for &(ref span, path) in &mentions {
            if reported_paths.contains(path) {
                continue;
            }
            let source_path =
                files.source.as_ref().and_then(|source| resolve_in_source(source, parent, path));
            if source_path.is_none() && !is_dependency(&text, span, path) {
                continue;
            }
            reported_paths.insert(path.to_owned());
            let message = format!(
                "the skill needs `{}`, which is not in its directory and is not installed",
                source_path.as_deref().unwrap_or(path)
            );
            let finding = Finding::for_file(rule, document_path, message)
                .with_span(&text, &line_table, span.clone())
                .with_help("copy that file into the installed skill");
            outside_files.findings.push(finding);
        }
        for (span, _) in mentions.iter().filter(|(_, path)| reported_paths.contains(*path)) {
            let line = line_table.get_line_number(span.start);
            let column = line_table.get_column(&text, span.start);
            let columns = column..column + text[span.clone()].chars().count();
            outside_files.mentions.entry((document_path.into(), line)).or_default().push(columns);
        }
    }
    Ok(outside_files)
}

/// Whether `path`, from the directory `parent` or from the skill's own, is one of `files`.
fn is_bundled(files: &SkillFiles, parent: &Path, path: &str) -> bool {
    [parent.join(path), path.into()].iter().any(|candidate| {
        files.get(&paths::to_slash_string(&paths::normalize_path(candidate))).is_some()
    })
}

/// The words of `text` that may be relative paths, without a leading path variable.
fn find_path_mentions(text: &str) -> impl Iterator<Item = (Span, &str)> {
    // A reference to another skill is not a dependency on its file.
    let is_other_skill = |path: &str| is_skill_file(&paths::get_file_name(Path::new(path)));
    iter_mentions(text)
        .filter(move |mention| mention.is_relative() && !is_other_skill(mention.path))
        .map(|mention| (mention.span, mention.path))
}

/// Whether `path`, written as `mention`, is in a directory where skills conventionally keep files.
fn is_resource_path(mention: &str, path: &str) -> bool {
    mention.starts_with('$')
        || path.starts_with("../")
        || RESOURCE_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
}

/// Whether the mention of `path` at `span` is a dependency by its wording alone. The file may be
/// outside the source too, and an installed skill has no source.
fn is_dependency(text: &str, span: &Span, path: &str) -> bool {
    let start = text.floor_char_boundary(span.start.saturating_sub(MAX_PREFIX_BYTES));
    let prefix = text[start..span.start].rsplit('\n').next().unwrap_or_default().to_lowercase();
    let has_word = |words: &[&str]| {
        prefix.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
    };
    let is_file = Path::new(path).extension().is_some();
    is_resource_path(&text[span.clone()], path)
        && is_file
        && has_word(&INSTRUCTION_WORDS)
        && !has_word(&EXAMPLE_WORDS)
        && !prefix.contains("e.g.")
}

/// The path from the source's root of the file outside the skill that `path` names, tried from
/// `parent` (a directory in the skill) and from each directory up to the root.
fn resolve_in_source(source: &SourceLocation, parent: &Path, path: &str) -> Option<String> {
    let start = source.directory.join(parent);
    for base in start.ancestors().take_while(|base| base.starts_with(&source.root)) {
        let candidate = paths::normalize_path(&base.join(path));
        let Ok(relative_path) = candidate.strip_prefix(&source.root) else { continue };
        let relative_path = paths::to_slash_string(relative_path);
        let is_committed =
            source.committed_paths.as_ref().is_some_and(|paths| paths.contains(&relative_path));
        if !candidate.starts_with(&source.directory) && (is_committed || candidate.is_file()) {
            return Some(relative_path);
        }
    }
    None
}
