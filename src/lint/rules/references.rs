//! References to skills and commands that the repository does not contain.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::agents::RootLayout;
use crate::agents::claude::BUNDLED_SKILLS;
use crate::agents::claude::fields::BUILT_IN_COMMANDS;
use crate::catalog::repository_scan::scan_repository;
use crate::catalog::scan::scan_directory;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::document::Document;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::group_repeats;
use crate::lint::mention::{get_line_prefix, is_example};
use crate::lint::name_reference::{NameReference, ReferenceForm, is_about_external_skill};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::lint::suggester::Suggester;
use crate::lint::workspace::{SkillSummary, WorkspaceContext};
use crate::skill::SKILL_FILE;
use crate::skill::markdown::LiteralKind;
use crate::util::paths;
use crate::util::text::contains_word;

pub static CHECKS: &[Check] =
    &[Check { rules: &[&SKILL_REFERENCE], function: CheckFunction::Workspace(check_references) }];

/// Anthropic's own skills, which many collections assume.
const HOSTED_SKILLS: [&str; 7] =
    ["canvas-design", "docx", "pdf", "pptx", "xlsx", "skill-creator", "frontend-design"];

/// Interactive commands of the agents, besides [`BUILT_IN_COMMANDS`].
const AGENT_COMMANDS: &str = "add-dir agents context cost effort export goal hooks insights \
    install-github-app mcp memory model output-style permissions plan plugin pr-comments \
    release-notes reload-plugins reload-skills rename resume rewind skills status tasks \
    terminal-setup usage";

const BREW_SKILL: (&str, Sample) = ("skills/brew-tea/SKILL.md", Sample::Skill(""));

static SKILL_REFERENCE: Rule = Rule {
    name: "skill-reference",
    category: Category::References,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The text names a skill or command that the repository does not contain",
    rationale: "The skill was renamed or removed, so the model fails to invoke it. A name is not reported if the text says that it is installed separately or is optional.",
    bad: Example::Files(&[
        ("skills/serve/SKILL.md", Sample::Skill("First use the `brew` skill.")),
        BREW_SKILL,
    ]),
    good: Example::Files(&[
        ("skills/serve/SKILL.md", Sample::Skill("First use the `brew-tea` skill.")),
        BREW_SKILL,
    ]),
    fix: None,
    explains: &[],
};

/// What a reference can resolve to.
#[derive(Default)]
struct KnownNames {
    skills: BTreeSet<String>,
    /// Commands and subagents.
    others: FxHashSet<String>,
    plugins: FxHashSet<String>,
    suggester: Suggester,
}

impl KnownNames {
    /// Adds the selected skills, and everything else in the repository at `root`.
    fn collect(context: &WorkspaceContext, root: &Path) -> Self {
        let mut names = Self::default();
        for skill in context.skills.iter().filter(|skill| skill.file.starts_with(root)) {
            names.skills.insert(skill.get_directory_name().into());
            names.others.extend(skill.name.clone());
        }
        let mut directories: Vec<_> = context.claude_directories.iter().copied().cloned().collect();
        directories.extend(context.plugins.iter().map(|plugin| plugin.directory.clone()));
        names.plugins.extend(context.plugins.iter().map(|plugin| plugin.name.clone()));
        names
            .others
            .extend(directories.iter().map(|directory| paths::get_file_name(directory).into()));
        if !context.scanned_trees.iter().any(|tree| root.starts_with(tree)) {
            let scan = scan_repository(root, Some(root), None);
            let entries = scan.skills_directories.iter().flat_map(|path| path.read_dir()).flatten();
            let files = entries.flatten().map(|entry| entry.path().join(SKILL_FILE));
            for file in files.chain(scan.skill_files) {
                names.skills.insert(paths::get_file_name(paths::get_parent(&file)).into());
            }
            directories.extend(scan.claude_directories.into_iter().chain(scan.plugin_directories));
        }
        for directory in directories.iter().map(|directory| directory.as_path()).chain([root]) {
            let subagents = scan_directory(&directory.join("agents"), RootLayout::Commands, false);
            for file in context.list_commands(directory).iter().chain(&subagents) {
                let name = file.name.rsplit(':').next().unwrap_or(&file.name);
                names.others.insert(name.split('.').next().unwrap_or(name).into());
            }
        }
        names
    }

    fn contains(&self, name: &str) -> bool {
        self.skills.contains(name)
            || self.others.contains(name)
            || self.plugins.contains(name)
            || HOSTED_SKILLS.contains(&name)
            || BUNDLED_SKILLS.iter().any(|(bundled_name, _)| *bundled_name == name)
    }

    /// The skill that `name` was probably renamed to: it has a typo's distance, or added or lost words.
    fn find_similar(&self, name: &str, own_name: &str) -> Option<&str> {
        let words: Vec<_> = name.split('-').collect();
        let is_renamed = |skill: &&str| {
            let shared_count = skill.split('-').filter(|word| words.contains(word)).count();
            let word_count = skill.split('-').count();
            shared_count == words.len() && word_count <= words.len() + 1
                || shared_count >= 2 && shared_count + 1 >= words.len().max(word_count)
        };
        let skills = self.skills.iter().map(String::as_str);
        let mut others = skills.clone().filter(|skill| *skill != own_name);
        self.suggester.run_search(self.skills.len() / 8, || {
            let is_typo = |skill: &&str| {
                let max_distance = name.len() / 6;
                skill.len().abs_diff(name.len()) <= max_distance
                    && strsim::osa_distance(skill, name) <= max_distance
            };
            skills
                .clone()
                .find(is_typo)
                .or_else(|| others.find(is_renamed))
                .or_else(|| skills.clone().find(is_renamed))
        })
    }
}

fn check_references(context: &WorkspaceContext) {
    let selected_names = LazyCell::new(|| {
        context.skills.iter().map(SkillSummary::get_directory_name).collect::<FxHashSet<_>>()
    });
    let mut names_by_root = FxHashMap::default();
    let checked_files: FxHashSet<_> =
        context.checked_files.iter().map(|file| file.as_os_str()).collect();
    for skill in
        context.skills.iter().filter(|skill| checked_files.contains(skill.file.as_os_str()))
    {
        // Outside a repository, the other skills that are installed are unknown.
        let Some(root) = &skill.root else { continue };
        if skill
            .references
            .iter()
            .any(|reference| !selected_names.contains(reference.name.as_str()))
        {
            let names =
                names_by_root.entry(root).or_insert_with(|| KnownNames::collect(context, root));
            check_skill(context, skill, names);
        }
    }
}

fn check_skill(context: &WorkspaceContext, summary: &SkillSummary, names: &KnownNames) {
    let own_name = summary.get_directory_name();
    let lists_skills = summary.references.iter().any(|reference| {
        reference.form == ReferenceForm::Related && names.skills.contains(&reference.name)
    });
    let mut unresolved = Vec::new();
    for reference in &summary.references {
        let (plugin, name) = reference.name.rsplit_once(':').unwrap_or(("", &reference.name));
        if names.contains(name) || !plugin.is_empty() && !names.plugins.contains(plugin) {
            continue;
        }
        let find_similar = || names.find_similar(name, &own_name);
        let is_compound = name.contains('-');
        let is_reference = match reference.form {
            _ if !plugin.is_empty() => true,
            // A lone skill can only refer to skills from elsewhere.
            ReferenceForm::Skill => names.skills.len() > 1,
            ReferenceForm::Related => is_compound && (lists_skills || find_similar().is_some()),
            ReferenceForm::Slash | ReferenceForm::Invocation if is_agent_command(name) => false,
            ReferenceForm::Invocation => {
                is_compound && names.skills.len() > 1 || find_similar().is_some()
            }
            ReferenceForm::Slash | ReferenceForm::Delegation => {
                is_compound && find_similar().is_some()
            }
        };
        if is_reference {
            unresolved.push((reference, find_similar()));
        }
    }
    if unresolved.is_empty() {
        return;
    }
    let Ok(skill) = context.file_system.read_skill(&summary.file, None) else { return };
    let document = Document::from_skill(&skill, SKILL_FILE);
    let external_lines = OnceCell::new();
    let keyed_findings = unresolved.into_iter().filter_map(|(reference, suggestion)| {
        let NameReference { name, span, .. } = reference;
        let external_lines = external_lines.get_or_init(|| collect_external_lines(&skill.text));
        let literal = document.outline().find_literal_at(span.start);
        if skill.text.get(span.clone()) != Some(name)
            || literal.is_some_and(|literal| literal.kind != LiteralKind::CodeSpan)
            || is_example(&document, span.start)
            || external_lines.contains(name.as_str())
            || get_line_prefix(&document, span.start, 60).contains(" no `")
            || is_bundled_file(context, summary, name)
        {
            return None;
        }
        let help = match suggestion {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            None => "correct or remove the name, or say where to install the skill from".into(),
        };
        let message = format!("the repository has no skill or command `{name}`");
        Some((
            name,
            document.create_finding(&SKILL_REFERENCE, span.clone(), message).with_help(help),
        ))
    });
    let mut findings = group_repeats(keyed_findings);
    // One outdated list is one finding.
    if findings.len() > 1 {
        let names: Vec<_> =
            findings.iter().map(|finding| &skill.text[finding.span.clone()]).collect();
        let message = format!("the repository has no skills or commands `{}`", names.join("`, `"));
        let mut locations = Vec::new();
        for mut finding in findings {
            let repeats = std::mem::take(&mut finding.repeats);
            locations.extend([finding].into_iter().chain(repeats).map(|finding| ((), finding)));
        }
        findings = group_repeats(locations);
        findings[0].message = message;
    }
    findings.into_iter().for_each(|finding| context.report(finding));
}

fn is_agent_command(name: &str) -> bool {
    BUILT_IN_COMMANDS.contains(&name) || contains_word(AGENT_COMMANDS, name)
}

/// The lines of `source` that are about skills from elsewhere, in lower case.
fn collect_external_lines(source: &str) -> String {
    let source = source.to_lowercase();
    let lines = source.split_inclusive('\n');
    lines.filter(|line| is_about_external_skill(line)).collect()
}

/// Whether `name` is a part or a sibling of the skill, such as a reference without its extension.
fn is_bundled_file(context: &WorkspaceContext, summary: &SkillSummary, name: &str) -> bool {
    let directory = paths::get_parent(&summary.file);
    ["", "..", "references", "rules", "agents", "commands"].iter().any(|subdirectory| {
        let path = paths::normalize_path(&directory.join(subdirectory).join(name));
        context.file_system.exists(&path) || context.file_system.exists(&path.with_extension("md"))
    })
}
