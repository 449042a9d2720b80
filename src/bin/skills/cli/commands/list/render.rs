//! The text output of `skills list` for one agent.

use std::io;

use anstyle::Style;
use skills::agents::{InstallScope, LoadScope};
use skills::catalog::{Catalog, NoteLevel, Status};
use skills::ops::list::{self, AgentSelection, ListOptions};
use skills::ops::origin::TracedEntry;
use skills::ops::{Hint, OpsContext};
use skills::util::parallel;
use skills::util::text::{escape_invisible, format_count, format_thousands};
use strum::VariantArray;

use crate::terminal::output;
use crate::terminal::output::{Cell, Table, style};

const MAX_UNREAD_DIRECTORIES: usize = 5;

pub fn get_status_style(status: Status) -> Style {
    match status {
        Status::Active => style::SUCCESS,
        Status::Manual | Status::Conditional => style::NOTE,
        Status::Shadowed | Status::Disabled => style::DIM,
        Status::NotLoaded => style::ERROR,
    }
}

pub fn write_selection(
    context: &OpsContext,
    selection: &AgentSelection,
    options: &ListOptions,
) -> io::Result<()> {
    let environment = &context.environment;
    if !selection.skills.is_empty() {
        output::write_stdout(&build_table(&selection.skills).render())?;
        write_summary(context, selection, options);
    } else if options.filter.is_restrictive() {
        output::write_stderr("No skill matches those filters.");
    } else if context.scope == InstallScope::User {
        let directory = selection.catalog.agent.get_user_directory(environment);
        let directory = environment.format_path(&directory);
        output::write_paragraph(&format!("You have no personal skills in {directory}."));
    } else {
        write_search_roots(context, selection.catalog);
        write_unread_directories(context, selection.catalog);
    }
    Ok(())
}

fn build_table(skills: &[TracedEntry]) -> Table {
    let mut table = Table::new(["NAME", "SCOPE", "STATUS", "OWNER", "DESCRIPTION"]);
    let output_width = output::get_output_width();
    let rows = parallel::map(skills.iter().collect(), |skill| {
        (build_cells(skill, output_width), build_note_cell(skill))
    });
    for (cells, note) in rows {
        table.add_row(cells, note);
    }
    table
}

fn build_cells(TracedEntry { entry, owner, .. }: &TracedEntry, output_width: usize) -> [Cell; 5] {
    let status = if entry.is_over_budget() {
        Cell::new(format!("{}*", entry.status), style::WARNING)
    } else {
        Cell::new(<&str>::from(entry.status), get_status_style(entry.status))
    };
    let owner = if entry.scope == LoadScope::Bundled { "-" } else { (*owner).into() };
    // Text beyond the output width is never displayed, so it is not escaped or measured.
    let description = entry.description.as_deref().unwrap_or_default();
    let end = description.char_indices().nth(output_width);
    let description = end.map_or(description, |(offset, _)| &description[..offset]);
    [
        Cell::from(&entry.name),
        Cell::from(<&str>::from(entry.scope)),
        status,
        Cell::from(owner),
        Cell::new(description, style::DIM),
    ]
}

fn build_note_cell(TracedEntry { entry, origin, .. }: &TracedEntry) -> Option<Cell> {
    let mut sentences = Vec::from_iter(entry.format_notes(NoteLevel::Info));
    sentences.extend(origin.as_ref().map(ToString::to_string));
    let note_style = if entry.has_warning() { style::WARNING } else { style::DIM };
    (!sentences.is_empty()).then(|| Cell::new(sentences.join(" "), note_style))
}

fn write_summary(
    context: &OpsContext,
    AgentSelection { catalog, skills }: &AgentSelection,
    options: &ListOptions,
) {
    let iter_entries = || skills.iter().map(|skill| skill.entry);
    let mut status_counts = Vec::new();
    for status in Status::VARIANTS {
        let skill_count = iter_entries().filter(|entry| entry.status == *status).count();
        if skill_count > 0 {
            status_counts.push(format!("{} {status}", format_thousands(skill_count)));
        }
    }
    output::write_stderr("");
    output::write_paragraph(&format!(
        "{} for {}: {}.",
        format_count(skills.len(), "skill"),
        catalog.agent.display_name(),
        status_counts.join(", ")
    ));
    let over_budget_count = iter_entries().filter(|entry| entry.is_over_budget()).count();
    if over_budget_count > 0 {
        output::write_paragraph(&format!(
            "* The listing is over budget, which shortens or drops {}. See {}.",
            format_count(over_budget_count, "description"),
            context
                .build_agent_command("budget", &[catalog.agent])
                .with_options("--context-window", options.context_window)
        ));
    }
    if iter_entries()
        .any(|entry| entry.scope == LoadScope::Nested && entry.status == Status::Conditional)
    {
        output::write_paragraph("A nested skill loads once a file in its directory is opened.");
    }
    if let Some(assumption) = catalog.config.assumption
        && (catalog.agent.get_verified_version().is_none()
            || iter_entries().any(|entry| entry.scope == LoadScope::Project))
    {
        output::write_note(assumption);
    }
    if iter_entries().any(|entry| entry.has_warning()) {
        let command = options.build_why_command(context, &[catalog.agent]);
        output::write_hints(&[Hint::from_command(command, "see the cause and the fix")]);
    }
}

fn write_search_roots(context: &OpsContext, catalog: &Catalog) {
    let agent_name = catalog.agent.display_name();
    output::write_stderr(format_args!("{agent_name} finds no skills from here. It searches:"));
    for root in catalog.config.roots.iter().filter(|root| root.scope != LoadScope::Command) {
        let path = context.environment.format_path(&root.directory);
        output::write_stderr(format_args!("  {}", escape_invisible(&path)));
    }
}

fn write_unread_directories(context: &OpsContext, catalog: &Catalog) {
    let agents = [catalog.agent];
    let directories = list::find_unread_directories(context, catalog.agent);
    if directories.is_empty() {
        let new = context.build_agent_command("new", &agents).with_operand("NAME");
        let import = context.build_agent_command("import", &agents).with_operand("SOURCE");
        output::write_hint(format!("run {new} to create a skill, or {import} to install one"));
        return;
    }
    let skill_count = directories.iter().map(|directory| directory.skill_count).sum();
    output::write_stderr(format_args!(
        "\nThis repository has {} in directories that it does not search:",
        format_count(skill_count, "skill")
    ));
    for directory in directories.iter().take(MAX_UNREAD_DIRECTORIES) {
        output::write_stderr(format_args!(
            "  {} ({})",
            escape_invisible(&context.environment.format_path(&directory.path)),
            format_thousands(directory.skill_count)
        ));
    }
    if directories.len() > MAX_UNREAD_DIRECTORIES {
        let omitted_count = directories.len() - MAX_UNREAD_DIRECTORIES;
        output::write_stderr(format_args!("  and {} more", format_thousands(omitted_count)));
    }
    let list = context.build_agent_command("list", &agents).with_flag("--all");
    let validate = context.build_command("validate");
    output::write_hint(format!("run {list} to list them, or {validate} to check them"));
}
