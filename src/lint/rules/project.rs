//! Conflicts between skills, and between a skill and its project's other files.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::agents::CLAUDE_CODE;
use crate::agents::claude::fields::BUILT_IN_COMMANDS;
use crate::agents::claude::settings::SettingsError;
use crate::agents::claude::{BUNDLED_SKILLS, SKILLS_DIRECTORY};
use crate::catalog::repository_scan::is_agent_skills_directory;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::document::Document;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::lint::suggester::Suggester;
use crate::lint::workspace::{SkillSummary, WorkspaceContext};
use crate::skill::{SKILL_FILE, Skill, tools};
use crate::util::{paths, text};

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&SUBAGENT_SKILL_MISSING, &SUBAGENT_SKILL_UNLOADABLE],
        function: CheckFunction::Workspace(check_subagents),
    },
    Check { rules: &[&SETTINGS_IGNORED], function: CheckFunction::Workspace(check_settings_files) },
    Check { rules: &[&OVERRIDE_NAME_DIFFERS], function: CheckFunction::Workspace(check_overrides) },
    Check { rules: &[&NAME_CLASH], function: CheckFunction::Workspace(check_shadowed_commands) },
];

const VALID_SKILL: (&str, Sample) = (".claude/skills/tea/SKILL.md", Sample::Skill(""));
const SUBAGENT: (&str, Sample) =
    (".claude/agents/brewer.md", Sample::Text("---\nname: brewer\nskills: [tea]\n---\n"));

static SUBAGENT_SKILL_MISSING: Rule = Rule {
    name: "subagent-skill-missing",
    category: Category::Project,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A subagent's `skills` field names a skill that the repository does not contain",
    rationale: "The subagent runs without the skill, and only the debug log reports it.",
    bad: Example::Files(&[SUBAGENT, (".claude/skills/teas/SKILL.md", Sample::Skill(""))]),
    good: Example::Files(&[SUBAGENT, VALID_SKILL]),
    fix: None,
    explains: &[],
};

static SUBAGENT_SKILL_UNLOADABLE: Rule = Rule {
    name: "subagent-skill-unloadable",
    category: Category::Project,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A subagent's `skills` field names a skill that cannot be preloaded",
    rationale: "Claude Code silently skips a skill with `disable-model-invocation`, or with `paths` that no opened file has matched.",
    bad: Example::Files(&[
        SUBAGENT,
        (
            VALID_SKILL.0,
            Sample::Text(
                "---\nname: tea\ndescription: Brews tea.\ndisable-model-invocation: true\n---\n",
            ),
        ),
    ]),
    good: Example::Files(&[SUBAGENT, VALID_SKILL]),
    fix: None,
    explains: &[],
};

static SETTINGS_IGNORED: Rule = Rule {
    name: "settings-ignored",
    category: Category::Project,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "An invalid `skillOverrides` value or a comment invalidates a settings file",
    rationale: "Claude Code ignores the whole file, including its permission rules.",
    bad: Example::Files(&[
        VALID_SKILL,
        (".claude/settings.json", Sample::Text("{\"skillOverrides\": {\"tea\": false}}\n")),
    ]),
    good: Example::Files(&[
        VALID_SKILL,
        (".claude/settings.json", Sample::Text("{\"skillOverrides\": {\"tea\": \"off\"}}\n")),
    ]),
    fix: None,
    explains: &[],
};

static OVERRIDE_NAME_DIFFERS: Rule = Rule {
    name: "override-name-differs",
    category: Category::Project,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A nested project's skill shares only its directory name, or only its `name`, with an outer skill",
    rationale: "Claude Code overrides by directory name and other agents by `name`. If only one matches, some agents replace the outer skill and others load both.",
    bad: Example::Files(&[
        VALID_SKILL,
        (
            "web/.claude/skills/tea/SKILL.md",
            Sample::Text("---\nname: web-tea\ndescription: Brews tea.\n---\n"),
        ),
    ]),
    good: Example::Files(&[VALID_SKILL, ("web/.claude/skills/tea/SKILL.md", Sample::Skill(""))]),
    fix: None,
    explains: &[],
};

static NAME_CLASH: Rule = Rule {
    name: "name-clash",
    category: Category::Project,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A skill has the name of a custom or built-in command",
    rationale: "The skill shadows the command. Replacing a built-in command may be intentional, so that gets only a note.",
    bad: Example::Files(&[VALID_SKILL, (".claude/commands/tea.md", Sample::Text("Brew tea.\n"))]),
    good: Example::Files(&[
        VALID_SKILL,
        (".claude/commands/coffee.md", Sample::Text("Brew coffee.\n")),
    ]),
    fix: None,
    explains: &[],
};

type SkillsByName<'a> = FxHashMap<String, Vec<&'a SkillSummary>>;

/// The project and plugin skills, by directory name and by `name`.
fn index_skills(skills: &[SkillSummary]) -> SkillsByName<'_> {
    let mut skills_by_name = SkillsByName::default();
    for skill in skills.iter().filter(|skill| skill.project.is_some() || skill.plugin.is_some()) {
        let directory_name = skill.get_directory_name();
        if let Some(name) = skill.name.as_ref().filter(|name| **name != directory_name) {
            skills_by_name.entry(name.clone()).or_default().push(skill);
        }
        skills_by_name.entry(directory_name.into()).or_default().push(skill);
    }
    skills_by_name
}

fn check_settings_files(context: &WorkspaceContext) {
    for directory in context.claude_directories {
        for file in ["settings.json", "settings.local.json"].map(|name| directory.join(name)) {
            let Some(error) = context.find_settings_error(&file) else { continue };
            let message = format!("Claude Code ignores this whole file: {error}");
            let finding = Finding::for_file(&SETTINGS_IGNORED, &file, message);
            context.report(match &error {
                SettingsError::Syntax(_) => {
                    finding.with_help("use strict JSON, without comments or trailing commas")
                }
                SettingsError::Type(key) => finding.with_help(format!("correct or remove `{key}`")),
                SettingsError::Value { name, .. } => context
                    .locate_json_string(finding, "skillOverrides", name)
                    .with_help("write \"on\", \"name-only\", \"user-invocable-only\" or \"off\""),
            });
        }
    }
}

fn check_shadowed_commands(context: &WorkspaceContext) {
    let mut command_files = FxHashMap::<&Path, FxHashMap<String, PathBuf>>::default();
    for directory in context.claude_directories {
        let commands = context.list_commands(directory).into_iter();
        command_files.insert(
            paths::get_parent(directory),
            commands.map(|command| (command.name, command.file)).collect(),
        );
    }
    for skill in context.skills {
        let name = skill.get_directory_name();
        if let Some(project) = &skill.project
            && let Some(file) =
                command_files.get(project.as_path()).and_then(|files| files.get(&*name))
        {
            let path = paths::to_slash_string(&paths::make_relative(file, project));
            let finding = context.create_name_finding(
                &NAME_CLASH,
                skill,
                format!("this skill shadows the command `{path}`"),
            );
            context.report(
                finding.with_help("delete the command, or rename the command or the skill"),
            );
        }
        // A plugin's prefix distinguishes the two, so only a bare verb is confusing there.
        let is_distinct = skill.plugin.is_some() && name.contains('-');
        if !is_distinct
            && (is_bundled_skill(&name) || BUILT_IN_COMMANDS.contains(&&*name))
            && (skill.project.is_some() || !skill.file.ancestors().any(is_agent_skills_directory))
        {
            let message = match (&skill.project, &skill.plugin) {
                (Some(_), _) => format!("this skill replaces Claude Code's built-in `/{name}`"),
                (None, Some(_)) => {
                    format!("this skill has the name of Claude Code's built-in `/{name}`")
                }
                (None, None) => {
                    format!("once installed, this skill replaces Claude Code's built-in `/{name}`")
                }
            };
            let finding = context
                .create_name_finding(&NAME_CLASH, skill, message)
                .with_severity(Severity::Note);
            context.report(
                finding.with_help("rename the skill, unless the replacement is intentional"),
            );
        }
    }
}

fn is_bundled_skill(name: &str) -> bool {
    BUNDLED_SKILLS.iter().any(|(bundled_name, _)| *bundled_name == name)
}

fn check_overrides(context: &WorkspaceContext) {
    let skills_by_name = index_skills(context.skills);
    for skill in context.skills {
        if let Some(message) = describe_partial_override(skill, &skills_by_name) {
            let help = "use the same directory name and `name` to override, or different ones to keep both";
            context.report(
                context.create_name_finding(&OVERRIDE_NAME_DIFFERS, skill, message).with_help(help),
            );
        }
    }
}

fn describe_partial_override(
    skill: &SkillSummary,
    skills_by_name: &SkillsByName,
) -> Option<String> {
    let project = skill.project.as_ref()?;
    let name = skill.name.as_ref()?;
    let directory_name = skill.get_directory_name();
    for other in
        [&*directory_name, name].into_iter().filter_map(|key| skills_by_name.get(key)).flatten()
    {
        let Some(other_project) = &other.project else { continue };
        let is_outer = other_project != project && project.starts_with(other_project);
        let has_same_directory_name = other.get_directory_name() == directory_name;
        let has_same_name = other.name.as_ref().is_none_or(|other_name| other_name == name);
        if !is_outer || has_same_directory_name == has_same_name {
            continue;
        }
        let path = paths::to_slash_string(&paths::make_relative(
            paths::get_parent(&other.file),
            other_project,
        ));
        return Some(if has_same_directory_name {
            format!(
                "this skill overrides the outer `{path}` by directory name, but its `name` differs"
            )
        } else {
            format!(
                "this skill has the `name` of the outer `{path}` but a different directory name, so Claude Code loads both"
            )
        });
    }
    None
}

fn check_subagents(context: &WorkspaceContext) {
    let plugins = context.manifests.iter().flat_map(|manifest| &manifest.plugins);
    let plugin_directories: BTreeSet<_> = plugins.map(|plugin| &plugin.directory).collect();
    let skills_by_name = OnceCell::new();
    for directory in context.claude_directories.iter().copied().chain(plugin_directories) {
        if !context.file_system.is_displayed(&directory.join("agents")) {
            continue;
        }
        for subagent in context.read_subagents(directory) {
            check_subagent(
                context,
                &subagent,
                directory,
                skills_by_name.get_or_init(|| index_skills(context.skills)),
            );
        }
    }
}

/// `directory` is the `.claude` directory or the plugin that defines `subagent`.
fn check_subagent(
    context: &WorkspaceContext,
    subagent: &Skill,
    directory: &Path,
    skills_by_name: &SkillsByName,
) {
    let Some(list) = subagent.get("skills") else { return };
    let document = Document::from_skill(subagent, SKILL_FILE);
    let suggester = Suggester::default();
    // A name with a colon is in another plugin, which this repository does not contain.
    for name in tools::parse_tools(list).iter().filter(|name| !name.contains(':')) {
        let report_name = |rule, message: String, help: String| {
            let start =
                list.span.start + subagent.text[list.span.clone()].find(name.as_str()).unwrap_or(0);
            context.report(
                document.create_finding(rule, start..start + name.len(), message).with_help(help),
            );
        };
        let selected_file = skills_by_name
            .get(name)
            .and_then(|skills| skills.first())
            .map(|skill| skill.file.clone());
        if let Some(file) =
            selected_file.or_else(|| find_unselected_skill(context, directory, name))
        {
            if let Some(key) = find_preload_blocker(context, &file) {
                let message = format!("`{name}` is not preloaded, because it has `{key}`");
                report_name(
                    &SUBAGENT_SKILL_UNLOADABLE,
                    message,
                    format!("remove `{key}` from the skill, or the name from this list"),
                );
            }
        } else if !is_bundled_skill(name) {
            let suggestion = suggester.run_search(skills_by_name.len(), || {
                text::find_closest(name, skills_by_name.keys().map(String::as_str))
            });
            let help = suggestion
                .map_or("add the skill, or remove the name".into(), |suggestion| {
                    format!("did you mean `{suggestion}`?")
                });
            report_name(
                &SUBAGENT_SKILL_MISSING,
                format!("there is no skill `{name}` to preload"),
                help,
            );
        }
    }
}

/// The skill or command `name` in a `.claude` directory of any ancestor of `directory`.
fn find_unselected_skill(
    context: &WorkspaceContext,
    directory: &Path,
    name: &str,
) -> Option<PathBuf> {
    let relative_paths =
        [format!("{SKILLS_DIRECTORY}/{name}/{SKILL_FILE}"), format!(".claude/commands/{name}.md")];
    let mut files = directory
        .ancestors()
        .flat_map(|ancestor| relative_paths.iter().map(move |path| ancestor.join(path)));
    files.find(|file| context.file_system.is_file(file))
}

/// The key that prevents a subagent from preloading the skill in `file`.
fn find_preload_blocker(context: &WorkspaceContext, file: &Path) -> Option<&'static str> {
    let loaded = CLAUDE_CODE.load_skill(&context.file_system.read_skill(file, None).ok()?);
    if !loaded.model_invocable {
        return Some("disable-model-invocation");
    }
    (!loaded.paths.is_empty()).then_some("paths")
}
