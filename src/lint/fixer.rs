//! Applies fixes in memory, checks again, and repeats until nothing is left to fix.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::document::{self, MAX_FILE_BYTES};
use super::finding::Finding;
use super::fix::{Applicability, FixAction};
use super::generated::is_generated;
use super::input::LintInput;
use super::linter::{Linter, SkillCheck};
use crate::skill::Skill;
use crate::util::text::{Encoding, collapse_whitespace};
use crate::util::{paths, text};

/// The maximum number of passes. Applying one fix can expose another finding.
const MAX_PASSES: usize = 10;
/// Frontmatter fixes that are tried one at a time when they fail together. Each costs a parse.
const MAX_SINGLE_ATTEMPTS: usize = 100;

/// The changes that fix one skill. Nothing is written yet.
#[derive(Debug, Default)]
pub struct FixResult {
    /// The skill's `SKILL.md`, before any rename.
    pub skill_file: PathBuf,
    pub rewrites: Vec<FileRewrite>,
    /// The actions that are not text edits. They are applied after the rewrites.
    pub actions: Vec<FixAction>,
    /// The number of findings that are fixed.
    pub fixed_count: usize,
}

#[derive(Debug)]
pub struct FileRewrite {
    pub path: PathBuf,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl Linter {
    /// As [`Self::check_skill`], without the fixes that [`Self::compute_fixes`] could not apply.
    pub(super) fn check_with_applicable_fixes(&self, input: &LintInput) -> SkillCheck {
        let mut check = self.check_skill(input);
        let mut by_file = BTreeMap::<PathBuf, Vec<&mut Finding>>::new();
        for finding in &mut check.findings {
            if !input.location.is_on_disk {
                finding.fix = None;
            } else if get_action(finding).is_some_and(FixAction::is_text_edit) {
                by_file.entry(finding.path.clone()).or_default().push(finding);
            }
        }
        for (path, findings) in by_file {
            if !is_editable(input, &path) {
                for finding in findings {
                    finding.fix = None;
                }
            } else if is_generated_file(input, &path) {
                for finding in findings {
                    finding.fix = None;
                    finding.help.push_str("; this file is generated, so change its source");
                }
            } else if path == input.skill.path {
                remove_damaging_fixes(&input.skill, findings);
            }
        }
        check
    }

    /// `None` if no fix of at most that applicability applies.
    pub(super) fn compute_fixes(
        &self,
        input: &LintInput,
        findings: &[Finding],
        applicability: Applicability,
    ) -> Option<FixResult> {
        iter_allowed_actions(findings, applicability).next()?;
        let mut input = input.clone();
        let mut findings = findings.to_vec();
        let mut rewrites = BTreeMap::<PathBuf, FileRewrite>::new();
        let mut fixed_count = 0;
        // A rename comes first, since it decides the spelling of links to the file.
        let original_skill_file = input.skill.path.clone();
        let mut actions = Vec::new();
        for (_, action) in iter_allowed_actions(&findings, applicability) {
            if matches!(action, FixAction::Rename { .. }) {
                actions.push(action.clone());
            }
        }
        if let Some(FixAction::Rename { to, .. }) = actions.first() {
            rename_skill_file(&mut input, to);
            findings = self.check_with_applicable_fixes(&input).findings;
        }
        for _ in 0..MAX_PASSES {
            let mut by_file = BTreeMap::<&Path, Vec<&FixAction>>::new();
            for (path, action) in iter_allowed_actions(&findings, applicability) {
                by_file.entry(path).or_default().push(action);
            }
            let previous_count = fixed_count;
            for (path, actions) in by_file {
                let Some((mut rewrite, fix_count)) = edit_file(&mut input, path, &actions) else {
                    continue;
                };
                if path == input.skill.path {
                    rewrite.path.clone_from(&original_skill_file);
                }
                if let Some(previous) = rewrites.remove(&rewrite.path) {
                    rewrite.before = previous.before;
                }
                rewrites.insert(rewrite.path.clone(), rewrite);
                fixed_count += fix_count;
            }
            if fixed_count == previous_count {
                break;
            }
            findings = self.check_with_applicable_fixes(&input).findings;
        }
        for (_, action) in iter_allowed_actions(&findings, applicability) {
            if !action.is_text_edit() {
                actions.push(action.clone());
            }
        }
        fixed_count += actions.len();
        (fixed_count > 0).then(|| FixResult {
            skill_file: original_skill_file,
            rewrites: rewrites.into_values().collect(),
            actions,
            fixed_count,
        })
    }
}

/// The path and the action of each fix whose applicability is at most `applicability`.
fn iter_allowed_actions(
    findings: &[Finding],
    applicability: Applicability,
) -> impl Iterator<Item = (&Path, &FixAction)> {
    findings.iter().filter_map(move |finding| {
        let fix = finding.fix.as_ref()?;
        (fix.applicability <= applicability).then_some((finding.path.as_path(), &fix.action))
    })
}

fn rename_skill_file(input: &mut LintInput, new_path: &Path) {
    let old_name = paths::get_file_name(&input.skill.path);
    for file in &mut input.files.files {
        if file.path == old_name {
            file.path = paths::get_file_name(new_path).into();
        }
    }
    input.files.files.sort_by(|left, right| left.path.cmp(&right.path));
    input.skill.path = new_path.into();
}

fn get_action(finding: &Finding) -> Option<&FixAction> {
    finding.fix.as_ref().map(|fix| &fix.action)
}

fn find_file_index(input: &LintInput, path: &Path) -> Option<usize> {
    let relative_path =
        paths::to_slash_string(path.strip_prefix(input.skill.get_directory()).ok()?);
    input.files.files.binary_search_by(|file| file.path.cmp(&relative_path)).ok()
}

/// Whether all of the file at `path` was checked, and its text encodes back to its bytes.
fn is_editable(input: &LintInput, path: &Path) -> bool {
    let Some(index) = find_file_index(input, path) else { return false };
    let skill = &input.skill;
    let file = &input.files.files[index];
    if path == skill.path {
        return skill.is_complete && skill.encoding != Encoding::Invalid;
    }
    file.size <= MAX_FILE_BYTES
        && file.read_bytes().is_ok_and(|bytes| text::decode_text(&bytes).1 != Encoding::Invalid)
}

/// Whether the file at `path` says that it is generated, or has a template beside it.
fn is_generated_file(input: &LintInput, path: &Path) -> bool {
    let Some(index) = find_file_index(input, path) else { return false };
    let LintInput { skill, files, .. } = input;
    let file = &files.files[index];
    if files.get(&format!("{}.tmpl", file.path)).is_some() {
        return true;
    }
    if path == skill.path {
        return is_generated(&skill.text, skill.get_body_span().start);
    }
    document::read_text(file).ok().flatten().is_some_and(|text| is_generated(&text, 0))
}

/// Removes the fixes of `findings` that would change nothing in the frontmatter, or damage it.
fn remove_damaging_fixes(skill: &Skill, mut findings: Vec<&mut Finding>) {
    let body_start = skill.get_body_span().start;
    findings.retain(|finding| match get_action(finding) {
        Some(FixAction::Splice(edits)) => edits.iter().any(|(span, _)| span.start <= body_start),
        _ => false,
    });
    let mut attempt_count = 0;
    for applicability in [Applicability::Safe, Applicability::Unsafe] {
        let has_applicability = |finding: &Finding| {
            finding.fix.as_ref().is_some_and(|fix| fix.applicability == applicability)
        };
        let is_applicable = |actions: &[&FixAction]| {
            apply_actions(&skill.text, skill.encoding, Some(skill), actions)
                .is_some_and(|edited| edited.fix_count == actions.len())
        };
        let group = findings.iter().filter(|finding| has_applicability(finding));
        let actions: Vec<_> = group.filter_map(|finding| get_action(finding)).collect();
        if actions.is_empty() || is_applicable(&actions) {
            continue;
        }
        for finding in findings.iter_mut().filter(|finding| has_applicability(finding)) {
            attempt_count += 1;
            finding.fix.take_if(|fix| {
                attempt_count > MAX_SINGLE_ATTEMPTS || !is_applicable(&[&fix.action])
            });
        }
    }
}

struct EditedFile {
    bytes: Vec<u8>,
    /// The new parse, for `SKILL.md`.
    skill: Option<Skill>,
    fix_count: usize,
}

/// `skill` is the parse of `source`, for `SKILL.md`. `None` where `actions` change nothing or damage it.
fn apply_actions(
    source: &str,
    encoding: Encoding,
    skill: Option<&Skill>,
    actions: &[&FixAction],
) -> Option<EditedFile> {
    let (edited, splice_count) = apply_splices(source, actions);
    let reencodes = actions.contains(&&FixAction::Reencode);
    if edited == source && !reencodes {
        return None;
    }
    let bytes = if reencodes { Encoding::Utf8 } else { encoding }.encode(&edited)?;
    let new_skill = skill.map(|old| Skill::from_bytes(old.path.clone(), &bytes));
    if skill.zip(new_skill.as_ref()).is_some_and(|(old, new)| !preserves_frontmatter(old, new)) {
        return None;
    }
    Some(EditedFile { bytes, skill: new_skill, fix_count: splice_count + usize::from(reencodes) })
}

/// Edits one file of `input`. Returns the rewrite and the number of applied fixes.
fn edit_file(
    input: &mut LintInput,
    path: &Path,
    actions: &[&FixAction],
) -> Option<(FileRewrite, usize)> {
    let index = find_file_index(input, path)?;
    let file = &mut input.files.files[index];
    let before = file.read_bytes().ok()?.into_owned();
    let (source, encoding) = text::decode_text(&before);
    let skill = (path == input.skill.path).then_some(&input.skill);
    // The spans are valid only for the text that was checked.
    if skill.is_some_and(|skill| skill.text != source) {
        return None;
    }
    let try_actions = |actions: &[&FixAction]| apply_actions(&source, encoding, skill, actions);
    let edited = try_actions(actions).or_else(|| actions.chunks(1).find_map(try_actions))?;
    *file = file.with_bytes(&edited.bytes);
    if let Some(skill) = edited.skill {
        input.skill = skill;
    }
    Some((FileRewrite { path: path.into(), before, after: edited.bytes }, edited.fix_count))
}

/// Applies each fix atomically. One that overlaps or adjoins an earlier fix waits for the next pass.
fn apply_splices(source: &str, actions: &[&FixAction]) -> (String, usize) {
    // By start and end. They do not overlap, so only the last one before a span's end can overlap it.
    let mut edits = BTreeMap::<(usize, usize), &str>::new();
    let mut applied_count = 0;
    for action in actions {
        let FixAction::Splice(replacements) = action else { continue };
        let has_conflict = |(span, _): &(text::Span, String)| {
            let previous = edits.range(..=(span.end, usize::MAX)).next_back();
            source.get(span.clone()).is_none()
                || previous.is_some_and(|((_, end), _)| span.start <= *end)
        };
        if !replacements.iter().any(has_conflict) {
            edits.extend(
                replacements.iter().map(|(span, text)| ((span.start, span.end), text.as_str())),
            );
            applied_count += 1;
        }
    }
    let mut edited = String::with_capacity(source.len());
    let mut copied_end = 0;
    for ((start, end), replacement) in edits {
        edited.push_str(source.get(copied_end..start).unwrap_or_default());
        edited.push_str(replacement);
        copied_end = end;
    }
    (edited + &source[copied_end..], applied_count)
}

/// Whether the frontmatter still parses, also with a second parser, with the same description.
fn preserves_frontmatter(old: &Skill, new: &Skill) -> bool {
    let before = &old.frontmatter;
    let after = &new.frontmatter;
    let get_description =
        |skill: &Skill| skill.get_description().map(|text| collapse_whitespace(&text).into_owned());
    let keeps_description = get_description(old)
        .is_none_or(|old| get_description(new).is_some_and(|new| new.starts_with(&old)));
    let passes_both_parsers = |skill: &Skill| {
        let Some(block) = &skill.frontmatter.block else { return false };
        let source = &skill.text[block.yaml.clone()];
        skill.frontmatter.is_yaml && serde_yaml::from_str::<serde::de::IgnoredAny>(source).is_ok()
    };
    keeps_description
        && after.block.is_some() >= before.block.is_some()
        && after.syntax_errors.len() <= before.syntax_errors.len()
        && (passes_both_parsers(new) || !passes_both_parsers(old))
}
