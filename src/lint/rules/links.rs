//! Links in `SKILL.md` and bundled Markdown, checked against the files that are distributed.

use std::cell::OnceCell;
use std::path::Path;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::{Document, MAX_FINDINGS};
use crate::lint::example::{Example, Sample};
use crate::lint::finding::{Finding, group_repeats};
use crate::lint::fix::Applicability;
use crate::lint::headings::Headings;
use crate::lint::mention::{MAX_COMMAND_BYTES, get_line_prefix};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::samples;
use crate::lint::severity::Severity;
use crate::skill::markdown::Link;
use crate::skill::{SKILL_FILE, is_skill_file, markdown};
use crate::util::{paths, text};

pub static CHECKS: &[Check] = &[Check {
    rules: &[&BROKEN_LINK, &LINK_SPELLING, &BROKEN_ANCHOR, &OUTSIDE_REFERENCE],
    function: CheckFunction::Document(check_links),
}];

/// Files under these directories are samples or are copied elsewhere, so their links are not the skill's.
const SAMPLE_DIRECTORIES: [&str; 7] =
    ["assets", "templates", "template", "examples", "samples", "expected_outputs", "evals"];
/// The lowercase prefixes of files that are written for people, unless `SKILL.md` names them.
const PROJECT_DOCUMENTS: [&str; 4] = ["readme", "changelog", "contributing", "history"];
/// Files at a repository's root with which an agent installs the whole repository.
const BUNDLE_MANIFESTS: [&str; 4] = [
    SKILL_FILE,
    "gemini-extension.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
];
/// From this number of broken anchors, a bundled file is taken as scraped or concatenated.
const MIN_SCRAPED_ANCHORS: usize = 3;
/// From this number of missing targets, the broken links of a bundled file are one finding.
const MIN_GROUPED_LINKS: usize = 10;
const WATER_FILE: (&str, Sample) = ("tea/references/water.md", Sample::Text("# Water\n"));
const VALID_LINK_EXAMPLE: Example = Example::Files(&[
    ("tea/SKILL.md", Sample::Skill("See [water](references/water.md#water).")),
    WATER_FILE,
]);

static BROKEN_LINK: Rule = Rule {
    name: "broken-link",
    category: Category::Links,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A link points to a file that the skill does not contain",
    rationale: "The model fails to open the file, and continues without its content.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("See [water](references/waters.md).")),
        WATER_FILE,
    ]),
    good: VALID_LINK_EXAMPLE,
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

static LINK_SPELLING: Rule = Rule {
    name: "link-spelling",
    category: Category::Links,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A link differs from its file's path in letter case, or uses backslashes",
    rationale: "The link works on macOS or Windows, and fails on Linux.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("See [water](references/Water.md).")),
        WATER_FILE,
    ]),
    good: VALID_LINK_EXAMPLE,
    fix: Some(Applicability::Safe),
    explains: &[],
};

static BROKEN_ANCHOR: Rule = Rule {
    name: "broken-anchor",
    category: Category::Links,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A link points to a heading that does not exist",
    rationale: "The section was renamed or removed, so the link no longer identifies what to read.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("See [water](references/water.md#milk).")),
        WATER_FILE,
    ]),
    good: VALID_LINK_EXAMPLE,
    fix: None,
    explains: &[],
};

pub static OUTSIDE_REFERENCE: Rule = Rule {
    name: "outside-reference",
    category: Category::Links,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The skill refers to a file outside its directory",
    rationale: "The reference works in this checkout, but an exported or installed copy contains only the skill's directory. Links within one plugin or extension, and links from a project's own skills into that project, are not reported.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("See [a sample](../samples/a.json).")),
        ("samples/a.json", Sample::Text("{}")),
    ]),
    good: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("See [a sample](samples/a.json).")),
        ("tea/samples/a.json", Sample::Text("{}")),
    ]),
    fix: None,
    explains: &[],
};

enum LinkProblem {
    Missing {
        suggestion: Option<String>,
    },
    /// The path resolves only from the skill's directory. The value resolves from the document.
    WrongBase(String),
    /// The correct path, relative to the document.
    Misspelled(String),
    Outside,
    NoSuchHeading {
        suggestion: Option<String>,
    },
}

fn check_links(context: &LintContext, document: &Document) {
    if !document.is_markdown() || !is_read_by_model(context, document) {
        return;
    }
    let checker = LinkChecker { context, document, own_headings: OnceCell::new() };
    if markdown::scan_link_destinations(document.get_body())
        .all(|destination| checker.find_problem(destination, Pass::Prefilter).is_none())
    {
        return;
    }
    // Links that share a reference definition all point at that definition.
    let mut seen_spans = FxHashSet::default();
    let links = document.outline().links.iter().filter(|link| seen_spans.insert(&link.span));
    let keyed_findings = links.filter_map(|link| {
        let problem = checker.find_problem(&link.destination, Pass::Confirm)?;
        if matches!(problem, LinkProblem::Missing { .. }) && is_quoted_example(document, link) {
            return None;
        }
        let key = match problem {
            LinkProblem::Outside => GroupKey::Outside,
            LinkProblem::WrongBase(_) => GroupKey::WrongBase,
            LinkProblem::Misspelled(_) => GroupKey::Offset(link.span.start),
            _ => GroupKey::Destination(&link.destination),
        };
        Some((key, create_link_finding(context, document, link, problem)))
    });
    let mut findings = group_repeats(keyed_findings.take(MAX_FINDINGS + 1));
    if !is_skill_file(document.relative_path) {
        merge_findings(&mut findings, &BROKEN_ANCHOR, MIN_SCRAPED_ANCHORS, Severity::Note);
        merge_findings(&mut findings, &BROKEN_LINK, MIN_GROUPED_LINKS, BROKEN_LINK.severity);
    }
    context.report_all(findings);
}

/// Whether `document` is neither a sample nor documentation that the skill does not refer to.
pub(super) fn is_read_by_model(context: &LintContext, document: &Document) -> bool {
    let path = document.relative_path;
    let (directory, file_name) = path.rsplit_once('/').unwrap_or(("", path));
    let lowercase_name = file_name.to_lowercase();
    if directory.split('/').any(|name| SAMPLE_DIRECTORIES.contains(&name))
        || lowercase_name.contains("template")
        || samples::is_test_file(path)
    {
        return false;
    }
    // A skill at a repository's root also contains the documentation of that repository.
    let is_repository_document = context.location.root.as_deref()
        == Some(context.skill.get_directory())
        && !is_skill_file(path)
        && !directory.starts_with("reference");
    let is_for_people = is_repository_document
        || PROJECT_DOCUMENTS.iter().any(|prefix| lowercase_name.starts_with(prefix));
    !is_for_people || context.skill.text.contains(path)
}

/// Whether `link` is an inline link in a quoted sentence, which shows what to write.
fn is_quoted_example(document: &Document, link: &Link) -> bool {
    let prefix = get_line_prefix(document, link.span.start, MAX_COMMAND_BYTES);
    prefix.ends_with("](") && prefix.matches('"').count() % 2 == 1 && prefix.contains(" \"")
}

/// If `findings` has at least `min_count` of `rule`, replaces them with one of `severity`.
fn merge_findings(findings: &mut Vec<Finding>, rule: &Rule, min_count: usize, severity: Severity) {
    if findings.iter().filter(|finding| finding.rule == rule).count() < min_count {
        return;
    }
    let mut locations = Vec::new();
    for mut finding in findings.extract_if(.., |finding| finding.rule == rule) {
        let repeats = std::mem::take(&mut finding.repeats);
        locations.push(((), finding.with_severity(severity)));
        locations.extend(repeats.into_iter().map(|repeat| ((), repeat)));
    }
    findings.extend(group_repeats(locations));
}

/// Whether `target`, a path outside the skill's directory, is present wherever the skill is used.
pub(super) fn is_installed_with_skill(context: &LintContext, target: &Path) -> bool {
    let LintContext { file_system, location, .. } = context;
    if location.plugin.as_ref().is_some_and(|plugin| target.starts_with(plugin)) {
        return true;
    }
    let Some(root) = location.root.as_ref().filter(|root| target.starts_with(root)) else {
        return false;
    };
    location.skills_directory.is_some()
        || BUNDLE_MANIFESTS.iter().any(|manifest| file_system.is_file(&root.join(manifest)))
}

/// Links with equal keys are one finding with several locations.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    WrongBase,
    Outside,
    Destination(&'a str),
    /// For a link that needs its own fix.
    Offset(usize),
}

/// The finding for a reference, at `span`, to a file outside the skill's directory.
pub(super) fn create_outside_finding(
    context: &LintContext,
    document: &Document,
    span: text::Span,
    reference: &str,
) -> Finding {
    let severity = if context.location.skills_directory.is_some() {
        Severity::Note
    } else {
        Severity::Warning
    };
    let finding = document.create_finding(
        &OUTSIDE_REFERENCE,
        span,
        format!(
            "`{reference}` is outside the skill's directory, so an installed copy will not contain it"
        ),
    );
    finding.with_severity(severity).with_help("copy the file into the skill, or link to it by URL")
}

fn create_link_finding(
    context: &LintContext,
    document: &Document,
    link: &Link,
    problem: LinkProblem,
) -> Finding {
    let (link_path, anchor) = link.destination.split_once('#').unwrap_or((&link.destination, ""));
    let create_finding = |rule, message| document.create_finding(rule, link.span.clone(), message);
    let format_help = |suggestion: Option<String>, default_help: &str| {
        suggestion.map_or(default_help.into(), |suggestion| format!("did you mean `{suggestion}`?"))
    };
    let add_path_fix = |finding: Finding, path: &str, applicability| {
        if document.text[link.span.clone()] != link.destination
            || path.contains([' ', '(', ')', '%', '#'])
        {
            return finding;
        }
        let span = link.span.start..link.span.start + link_path.len();
        finding.with_replacement(format!("Replace with `{path}`"), applicability, span, path)
    };
    match problem {
        LinkProblem::Missing { suggestion } => {
            let finding = create_finding(&BROKEN_LINK, format!("`{link_path}` does not exist"))
                .with_help(format_help(suggestion.clone(), "add the file, or remove the link"));
            match suggestion {
                Some(path) => add_path_fix(finding, &path, Applicability::Unsafe),
                None => finding,
            }
        }
        LinkProblem::WrongBase(correct_path) => {
            let message =
                format!("`{link_path}` is relative to the skill's directory, not to this file");
            let finding =
                create_finding(&BROKEN_LINK, message).with_help(format!("write `{correct_path}`"));
            add_path_fix(finding, &correct_path, Applicability::Unsafe)
        }
        LinkProblem::Outside => {
            create_outside_finding(context, document, link.span.clone(), link_path)
        }
        LinkProblem::NoSuchHeading { suggestion } => {
            let file_label =
                if link_path.is_empty() { "this file".into() } else { format!("`{link_path}`") };
            create_finding(&BROKEN_ANCHOR, format!("{file_label} has no heading for `#{anchor}`"))
                .with_help(format_help(suggestion, "link to an existing heading"))
        }
        LinkProblem::Misspelled(correct_path) => {
            let finding = create_finding(
                &LINK_SPELLING,
                format!(
                    "`{link_path}` is spelled `{correct_path}` on disk, so the link fails on Linux"
                ),
            )
            .with_help(format!("write `{correct_path}`"));
            add_path_fix(finding, &correct_path, Applicability::Safe)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Cheap, before the Markdown is parsed. Any problem means only that the link is suspect.
    Prefilter,
    Confirm,
}

struct LinkChecker<'a, 'input> {
    context: &'a LintContext<'input>,
    document: &'a Document<'a>,
    own_headings: OnceCell<Headings>,
}

impl LinkChecker<'_, '_> {
    fn find_problem(&self, destination: &str, pass: Pass) -> Option<LinkProblem> {
        let (link_path, anchor) = destination.split_once('#').unwrap_or((destination, ""));
        let link_path = link_path.split('?').next().unwrap_or(link_path);
        if link_path.contains([':', '{', '$', '*', '…', '[', '|'])
            || link_path.starts_with(['/', '~'])
            || link_path.contains("...")
        {
            return None;
        }
        if link_path.contains(['<', '&']) {
            // Only the parser knows whether these are markup or a placeholder.
            return (pass == Pass::Prefilter).then_some(LinkProblem::Outside);
        }
        if link_path.is_empty() {
            return self.check_anchor(self.document.relative_path, anchor);
        }
        let directory = paths::get_parent(Path::new(self.document.relative_path));
        let decoded = percent_decode_str(link_path).decode_utf8_lossy().replace('\\', "/");
        if self.exists_beside_symlink_target(&decoded) {
            return None;
        }
        let target = paths::normalize_path(&directory.join(&decoded));
        if target.starts_with("..") {
            return self.check_outside_target(&paths::normalize_path(
                &self.context.skill.get_directory().join(target),
            ));
        }
        let target = paths::to_slash_string(&target);
        if self.context.file_index.contains_path(&target) {
            return if link_path.contains('\\') {
                Some(LinkProblem::Misspelled(decoded))
            } else {
                self.check_anchor(&target, anchor)
            };
        }
        let root_relative_path = paths::normalize_path(Path::new(&decoded));
        let is_path_like = decoded.contains('/')
            || Path::new(&decoded).extension().is_some_and(|extension| extension.len() <= 5);
        // A command's other files are not listed.
        let is_beside_command = || {
            self.context.location.is_command
                && self.context.file_system.exists(&self.context.get_file_path(&target))
        };
        if !is_path_like || is_beside_command() {
            return None;
        }
        if pass == Pass::Prefilter {
            return Some(LinkProblem::Outside);
        }
        let make_document_relative = |path: &str| {
            paths::to_slash_string(&paths::make_relative(
                &Path::new("/").join(path),
                &Path::new("/").join(directory),
            ))
        };
        let root_relative_text = paths::to_slash_string(&root_relative_path);
        if self.context.file_index.contains_path(&root_relative_text) {
            return Some(LinkProblem::WrongBase(make_document_relative(&root_relative_text)));
        }
        if let Some(path) = self.context.file_index.find_ignoring_case(&target) {
            return Some(LinkProblem::Misspelled(format!(
                "{}{}",
                if link_path.starts_with("./") { "./" } else { "" },
                make_document_relative(path)
            )));
        }
        let location = &self.context.location;
        let mut bases =
            self.context.skill.get_directory().parent().into_iter().chain(location.root.as_deref());
        if let Some(base) =
            bases.find(|base| self.context.file_system.is_file(&base.join(&root_relative_path)))
        {
            // The model's working directory is the root of the project whose skill this is.
            let resolves =
                location.skills_directory.is_some() && Some(base) == location.root.as_deref();
            return (!resolves).then_some(LinkProblem::Outside);
        }
        let name = paths::get_file_name(Path::new(&target)).to_string();
        let file_index = &self.context.file_index;
        let document_path = self.document.relative_path;
        let same_name_path =
            if is_skill_file(&name) { None } else { file_index.find_by_name(&name, document_path) };
        let suggestion = same_name_path.or_else(|| file_index.find_similar(&target, document_path));
        Some(LinkProblem::Missing { suggestion: suggestion.map(make_document_relative) })
    }

    /// If the document is a symlink, its links were written relative to the target.
    fn exists_beside_symlink_target(&self, link_path: &str) -> bool {
        let mut symlinks = self.context.location.escaping_symlinks.iter();
        symlinks.find(|(path, _)| path == self.document.relative_path).is_some_and(|(_, target)| {
            self.context.file_system.exists(&paths::get_parent(target).join(link_path))
        })
    }

    fn check_outside_target(&self, target: &Path) -> Option<LinkProblem> {
        let LintContext { file_system, location, skill, .. } = self.context;
        if !location.is_on_disk {
            return Some(LinkProblem::Outside);
        }
        if !file_system.exists(target) {
            return Some(LinkProblem::Missing { suggestion: None });
        }
        let is_distributed = target.starts_with(skill.get_directory())
            || is_installed_with_skill(self.context, target);
        // Another skill, or the project's rules and subagents, are references and not dependencies.
        let is_reference = target.ends_with(SKILL_FILE)
            || location.skills_directory.as_ref().is_some_and(|directory| {
                target.starts_with(paths::get_parent(directory)) && !target.starts_with(directory)
            });
        (!is_distributed && !is_reference).then_some(LinkProblem::Outside)
    }

    fn check_anchor(&self, file: &str, anchor: &str) -> Option<LinkProblem> {
        let anchor = percent_decode_str(anchor).decode_utf8_lossy();
        let is_line_number = anchor
            .strip_prefix('L')
            .is_some_and(|rest| rest.starts_with(|character: char| character.is_ascii_digit()));
        if anchor.is_empty() || anchor == "top" || is_line_number || !file.ends_with(".md") {
            return None;
        }
        let check_headings = |headings: &Headings| {
            if headings.contains_anchor(&anchor) {
                return None;
            }
            let suggestion = headings.find_similar(&anchor, &self.context.file_index.suggester);
            Some(LinkProblem::NoSuchHeading {
                suggestion: suggestion.map(|suggestion| format!("#{suggestion}")),
            })
        };
        if file != self.document.relative_path {
            return self.context.file_index.inspect_headings(file, check_headings);
        }
        check_headings(
            self.own_headings.get_or_init(|| {
                Headings::from_outline(self.document.outline(), self.document.text)
            }),
        )
    }
}
