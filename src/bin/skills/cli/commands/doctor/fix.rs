//! `skills doctor --fix`: shows the plan, lets the user deselect items, and applies it.

use std::fmt::Write;

use skills::ops::doctor::Inventory;
use skills::ops::doctor::fix::{self, FixChange, FixItem, FixPlan, FixReport};
use skills::ops::{Hint, OpsContext, apply};
use skills::util::text::{escape_invisible, format_count, format_thousands};

use super::Args;
use super::render::get_agent_name;
use crate::cli::ExitStatus;
use crate::cli::write::{report_declined, write_preview};
use crate::terminal::output::style::BOLD;
use crate::terminal::output::{self, wrap_paragraph};
use crate::terminal::prompt;
use crate::terminal::select::{Choice, ask_selection};

const CHANGES: [FixChange; 4] =
    [FixChange::Symlink, FixChange::Disable, FixChange::NameOnly, FixChange::Manual];
/// A larger group is listed by name only, unless `--all` is set.
const MAX_DETAILED_ITEMS: usize = 5;

pub fn run_fix(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let inventory = Inventory::load(context);
    let mut items = fix::propose_fixes(context, &inventory)?;
    if !items.is_empty() && !args.write.yes && !args.write.dry_run && prompt::is_interactive() {
        items = select_items(items)?;
        if items.is_empty() {
            return Ok(report_declined());
        }
    }
    let FixPlan { transaction, mut report } = fix::plan_fixes(context, &inventory, items)?;
    report.dry_run = args.write.dry_run;
    let plan_text = format_plan(&report, args.all);
    let changes = format_count(report.items.len(), "change");
    if report.items.is_empty() {
        output::write_note("there is nothing that `--fix` can change");
    } else if args.write.dry_run {
        if !args.output.is_json() {
            output::write_stdout(&plan_text)?;
        }
        let mut changes = apply::preview_transaction(context, &transaction)?;
        // The plan has named each symlink.
        changes.retain(|change| !change.path.is_dir());
        write_preview(context, &changes);
    } else {
        output::write_stderr(plan_text.trim_end());
        if !prompt::ask_confirmation(&format!("Apply {changes}?"), args.write.yes)? {
            return Ok(report_declined());
        }
        apply::apply_transaction(context, transaction)?;
        output::write_status("Applied", changes);
        output::write_hints(&[Hint::from_command(
            context.build_command("undo"),
            "revert them all",
        )]);
    }
    if args.output.is_json() {
        output::write_json(&report)?;
    }
    Ok(ExitStatus::Success)
}

fn select_items(items: Vec<FixItem>) -> anyhow::Result<Vec<FixItem>> {
    let build_choice = |item: &FixItem| Choice {
        label: format!("{} {}", <&str>::from(item.change), item.skill),
        quantity: match item.saved_tokens {
            0 => String::new(),
            count => format_count(count, "token"),
        },
        description: item.description.clone(),
        is_preselected: true,
    };
    let choices: Vec<_> = items.iter().map(build_choice).collect();
    let indices = ask_selection("Which changes should be applied?", &choices)?;
    Ok(indices.into_iter().map(|index| items[index].clone()).collect())
}

/// Names every skill that changes.
fn format_plan(report: &FixReport, shows_all: bool) -> String {
    let width = output::get_output_width().min(80);
    let mut text = String::new();
    for change in CHANGES {
        let items: Vec<_> = report.items.iter().filter(|item| item.change == change).collect();
        if items.is_empty() {
            continue;
        }
        let _ = writeln!(text, "{BOLD}{}{BOLD:#}", format_heading(change, &items, width));
        let mut rows = Vec::new();
        if shows_all || items.len() <= MAX_DETAILED_ITEMS {
            rows.extend(items.iter().map(|item| format!("{}: {}", item.skill, item.description)));
        } else {
            let mut names: Vec<_> = items.iter().map(|item| &*item.skill).collect();
            names.sort_unstable();
            names.dedup();
            rows.push(names.join(", "));
        }
        let indent = if rows.len() < items.len() { 2 } else { 4 };
        for row in rows {
            let _ = writeln!(text, "  {}", wrap_paragraph(&escape_invisible(&row), indent, width));
        }
    }
    for effect in &report.listings {
        let line = format!(
            "{}: saves about {} of {} tokens{}",
            get_agent_name(effect.agent),
            format_thousands(effect.compute_saved_tokens()),
            format_thousands(effect.tokens_before),
            match effect.is_within_budget {
                Some(true) => ", and is within its budget",
                Some(false) => ", and is still over its budget",
                None => "",
            }
        );
        let _ = writeln!(text, "{}", wrap_paragraph(&line, 0, width));
    }
    text
}

fn format_heading(change: FixChange, items: &[&FixItem], width: usize) -> String {
    let skills = format_count(items.len(), "skill");
    match change {
        FixChange::Symlink => {
            format!("Replace {} with a symlink", format_count(items.len(), "identical copy"))
        }
        FixChange::Disable => {
            let mut agents: Vec<_> =
                items.iter().flat_map(|item| &item.agents).map(|id| get_agent_name(id)).collect();
            agents.sort_unstable();
            agents.dedup();
            let agents = agents.join(", ");
            let skills = format_count(items.len(), "unused skill");
            wrap_paragraph(&format!("Disable {skills} in your settings for {agents}"), 0, width)
        }
        FixChange::NameOnly => format!("List {skills} by name only, to fit Claude Code's budget"),
        FixChange::Manual => format!("Hide {skills} from the model, to fit Claude Code's budget"),
    }
}
