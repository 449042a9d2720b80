//! Bundled scripts, and other files that the body names in code.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::{
    OUTSIDE_REFERENCE, create_outside_finding, is_installed_with_skill, is_read_by_model,
};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::{Document, MAX_FINDINGS};
use crate::lint::example::{Example, Sample};
use crate::lint::file_system::EntryKind;
use crate::lint::finding::{Finding, group_repeats};
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::mention::{
    MAX_COMMAND_BYTES, Mention, PLUGIN_ROOT, SKILL_DIRECTORY_PREFIX, get_leading_path,
    get_line_prefix, is_code_span, is_explicit_reference, is_instruction, is_run_directly,
    iter_mentions,
};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::capabilities::is_script;
use crate::skill::markdown::LiteralKind;
use crate::skill::{SKILL_FILE, is_skill_file};
use crate::util::text::Span;
use crate::util::{paths, platform, text};

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&SCRIPT_MISSING, &SCRIPT_NOT_EXECUTABLE, &OUTSIDE_REFERENCE],
        function: CheckFunction::Document(check_mentions),
    },
    Check { rules: &[&SCRIPT_CRLF], function: CheckFunction::Document(check_shebang) },
    Check { rules: &[&SCRIPT_NOT_EXECUTABLE], function: CheckFunction::Document(check_file_mode) },
];

/// The directories in which skills conventionally bundle files that are not scripts.
const RESOURCE_DIRECTORIES: [&str; 6] =
    ["references", "reference", "assets", "templates", "examples", "resources"];
const READ_VERBS: [&str; 7] =
    ["See ", "see ", "Read ", "Load ", "Consult ", "Refer to ", "refer to "];
/// A document that names `SKILL.md` this often is about writing skills, and its paths are examples.
const MIN_GUIDE_MENTIONS: usize = 6;
/// Bytes on each side of a mention that are searched for the name of another skill.
const MAX_OWNER_DISTANCE: usize = 120;

const SKILL_RUNNING_SCRIPT: (&str, Sample) =
    ("tea/SKILL.md", Sample::Skill("Run `./scripts/pour.sh` now."));
const EXECUTABLE_EXAMPLE: Example = Example::Files(&[
    SKILL_RUNNING_SCRIPT,
    ("tea/scripts/pour.sh", Sample::Executable("#!/bin/sh\n")),
]);

static SCRIPT_MISSING: Rule = Rule {
    name: "script-missing",
    category: Category::Scripts,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A command or code span names a bundled file that the skill does not contain",
    rationale: "The model fails to run or read the file, and continues without it.",
    bad: Example::Files(&[
        SKILL_RUNNING_SCRIPT,
        ("tea/scripts/pore.sh", Sample::Executable("#!/bin/sh\n")),
    ]),
    good: EXECUTABLE_EXAMPLE,
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

static SCRIPT_NOT_EXECUTABLE: Rule = Rule {
    name: "script-not-executable",
    category: Category::Scripts,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A script is run directly, or has only a `#!` line to run it by, but is not executable",
    rationale: "The command fails with \"permission denied\".",
    bad: Example::Files(&[
        SKILL_RUNNING_SCRIPT,
        ("tea/scripts/pour.sh", Sample::Text("#!/bin/sh\n")),
    ]),
    good: EXECUTABLE_EXAMPLE,
    fix: Some(Applicability::Safe),
    explains: &[],
};

static SCRIPT_CRLF: Rule = Rule {
    name: "script-crlf",
    category: Category::Scripts,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A script's `#!` line ends in CRLF",
    rationale: "On Linux and macOS, the carriage return becomes part of the interpreter's name, and the script fails to start.",
    bad: Example::Files(&[
        SKILL_RUNNING_SCRIPT,
        ("tea/scripts/pour.sh", Sample::Executable("#!/bin/sh\r\n")),
    ]),
    good: EXECUTABLE_EXAMPLE,
    fix: Some(Applicability::Safe),
    explains: &[],
};

fn check_shebang(context: &LintContext, document: &Document) {
    let line = text::find_line_at(document.text, 0);
    if line.text.starts_with("#!/")
        && document.text[line.end()..].starts_with("\r\n")
        && !document.relative_path.ends_with(".ps1")
    {
        let finding = document.create_finding(
            &SCRIPT_CRLF,
            line.span(),
            "the `#!` line ends in CRLF, so the script does not start on Linux or macOS",
        );
        let finding = finding
            .with_help("save the script with LF line endings, and enforce them with `eol=lf` in `.gitattributes`");
        context.report(finding.with_replacement(
            "Convert line endings to LF",
            Applicability::Safe,
            0..document.text.len(),
            document.text.replace("\r\n", "\n"),
        ));
    }
}

/// Properties of a whole document, computed once for all of its mentions.
#[derive(Default)]
struct DocumentCache<'a> {
    documents_plugins: OnceCell<bool>,
    documents_skills: OnceCell<bool>,
    redirect_targets: OnceCell<FxHashSet<&'a str>>,
    /// By the offset of a code block.
    is_project_block: RefCell<FxHashMap<usize, bool>>,
}

/// Reports a shell script, or one without an extension, that `SKILL.md` gives no interpreter.
fn check_file_mode(context: &LintContext, document: &Document) {
    let path = document.relative_path;
    if !platform::HAS_EXECUTABLE_BIT
        || !document.text.starts_with("#!/")
        || context.files.get(path).is_none_or(|file| file.executable)
    {
        return;
    }
    let file_name = paths::get_file_name(Path::new(path));
    let is_shell_script = file_name.ends_with(".sh") || !file_name.contains('.');
    let is_run_with_interpreter = || {
        let mut lines = context.skill.text.lines().filter(|line| line.contains(&*file_name));
        lines.any(|line| {
            ["sh ", "source ", "node ", "python"].iter().any(|word| {
                line.split_once(&*file_name).is_some_and(|(prefix, _)| prefix.contains(word))
            })
        })
    };
    if is_shell_script
        && is_read_by_model(context, document)
        && !path.split('/').any(|name| name == "lib" || name.starts_with('_'))
        && !is_run_with_interpreter()
        && context.reported_scripts.borrow_mut().insert(document.path.clone())
    {
        let message = format!("`{path}` has a `#!` line, but is not executable");
        let span = document.get_line(0).span();
        let finding = document.create_finding(&SCRIPT_NOT_EXECUTABLE, span, message);
        context.report(add_executable_fix(finding, &document.path));
    }
}

fn check_mentions(context: &LintContext, document: &Document) {
    if !document.is_markdown() || !is_read_by_model(context, document) {
        return;
    }
    let cache = DocumentCache::default();
    let mentions = iter_mentions(document.text)
        .filter(|mention| mention.has_extension() && mention.is_relative());
    let keyed_findings = mentions.filter_map(|mention| {
        let finding = check_mention(context, document, &cache, &mention)?;
        Some(((finding.rule.name, mention.path), finding))
    });
    let mut findings = group_repeats(keyed_findings.take(MAX_FINDINGS + 1));
    findings.retain(|finding| match finding.fix.as_ref().map(|fix| &fix.action) {
        Some(FixAction::MakeExecutable(file)) => {
            context.reported_scripts.borrow_mut().insert(file.clone())
        }
        _ => true,
    });
    context.report_all(findings);
}

fn check_mention<'a>(
    context: &LintContext,
    document: &Document<'a>,
    cache: &DocumentCache<'a>,
    mention: &Mention,
) -> Option<Finding> {
    if mention.variable == PLUGIN_ROOT {
        return check_plugin_mention(context, document, cache, mention);
    }
    let Mention { span, variable, path } = mention;
    if is_path_into_skill(path) && variable.is_empty() {
        return check_other_skill_mention(context, document, cache, mention);
    }
    if path.starts_with('.') {
        return None;
    }
    if let Some(file) = context.files.get(path) {
        if file.executable {
            return None;
        }
        return find_non_executable_run(document, mention, &context.get_file_path(path));
    }
    if context.location.is_command {
        return None;
    }
    if *variable == SKILL_DIRECTORY_PREFIX {
        if context.file_system.exists(&context.get_file_path(path))
            || !is_explicit_reference(document, span)
        {
            return None;
        }
        return Some(create_missing_finding(context, document, mention, "the skill"));
    }
    let is_checked_directory = is_skill_file(document.relative_path) || is_resource_path(path);
    if !is_bundled_script(path) && !(is_checked_directory && is_code_span(document, span)) {
        return None;
    }
    if !is_skill_file(document.relative_path)
        && context.file_system.exists(&document.path.with_file_name(path))
    {
        return None;
    }
    // A path may also be relative to the plugin, or to the project in which the skill runs.
    let parent_directory = paths::get_parent(context.skill.get_directory());
    if context.file_system.exists(&parent_directory.join(path)) {
        return check_sibling_mention(context, document, mention, parent_directory);
    }
    let is_missing = should_be_bundled(context, document, cache, mention)
        && !is_generated_or_external(document, cache, span)
        && !exists_in_ancestor(context, path)
        && !exists_in_original(context, path)
        && !is_attributed_to_other_skill(context, document, mention)
        && is_instruction(document, span);
    is_missing.then(|| create_missing_finding(context, document, mention, "the skill"))
}

/// Checks a path that starts with [`PLUGIN_ROOT`].
fn check_plugin_mention(
    context: &LintContext,
    document: &Document,
    cache: &DocumentCache,
    mention: &Mention,
) -> Option<Finding> {
    let file = context.location.plugin.as_ref()?.join(mention.path);
    if *cache.documents_plugins.get_or_init(|| documents_plugins(document)) {
        return None;
    }
    match context.file_system.get_entry_kind(&file) {
        Some(EntryKind::File { is_executable: false }) => {
            find_non_executable_run(document, mention, &file)
        }
        None if document.relative_path == context.skill_document.relative_path
            && is_explicit_reference(document, &mention.span) =>
        {
            Some(create_missing_finding(context, document, mention, "the plugin"))
        }
        _ => None,
    }
}

/// Checks a path that exists relative to `parent_directory`, the parent of the skill's directory.
fn check_sibling_mention(
    context: &LintContext,
    document: &Document,
    Mention { span, path, .. }: &Mention,
    parent_directory: &Path,
) -> Option<Finding> {
    if is_installed_with_skill(context, &parent_directory.join(path)) {
        return None;
    }
    let sibling_directory = parent_directory.join(path.split('/').next()?);
    if context.file_system.exists(&sibling_directory.join(SKILL_FILE))
        || !is_instruction(document, span)
    {
        return None;
    }
    Some(create_outside_finding(context, document, span.clone(), path))
}

/// Whether a path without a variable refers to a file of the skill, rather than of the project.
fn should_be_bundled(
    context: &LintContext,
    document: &Document,
    cache: &DocumentCache,
    Mention { span, path, .. }: &Mention,
) -> bool {
    let prefix = document.text[..span.start].trim_end_matches('`');
    let follows_verb = |verbs: &[&str]| {
        is_code_span(document, span) && verbs.iter().any(|verb| prefix.ends_with(verb))
    };
    let has_directory = |directory| !context.files.get_files_under(directory).is_empty();
    if is_resource_path(path) {
        let directory = path.split('/').next().unwrap_or(path);
        let is_bundled_directory = has_directory(directory);
        let is_reference = directory.starts_with("reference");
        let is_read = follows_verb(&READ_VERBS);
        if !is_skill_file(document.relative_path) {
            return is_read && is_bundled_directory && !documents_skills(document, cache);
        }
        if is_bundled_directory && context.file_index.find_ignoring_case(path).is_some() {
            return true;
        }
        let line_prefix = get_line_prefix(document, span.start, MAX_COMMAND_BYTES).trim_start();
        let is_item = line_prefix.starts_with('|')
            || line_prefix
                .strip_prefix(['-', '*'])
                .is_some_and(|rest| rest.trim_matches([' ', '*']) == "`");
        // Without an instruction to read it, the path is often an example or a file of the project.
        let is_dependency = is_read
            && (is_reference || is_bundled_directory || directory == "assets")
            || is_item && (is_reference || is_bundled_directory)
            || is_reference && !is_bundled_directory && !line_prefix.contains("If ");
        return is_dependency && !documents_skills(document, cache);
    }
    if !is_bundled_script(path) {
        return false;
    }
    if !is_skill_file(document.relative_path) {
        return has_directory("scripts") && context.file_index.find_similar(path, "").is_some();
    }
    if follows_verb(&["Run "])
        || is_named_after_skill(context, path) && !documents_skills(document, cache)
    {
        return true;
    }
    // A web project has its own `scripts/`, whose files a skill names but does not run.
    let is_only_named = is_code_span(document, span)
        && path.ends_with(".js")
        && !follows_verb(&["run ", "See ", "see ", "Use ", "use "])
        && context.file_index.find_similar(path, document.relative_path).is_none();
    has_directory("scripts")
        && !is_only_named
        && !is_project_script_block(context, document, cache, span)
}

/// Whether the name of the script at `path` shares a word with the skill's name.
fn is_named_after_skill(context: &LintContext, path: &str) -> bool {
    let name = context.skill.get_directory_name();
    let mut words = path.rsplit('/').take(1).flat_map(|file_name| file_name.split(['-', '_', '.']));
    words.any(|word| word.len() > 3 && name.split('-').any(|other| other == word))
}

fn is_resource_path(path: &str) -> bool {
    path.split_once('/').is_some_and(|(directory, _)| RESOURCE_DIRECTORIES.contains(&directory))
}

/// Whether `path` leads through a skills directory, or up from this skill, to a skill's file.
fn is_path_into_skill(path: &str) -> bool {
    let is_in_skills = path.starts_with("skills/") || path.contains("/skills/");
    let is_document =
        ["/SKILL.md", "/references/", "/reference/"].iter().any(|part| path.contains(part));
    is_document && (is_in_skills || path.starts_with("../"))
        || is_in_skills && path.contains("/scripts/")
}

/// Checks a path for which [`is_path_into_skill`] holds.
fn check_other_skill_mention<'a>(
    context: &LintContext,
    document: &Document<'a>,
    cache: &DocumentCache<'a>,
    mention: &Mention,
) -> Option<Finding> {
    let Mention { span, path, .. } = mention;
    let location = context.location;
    // In a published skill, an agent's directory is that of the user's project.
    let is_in_user_project = path.starts_with('.')
        && !path.starts_with("../")
        && location.skills_directory.as_ref().is_none_or(|directory| {
            !path.starts_with(&*paths::get_file_name(paths::get_parent(directory)))
        });
    // Every collection has such paths, so the text may be about another one.
    let is_generic = path.starts_with("skills/")
        && path.ends_with(SKILL_FILE)
        && path.matches('/').count() == 2
        && !document.text[..span.start].ends_with("ee `");
    let is_placeholder =
        ["my-", "your-", "name", "example", "foo"].iter().any(|word| path.contains(word));
    let is_missing = location.root.is_some()
        && !is_in_user_project
        && !is_placeholder
        && !is_generic
        && is_code_span(document, span)
        && !document.text[span.end..].starts_with("`](")
        && !context.file_system.exists(&document.path.with_file_name(path))
        && !exists_in_ancestor(context, path)
        && !documents_skills(document, cache)
        && is_instruction(document, span);
    is_missing.then(|| create_missing_finding(context, document, mention, "the repository"))
}

/// Whether the text around `mention` says that the file is another skill's.
fn is_attributed_to_other_skill(
    context: &LintContext,
    document: &Document,
    mention: &Mention,
) -> bool {
    let Mention { span, .. } = mention;
    let prefix = document.text[..span.start].trim_end_matches('`').trim_end();
    if prefix.ends_with("'s") && !prefix.ends_with("his skill's") {
        return true;
    }
    let parent_directory = paths::get_parent(context.skill.get_directory());
    // The sentence may be wrapped.
    let start = document.text.floor_char_boundary(span.start.saturating_sub(MAX_OWNER_DISTANCE));
    let end = document.text.floor_char_boundary(span.end + MAX_OWNER_DISTANCE);
    let words = document.text[start..end]
        .split(|character: char| !character.is_alphanumeric() && character != '-');
    let own_name = context.skill.get_directory_name();
    let root_collection = context.location.root.as_ref().map(|root| root.join("skills"));
    words.filter(|word| !word.is_empty() && *word != own_name).any(|name| {
        let mut collections = root_collection.as_deref().into_iter().chain([parent_directory]);
        collections
            .any(|directory| context.file_system.exists(&directory.join(name).join(mention.path)))
    })
}

/// Whether the skill is a translation, such as `docs/ja-JP/skills/tea`, whose original has `path`.
fn exists_in_original(context: &LintContext, path: &str) -> bool {
    let directory = context.skill.get_directory();
    let Some(root) = &context.location.root else { return false };
    let mut ancestors = directory.ancestors().skip(1).take_while(|ancestor| ancestor != root);
    ancestors.any(|ancestor| {
        is_locale(&paths::get_file_name(ancestor))
            && directory
                .strip_prefix(ancestor)
                .is_ok_and(|original| context.file_system.exists(&root.join(original).join(path)))
    })
}

/// Whether `name` has the form of `ja`, `ja-JP` or `zh_Hans`.
fn is_locale(name: &str) -> bool {
    let (language, region) = name.split_once(['-', '_']).unwrap_or((name, ""));
    language.len() == 2
        && language.bytes().all(|byte| byte.is_ascii_lowercase())
        && region.len() <= 4
}

fn documents_skills(document: &Document, cache: &DocumentCache) -> bool {
    *cache.documents_skills.get_or_init(|| {
        // A path that ends in the name refers to one skill.
        let mentions = document.text.match_indices(SKILL_FILE);
        mentions.filter(|(offset, _)| !document.text[..*offset].ends_with('/')).count()
            >= MIN_GUIDE_MENTIONS
    })
}

fn is_bundled_script(path: &str) -> bool {
    path.starts_with("scripts/") && is_script(path)
}

/// Whether `path` exists relative to the skill's directory or to an ancestor in the repository.
fn exists_in_ancestor(context: &LintContext, path: &str) -> bool {
    let Some(root) = &context.location.root else { return false };
    context
        .skill
        .get_directory()
        .ancestors()
        .take_while(|directory| directory.starts_with(root))
        .any(|directory| context.file_system.exists(&directory.join(path)))
}

/// `container` is the noun phrase for what should contain the file.
fn create_missing_finding(
    context: &LintContext,
    document: &Document,
    Mention { span, path, .. }: &Mention,
    container: &str,
) -> Finding {
    let message = format!("`{path}` is not in {container}");
    let finding = document.create_finding(&SCRIPT_MISSING, span.clone(), message);
    let Some(suggestion) = context.file_index.find_similar(path, document.relative_path) else {
        return finding.with_help("add the file, or remove the reference");
    };
    finding.with_help(format!("did you mean `{suggestion}`?")).with_replacement(
        format!("Replace with `{suggestion}`"),
        Applicability::Unsafe,
        span.end - path.len()..span.end,
        suggestion,
    )
}

/// The finding for a file without the executable bit, if this mention runs it.
fn find_non_executable_run(
    document: &Document,
    Mention { span, path, .. }: &Mention,
    file: &Path,
) -> Option<Finding> {
    let is_windows_script = [".ps1", ".bat", ".cmd"].iter().any(|suffix| path.ends_with(suffix));
    if !platform::HAS_EXECUTABLE_BIT
        || !is_script(path)
        || is_windows_script
        || !is_run_directly(document, span)
    {
        return None;
    }
    // In prose, the interpreter is implied, unless `SKILL.md` writes `./`, a variable or a `!` command.
    let is_exact_command = is_skill_file(document.relative_path)
        && (document.text[span.clone()].starts_with(['.', '$'])
            || document.text[..span.start].ends_with("!`"));
    let is_in_prose = || {
        document
            .outline()
            .find_literal_at(span.start)
            .is_some_and(|literal| literal.kind == LiteralKind::CodeSpan)
    };
    if !is_exact_command && !path.ends_with("sh") && is_in_prose() {
        return None;
    }
    let message = format!("`{path}` is run directly, but is not executable");
    let finding = document.create_finding(&SCRIPT_NOT_EXECUTABLE, span.clone(), message);
    Some(add_executable_fix(finding, file))
}

fn add_executable_fix(finding: Finding, file: &Path) -> Finding {
    let help = "set the executable bit with `chmod +x`, or run the script with its interpreter";
    let action = FixAction::MakeExecutable(file.into());
    finding.with_help(help).with_fix("Make the file executable", Applicability::Safe, action)
}

/// Whether the text writes this file itself, or has left the skill's directory earlier in the line.
fn is_generated_or_external<'a>(
    document: &Document<'a>,
    cache: &DocumentCache<'a>,
    span: &Span,
) -> bool {
    let prefix = get_line_prefix(document, span.start, MAX_COMMAND_BYTES);
    let path = document.text[span.clone()].trim_start_matches("./");
    let has_changed_directory = prefix.rsplit_once("cd ").is_some_and(|(before, destination)| {
        !before.ends_with(char::is_alphanumeric)
            && destination.contains("&&")
            && !destination.to_lowercase().contains("skill")
    });
    let redirect_targets = cache.redirect_targets.get_or_init(|| {
        // A `>` at the start of a line is a block quote.
        let redirects = document
            .text
            .match_indices(" > ")
            .filter(|&(offset, _)| !document.get_line(offset).text.trim_start().starts_with('>'));
        redirects
            .map(|(offset, operator)| get_leading_path(&document.text[offset + operator.len()..]))
            .collect()
    });
    has_changed_directory || redirect_targets.contains(path)
}

/// Whether the code block at `span` runs several scripts, none of which is in the skill.
fn is_project_script_block(
    context: &LintContext,
    document: &Document,
    cache: &DocumentCache,
    span: &Span,
) -> bool {
    let Some(literal) = document.outline().find_literal_at(span.start) else { return false };
    *cache.is_project_block.borrow_mut().entry(literal.span.start).or_insert_with(|| {
        let block = &document.text[literal.span.clone()];
        let is_bundled = |(offset, _)| {
            let end = block.floor_char_boundary(offset + MAX_COMMAND_BYTES);
            context.files.get(get_leading_path(&block[offset..end])).is_some()
        };
        block.matches("scripts/").count() > 2 && !block.match_indices("scripts/").any(is_bundled)
    })
}

/// Whether the text documents how to write plugins, so that its paths are examples.
fn documents_plugins(document: &Document) -> bool {
    document.get_body().contains("`${CLAUDE_PLUGIN_ROOT}`")
        || document.get_body().contains("`$CLAUDE_PLUGIN_ROOT`")
}
