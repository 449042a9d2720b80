//! Renders the review before an update, and the summary after it.

use skills::config::CommandLine;
use skills::install::{
    ConflictCopy, ConflictReason, InstallPlan, SkillUpdate, SkipReason, UpdatePolicy,
};
use skills::lint::credentials;
use skills::lockfile::SkillName;
use skills::ops::review::SkillDiff;
use skills::ops::update::{NewSkills, NewerTag, UpdateOutcome, UpdateStatus};
use skills::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use skills::util::text::escape_invisible_multiline;

use super::Args;
use crate::terminal::diff::{add_diff_rows, write_file_diffs};
use crate::terminal::output;
use crate::terminal::output::style::{PLAIN, WARNING};
use crate::terminal::pager::Pager;
use crate::terminal::review::{Summary, write_file_heading};

pub fn write_review(
    args: &Args,
    context: &OpsContext,
    outcomes: &[(UpdateOutcome, Option<SkillDiff>)],
    new_skills: &[NewSkills],
    newer_tags: &[NewerTag],
) -> anyhow::Result<()> {
    let ownership = skills::ops::update::load_ownership(context)?;
    let will_ask = !args.check && !args.write.dry_run && !args.write.yes;
    let mut pager = Pager::open(&context.environment, args.output.format, will_ask);
    for (outcome, diff) in outcomes {
        if outcome.get_status() != UpdateStatus::Current {
            let mut summary = build_summary(context, *outcome, diff.as_ref());
            let name = &outcome.get_skill().name;
            let has_update =
                matches!(outcome, UpdateOutcome::Outdated(_) | UpdateOutcome::Conflict(_));
            if args.check && has_update && ownership.get_policy(name) == UpdatePolicy::Manual {
                let command = build_update_command(context, name, args.revision.as_deref());
                summary.add_hints(&[Hint::from_command(
                    command,
                    "update it, which requires its name",
                )]);
            }
            summary.write_to(&mut pager);
        }
    }
    for NewerTag { name, pinned, tag } in newer_tags {
        let mut summary = Summary::new(&format!("{name}: newer tag"));
        summary.add_rows("Pinned", PLAIN, [pinned]);
        summary.add_rows("Newest", WARNING, [tag]);
        let command = build_update_command(context, name, Some(tag));
        summary.add_hints(&[Hint::from_command(command, "move the pin and keep your edits")]);
        summary.write_to(&mut pager);
    }
    for NewSkills { source, skills } in new_skills {
        let mut summary = Summary::new(&format!("New in {source}"));
        summary.add_rows("Not imported", PLAIN, [skills.join(", ")]);
        summary.write_to(&mut pager);
    }
    if args.check {
        return Ok(());
    }
    for (outcome, _) in outcomes {
        let UpdateOutcome::Conflict(update) = outcome else { continue };
        for conflict in update.conflicts() {
            write_file_heading(&mut pager, &update.skill.name, &conflict.path, "conflict");
            let mut text = conflict.read_marked_lines().join("\n");
            credentials::mask_versions(&mut text, &mut String::new());
            pager.write_quoted("│ ", &escape_invisible_multiline(&text));
            pager.write_styled("\n");
        }
    }
    for outcome in outcomes {
        if let (UpdateOutcome::Outdated(update), Some(diff)) = outcome {
            let SkillUpdate { skill, installed_files, merged_files, .. } = update;
            let changes = &diff.file_changes;
            write_file_diffs(&mut pager, &skill.name, installed_files, merged_files, changes)?;
        }
    }
    Ok(())
}

fn build_update_command(context: &OpsContext, name: &str, revision: Option<&str>) -> CommandLine {
    let command = context.build_repeated_command("update").with_operand(name);
    match revision {
        Some(revision) => command.with_option("--ref", revision),
        None => command,
    }
}

fn build_summary(
    context: &OpsContext,
    outcome: UpdateOutcome,
    diff: Option<&SkillDiff>,
) -> Summary {
    let mut summary =
        Summary::new(&format!("{}: {}", outcome.get_skill().name, outcome.get_status()));
    match outcome {
        UpdateOutcome::Skipped(skipped) => {
            summary.add_rows("Reason", PLAIN, [skipped.reason.to_string()]);
            if matches!(skipped.reason, SkipReason::NotInstalled { is_restorable: true }) {
                let command = context.build_repeated_command("sync");
                summary.add_hints(&[Hint::from_command(command, "install it")]);
            }
        }
        UpdateOutcome::Rejected(rejected) => {
            summary.add_rows("Reason", WARNING, [rejected.reason.to_string()]);
            // For any other kind, the command's error has the hints.
            if rejected.kind() == ErrorKind::Rejected {
                summary.add_hints(&rejected.build_hints(context));
            }
        }
        UpdateOutcome::Outdated(update) | UpdateOutcome::Conflict(update) => {
            add_update_rows(&mut summary, context, update);
        }
    }
    if let UpdateOutcome::Outdated(update @ SkillUpdate { had_patch: true, .. }) = outcome {
        let text = if update.patch_text.is_some() {
            "refreshed"
        } else {
            "removed: the source now has its changes, or replaces them"
        };
        summary.add_rows("Patch", PLAIN, [text]);
    }
    if let Some(diff) = diff {
        add_diff_rows(&mut summary, diff);
    }
    summary
}

fn add_update_rows(summary: &mut Summary, context: &OpsContext, update: &SkillUpdate) {
    let new_entry = &update.version.entry;
    if let Some(source) = &update.skill.locked_source {
        let commits = source.get_commit().zip(new_entry.source.get_commit());
        let range =
            commits.map(|(old, new)| format!(" ({} to {})", old.as_short(), new.as_short()));
        summary.add_rows("Source", PLAIN, [format!("{source}{}", range.unwrap_or_default())]);
    }
    let locked_source = update.skill.locked_source.as_ref();
    let revisions =
        [locked_source.and_then(|source| source.get_revision()), new_entry.source.get_revision()];
    if let [from, to] = revisions.map(|revision| revision.unwrap_or("HEAD"))
        && from != to
    {
        summary.add_rows("Ref", WARNING, [format!("from {from} to {to}")]);
    }
    if update.locked_subpath != new_entry.subpath {
        let [from, to] = [&*update.locked_subpath, &*new_entry.subpath]
            .map(|subpath| if subpath.is_empty() { "." } else { subpath });
        summary.add_rows("Moved", WARNING, [format!("from {from} to {to}")]);
    }
    if !update.local_edits.is_empty() {
        let paths: Vec<_> = update.local_edits.iter().map(|edit| edit.path.as_str()).collect();
        let outcome = match &update.backup {
            Some(backup) => format!("to be saved in {}", context.environment.format_path(backup)),
            None => "kept".into(),
        };
        summary.add_rows("Your edits", PLAIN, [format!("{}: {outcome}", paths.join(", "))]);
    }
    let conflicts = update.conflicts().iter();
    let rows = conflicts.map(|conflict| format!("{}: {}", conflict.path, conflict.reason));
    summary.add_rows("Conflicts", WARNING, rows);
    summary.add_excluded_files(&update.version.files);
}

struct StoppedUpdate {
    name: SkillName,
    copy: ConflictCopy,
    /// Without the merge base, `--ours` cannot tell the source's other changes from conflicts.
    lacks_base: bool,
}

/// What is printed once the plan has been applied.
pub struct UpdateSummary {
    updated: Vec<String>,
    conflicts: Vec<StoppedUpdate>,
}

impl UpdateSummary {
    pub fn new(context: &OpsContext, plan: &InstallPlan) -> Self {
        let updated = plan.iter_updates().map(|update| match &update.backup {
            Some(backup) => {
                let backup = context.environment.format_path(backup);
                format!("{}; your edits are saved in {backup}", update.skill.name)
            }
            None => update.skill.name.to_string(),
        });
        let conflicts = plan.conflicts.iter();
        let conflicts = conflicts.map(|update| StoppedUpdate {
            name: update.skill.name.clone(),
            copy: update.conflict_copy.clone(),
            lacks_base: update
                .conflicts()
                .iter()
                .any(|conflict| conflict.reason == ConflictReason::MissingBase),
        });
        Self { updated: updated.collect(), conflicts: conflicts.collect() }
    }

    pub fn write(self, args: &Args, context: &OpsContext) {
        for update in &self.conflicts {
            write_conflict_help(args, context, update);
        }
        for message in self.updated {
            output::write_status("Updated", message);
        }
    }
}

fn write_conflict_help(args: &Args, context: &OpsContext, update: &StoppedUpdate) {
    let StoppedUpdate { name, copy, lacks_base } = update;
    let environment = &context.environment;
    let command = build_update_command(context, name, args.revision.as_deref());
    let [ours, theirs, resolved] =
        ["--ours", "--theirs", "--resolved"].map(|flag| command.clone().with_flag(flag));
    output::write_warning(format!("`{name}` has a conflict, and is unchanged"));
    if args.resolved {
        for outdated in copy.find_outdated_copies() {
            output::write_note(format!(
                "the copy in {} was not used, because the skill or its source has changed since it was made",
                environment.format_path(&outdated)
            ));
        }
    }
    if *lacks_base {
        output::write_hint(format!("{theirs} takes the source's side, after saving yours"));
    } else {
        output::write_hint(format!("{ours} keeps your side, and {theirs} takes the source's"));
    }
    let directory = environment.format_path(&copy.directory);
    output::write_hint(format!("or edit the copy in {directory}, and run {resolved}"));
}
