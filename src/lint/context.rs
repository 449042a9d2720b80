//! Everything that a check of one skill can read, and where it reports.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, MAX_FINDINGS};
use super::file_index::FileIndex;
use super::file_system::{EmptyFileSystem, FileSystem};
use super::finding::Finding;
use super::input::{InputLocation, LintInput};
use super::nesting;
use super::rule::Rule;
use super::settings::LintSettings;
use crate::skill::files::SkillFile;
use crate::skill::yaml::{Node, Pair};
use crate::skill::{Skill, SkillFiles, is_skill_file};
use crate::util::text::Span;

/// Files with these extensions are not opened.
const BINARY_EXTENSIONS: [&str; 16] = [
    "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "zip", "gz", "ttf", "otf", "woff", "woff2",
    "mp3", "mp4", "xlsx",
];

/// Key lookups that scan the frontmatter before it is indexed. A skill without findings needs fewer.
const MAX_UNINDEXED_LOOKUPS: usize = 64;

pub struct LintContext<'a> {
    pub settings: &'a LintSettings,
    /// Empty for a skill that is only in memory.
    pub file_system: &'a dyn FileSystem,
    pub skill: &'a Skill,
    pub files: &'a SkillFiles,
    pub location: &'a InputLocation,
    /// The text of `SKILL.md`.
    pub skill_document: Document<'a>,
    pub file_index: FileIndex<'a>,
    pairs_by_key: OnceCell<FxHashMap<&'a str, &'a Pair>>,
    lookup_count: Cell<usize>,
    findings: RefCell<Vec<Finding>>,
    location_count: Cell<usize>,
    /// The scripts that are reported as not executable. Several documents may run each.
    pub reported_scripts: RefCell<FxHashSet<PathBuf>>,
}

impl<'a> LintContext<'a> {
    /// `file_name` is the name of the file at `input.skill.path`.
    pub fn new(
        settings: &'a LintSettings,
        file_system: &'a dyn FileSystem,
        input: &'a LintInput,
        file_name: &'a str,
    ) -> Self {
        let LintInput { skill, files, location } = input;
        Self {
            settings,
            file_system: if location.is_on_disk { file_system } else { &EmptyFileSystem },
            skill,
            files,
            location,
            skill_document: Document::from_skill(skill, file_name),
            file_index: FileIndex::new(files),
            pairs_by_key: OnceCell::new(),
            lookup_count: Cell::new(0),
            findings: RefCell::default(),
            location_count: Cell::new(0),
            reported_scripts: RefCell::default(),
        }
    }

    pub fn report(&self, finding: Finding) {
        self.location_count.update(|count| count + 1 + finding.repeats.len());
        self.findings.borrow_mut().push(finding);
    }

    /// Stops after one more than [`MAX_FINDINGS`], for which the linter reports `check-incomplete`.
    pub fn report_all(&self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings.into_iter().take(MAX_FINDINGS + 1) {
            self.report(finding);
        }
    }

    /// The number of locations reported so far.
    pub fn location_count(&self) -> usize {
        self.location_count.get()
    }

    pub fn take_findings(&self) -> Vec<Finding> {
        self.findings.take()
    }

    pub fn get_file_path(&self, relative_path: &str) -> PathBuf {
        self.skill.get_directory().join(relative_path)
    }

    /// The effective top-level pair for `key`, in amortized constant time.
    pub fn get_pair(&self, key: &str) -> Option<&'a Pair> {
        let root = &self.skill.frontmatter.root;
        self.lookup_count.update(|count| count + 1);
        if self.lookup_count.get() <= MAX_UNINDEXED_LOOKUPS {
            return root.get_pair(key);
        }
        let pairs_by_key = self.pairs_by_key.get_or_init(|| {
            let mut pairs_by_key = FxHashMap::default();
            index_pairs(root, &mut pairs_by_key);
            pairs_by_key
        });
        pairs_by_key.get(key).copied()
    }

    /// The text files other than `SKILL.md`, except those of a nested skill, which is linted separately.
    pub fn iter_bundled_text_files(&self) -> impl Iterator<Item = &'a SkillFile> {
        let is_on_disk = self.location.is_on_disk;
        let files = &self.files.files;
        let mut nested_skills = FxHashSet::default();
        for file in files {
            if let Some(directory) = file.path.strip_suffix("/SKILL.md")
                && !nesting::is_bundled_reference(self.skill, file)
            {
                nested_skills.insert(directory);
            }
        }
        // Export and import exclude these, so they matter only in the repository itself.
        let secrets = if is_on_disk { &self.files.tracked_secrets[..] } else { &[] };
        files.iter().chain(secrets).filter(move |file| {
            let path = file.path.as_str();
            let is_binary = path
                .rsplit_once('.')
                .is_some_and(|(_, extension)| BINARY_EXTENSIONS.contains(&extension));
            let is_nested = is_on_disk
                && path
                    .match_indices('/')
                    .any(|(offset, _)| nested_skills.contains(&path[..offset]));
            !is_skill_file(path) && !is_binary && !is_nested
        })
    }

    /// A finding at `span` of `SKILL.md`.
    pub fn create_finding(
        &self,
        rule: &'static Rule,
        span: Span,
        message: impl Into<String>,
    ) -> Finding {
        self.skill_document.create_finding(rule, span, message)
    }

    /// A finding at the value of `pair`, or at its key if the value is empty.
    pub fn create_value_finding(
        &self,
        rule: &'static Rule,
        pair: &Pair,
        message: impl Into<String>,
    ) -> Finding {
        let span = if pair.value.span.is_empty() { &pair.key_span } else { &pair.value.span };
        self.create_finding(rule, span.clone(), message).with_key(&pair.key)
    }

    pub fn create_key_finding(
        &self,
        rule: &'static Rule,
        pair: &Pair,
        message: impl Into<String>,
    ) -> Finding {
        self.create_finding(rule, pair.key_span.clone(), message).with_key(&pair.key)
    }

    /// A finding at the opening fence, or else at the start of `SKILL.md`.
    pub fn create_file_finding(&self, rule: &'static Rule, message: impl Into<String>) -> Finding {
        let block = self.skill.frontmatter.block.as_ref();
        self.create_finding(rule, block.map_or(0..0, |block| block.open.clone()), message)
    }
}

/// Uses the precedence of [`Node::get_pair`]: the last own pair, then the maps merged with `<<`.
fn index_pairs<'a>(map: &'a Node, pairs_by_key: &mut FxHashMap<&'a str, &'a Pair>) {
    for pair in map.as_pairs().iter().rev() {
        pairs_by_key.entry(&pair.key).or_insert(pair);
    }
    if let Some(merge) = map.as_pairs().iter().rfind(|pair| pair.key == "<<") {
        index_pairs(&merge.value, pairs_by_key);
        for item in merge.value.as_items() {
            index_pairs(item, pairs_by_key);
        }
    }
}
