//! Pedantic rules about how a skill is written.

use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::find_intended_key;
use crate::agents::claude::fields::get_field_type;
use crate::agents::claude::is_true;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::read_text;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::yaml::Node;
use crate::skill::{is_skill_file, tools, yaml};
use crate::util::paths;

pub static CHECKS: &[Check] = &[
    Check { rules: &[&NO_TRIGGER_HINT], function: CheckFunction::Skill(check_trigger_hint) },
    Check { rules: &[&UNMENTIONED_FILE], function: CheckFunction::Skill(check_mentions) },
    Check { rules: &[&UNKNOWN_KEY], function: CheckFunction::Skill(check_unknown_keys) },
    Check { rules: &[&METADATA_NOT_TEXT], function: CheckFunction::Skill(check_metadata) },
    Check { rules: &[&BARE_BASH], function: CheckFunction::Skill(check_bash_grant) },
];

const TRIGGER_WORDS: [&str; 13] = [
    "when",
    "use ",
    "used ",
    "trigger",
    "invoke",
    "activate",
    " if ",
    "before ",
    "after ",
    "asks",
    " for ",
    "during ",
    "on request",
];
/// Keys that `skills` itself reads.
const OWN_KEYS: [&str; 3] = ["triggers", "category", "tags"];
const WATER_FILE: (&str, Sample) = ("tea/water.md", Sample::Text("# Water\n"));

static NO_TRIGGER_HINT: Rule = Rule {
    name: "no-trigger-hint",
    category: Category::Style,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "The description does not say when to use the skill",
    rationale: "The model matches requests against the description. Only English descriptions are checked, and any wording is accepted.",
    bad: Example::Fields("description: Tea utilities."),
    good: Example::Fields("description: Brews tea. Reach for it when someone is thirsty."),
    fix: None,
    explains: &[],
};

static UNMENTIONED_FILE: Rule = Rule {
    name: "unmentioned-file",
    category: Category::Style,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "No file in the skill mentions a bundled file",
    rationale: "The model opens only the files that the instructions mention.",
    bad: Example::Files(&[("tea/SKILL.md", Sample::Skill("Boil.")), WATER_FILE]),
    good: Example::Files(&[("tea/SKILL.md", Sample::Skill("Read water.md first.")), WATER_FILE]),
    fix: None,
    explains: &[],
};

static UNKNOWN_KEY: Rule = Rule {
    name: "unknown-key",
    category: Category::Style,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "No agent reads a frontmatter key",
    rationale: "Agents ignore the key, but the specification's validator and claude.ai reject the skill. Every target accepts keys under `metadata`.",
    bad: Example::Fields("version: 1.0.0"),
    good: Example::Fields("metadata:\n  version: 1.0.0"),
    fix: None,
    explains: &[],
};

static METADATA_NOT_TEXT: Rule = Rule {
    name: "metadata-not-text",
    category: Category::Style,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "A value under `metadata` is not a string",
    rationale: "The specification allows only strings there, and YAML parses an unquoted `1.10` as `1.1`.",
    bad: Example::Fields("metadata:\n  version: 1.10"),
    good: Example::Fields("metadata:\n  version: \"1.10\""),
    fix: Some(Applicability::Safe),
    explains: &[],
};

static BARE_BASH: Rule = Rule {
    name: "bare-bash",
    category: Category::Style,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "`allowed-tools` pre-approves every shell command",
    rationale: "`allowed-tools` grants permissions and does not restrict them: while the skill is active, the listed tools run without confirmation.",
    bad: Example::Fields("allowed-tools: Bash"),
    good: Example::Fields("allowed-tools: Bash(make tea)"),
    fix: None,
    explains: &[],
};

/// The bundled files that no document has mentioned so far.
struct Mentions<'a> {
    unmentioned: FxHashSet<&'a str>,
    /// Finds every text that names a file or its directory, in one pass over a document.
    searcher: Option<AhoCorasick>,
    /// For each of the searcher's patterns, the files that it has yet to mark as mentioned.
    paths_by_pattern: Vec<Vec<&'a str>>,
}

impl<'a> Mentions<'a> {
    fn new(context: &LintContext<'a>) -> Self {
        let is_project_file = |path: &str| {
            ["LICENSE", "README", "CHANGELOG", "NOTICE", ".", "evals/", "tests/", "agents/"]
                .iter()
                .any(|start| path.starts_with(start))
        };
        let paths = context.files.files.iter().map(|file| file.path.as_str());
        let unmentioned: FxHashSet<_> = paths
            .filter(|path| {
                !is_skill_file(path) && !is_project_file(path) && !path.ends_with("__init__.py")
            })
            .collect();
        let mut patterns = FxHashMap::<String, Vec<&str>>::default();
        for &path in &unmentioned {
            let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            let name =
                if path.ends_with(".md") { paths::get_file_name(Path::new(path)) } else { stem };
            patterns.entry(name.into()).or_default().push(path);
            if let Some((directory, _)) = path.rsplit_once('/') {
                for suffix in ["/`", "/)", "/*", "/ "] {
                    patterns.entry(format!("{directory}{suffix}")).or_default().push(path);
                }
            }
        }
        let (patterns, paths_by_pattern): (Vec<_>, _) = patterns.into_iter().unzip();
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(patterns)
            .ok();
        Self { unmentioned, searcher, paths_by_pattern }
    }

    /// `source` is the text of the file at `source_path`, whose mentions of itself do not count.
    fn mark_mentioned(&mut self, source_path: &str, source: &str) {
        let Some(searcher) = &self.searcher else { return };
        for mention in searcher.find_overlapping_iter(source) {
            let paths = &mut self.paths_by_pattern[mention.pattern()];
            for path in paths.extract_if(.., |path| *path != source_path) {
                self.unmentioned.remove(path);
            }
        }
    }
}

fn check_mentions(context: &LintContext) {
    let mut mentions = Mentions::new(context);
    mentions.mark_mentioned(context.skill_document.relative_path, &context.skill.text);
    for file in context.iter_bundled_text_files() {
        if mentions.unmentioned.is_empty() {
            return;
        }
        // The linter reports an unreadable file when it checks that file's text.
        if let Ok(Some(source)) = read_text(file) {
            mentions.mark_mentioned(&file.path, &source);
        }
    }
    for path in mentions.unmentioned {
        let message = format!("no file in the skill mentions `{path}`");
        let finding = Finding::for_file(&UNMENTIONED_FILE, &context.get_file_path(path), message);
        context.report(finding.with_help("state in the body when to read the file, or delete it"));
    }
}

fn check_trigger_hint(context: &LintContext) {
    let skill = context.skill;
    if context.get_pair("when_to_use").is_some()
        || skill.get("disable-model-invocation").is_some_and(is_true)
    {
        return;
    }
    let (Some(pair), Some(description)) =
        (context.get_pair("description"), skill.get_description())
    else {
        return;
    };
    let description = description.to_lowercase();
    let is_english =
        !description.contains(|character: char| character.is_alphabetic() && !character.is_ascii());
    if is_english && !TRIGGER_WORDS.iter().any(|word| description.contains(word)) {
        let message = "the description does not say when to use the skill";
        let finding = context.create_key_finding(&NO_TRIGGER_HINT, pair, message);
        context.report(finding.with_help("describe the requests that should trigger the skill"));
    }
}

fn check_unknown_keys(context: &LintContext) {
    for pair in context.skill.frontmatter.root.as_pairs() {
        let is_known = get_field_type(&pair.key).is_some() || OWN_KEYS.contains(&&*pair.key);
        if !is_known && find_intended_key(pair).is_none() {
            let finding = context.create_key_finding(
                &UNKNOWN_KEY,
                pair,
                format!("no agent reads `{}`", pair.key),
            );
            context.report(finding.with_help("move the key under `metadata`"));
        }
    }
}

fn check_metadata(context: &LintContext) {
    let pairs = context.skill.get("metadata").map_or(&[][..], Node::as_pairs);
    for pair in pairs.iter().filter(|pair| pair.value.as_str().is_none()) {
        let message = format!("`{}` is {}, not a string", pair.key, pair.value.get_type_name());
        let mut finding = context
            .create_value_finding(&METADATA_NOT_TEXT, pair, message)
            .with_help("write the value as one quoted string");
        if !pair.value.has_properties
            && let Some(scalar) = pair.value.as_scalar()
        {
            finding = finding.with_replacement(
                "Quote the value",
                Applicability::Safe,
                pair.value.span.clone(),
                yaml::format_scalar(scalar),
            );
        }
        context.report(finding);
    }
}

fn check_bash_grant(context: &LintContext) {
    let Some(pair) = context.get_pair("allowed-tools") else { return };
    if tools::parse_tools(&pair.value)
        .iter()
        .any(|entry| matches!(entry.as_str(), "Bash" | "Bash(*)"))
    {
        let message = "every shell command is pre-approved while the skill is active";
        let finding = context.create_value_finding(&BARE_BASH, pair, message);
        context.report(finding.with_help("list the commands, as in `Bash(git status *)`"));
    }
}
