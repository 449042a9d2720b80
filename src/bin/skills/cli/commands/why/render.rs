//! The text output of `skills why`.

use std::fmt::Write;

use anstyle::Style;
use skills::agents::LoadScope;
use skills::catalog::{NoteLevel, Status};
use skills::config::Environment;
use skills::ops::explain::{ExplainedFinding, ExplainedNote, Explanation, SkillCopy};
use skills::util::text::{escape_invisible, format_sentence};

use crate::cli::commands::list::get_status_style;
use crate::cli::commands::usage::render::{PARTIAL_USAGE_NOTE, describe_counts};
use crate::terminal::output;
use crate::terminal::output::style::{BOLD, DIM, PLAIN, WARNING};

const INDENT: usize = 5;

pub fn render_explanations(environment: &Environment, explanations: &[Explanation]) -> String {
    let sections: Vec<_> =
        explanations.iter().map(|explanation| render_section(environment, explanation)).collect();
    sections.join("\n")
}

fn render_section(environment: &Environment, explanation: &Explanation) -> String {
    let agent = explanation.catalog.agent;
    let mut text = format!("{BOLD}{}{BOLD:#} is ", escape_invisible(explanation.name));
    let Some(status) = explanation.status else {
        return format!("{text}unknown to {}\n", agent.display_name());
    };
    let style = get_status_style(status);
    // Whether a directory-only agent loads a skill in its directories is unknown.
    let is_known = |status| !agent.is_directory_only() || status == Status::Disabled;
    let is_elsewhere = |copy: &SkillCopy| copy.skill.entry.scope == LoadScope::Elsewhere;
    let _ = if agent.is_directory_only()
        && status == Status::NotLoaded
        && explanation.copies.iter().all(is_elsewhere)
    {
        write!(text, "outside the known directories of {}", agent.display_name())
    } else if is_known(status) {
        write!(text, "{style}{status}{style:#} in {}", agent.display_name())
    } else {
        write!(text, "in a directory of {}", agent.display_name())
    };
    let _ = match agent.get_verified_version() {
        Some(version) => write!(text, " {DIM}{version}{DIM:#}"),
        None => write!(text, " {DIM}({}){DIM:#}", agent.verification()),
    };
    text.push('\n');
    for (index, copy) in explanation.copies.iter().enumerate() {
        let entry = copy.skill.entry;
        let location = match entry.get_path() {
            Some(file) => environment.format_path(file),
            None => "built into the agent".into(),
        };
        let _ =
            writeln!(text, "\n {:>2}. {BOLD}{}{BOLD:#}", index + 1, escape_invisible(&location));
        let style = get_status_style(entry.status);
        let _ = write!(text, "{:INDENT$}{}", "", entry.scope);
        if is_known(entry.status) {
            let _ = write!(text, ", {style}{}{style:#}", entry.status);
        }
        if explanation.copies.len() > 1
            && entry.get_listed_text().is_some()
            && !agent.is_directory_only()
        {
            text.push_str(", and the model is shown this copy");
        }
        text.push('\n');
        for sentence in describe_copy(environment, copy, explanation.name) {
            append_paragraph(&mut text, PLAIN, &sentence);
        }
        append_notes(&mut text, copy);
    }
    if agent.is_directory_only() {
        text.push_str("\nOnly this agent's directories are known, not what it loads from them.\n");
    } else {
        append_listing(&mut text, explanation);
    }
    text
}

fn describe_copy(environment: &Environment, copy: &SkillCopy, resolved_name: &str) -> Vec<String> {
    let entry = copy.skill.entry;
    let mut sentences = Vec::from_iter(copy.skill.origin.as_ref().map(ToString::to_string));
    if entry.name != resolved_name {
        sentences.push(format!("Its name is `{}`.", entry.name));
    }
    if let Some(alias) = &entry.alias {
        sentences.push(format!("Its alias is `{alias}`."));
    }
    if let Some(target) = entry.get_symlink_target() {
        sentences.push(format!("It is a symlink to {}.", environment.format_path(target)));
    }
    if let Some(plugin) = &entry.plugin {
        sentences.push(format!("It comes from the plugin {plugin}."));
    }
    if entry.status == Status::Active && !entry.user_invocable {
        sentences.push("It is not in the `/` menu.".into());
    }
    if let Some(counts) = &copy.usage {
        sentences.push(describe_counts(counts));
        sentences.extend(counts.is_partial.then(|| PARTIAL_USAGE_NOTE.into()));
    }
    sentences
}

fn append_notes(text: &mut String, copy: &SkillCopy) {
    for ExplainedNote { note, hint } in &copy.notes {
        let style = if note.level == NoteLevel::Warning { WARNING } else { PLAIN };
        append_paragraph(text, style, &format_sentence(&note.reason.to_string()));
        if let Some(hint) = hint {
            append_paragraph(text, PLAIN, &format!("→ {}", format_sentence(&hint.to_string())));
        }
    }
    for ExplainedFinding { finding, hint } in &copy.findings {
        let mut paragraph = format!("→ At line {}, {}.", finding.line, finding.help);
        if let Some(hint) = hint {
            let _ = write!(paragraph, " {}", format_sentence(&hint.to_string()));
        }
        append_paragraph(text, PLAIN, &paragraph);
    }
}

fn append_paragraph(text: &mut String, style: Style, paragraph: &str) {
    let wrapped =
        output::wrap_paragraph(&escape_invisible(paragraph), INDENT, output::get_output_width());
    let _ = writeln!(text, "{:INDENT$}{style}{wrapped}{style:#}", "");
}

fn append_listing(text: &mut String, Explanation { catalog, copies, .. }: &Explanation) {
    let listing_entries: Vec<_> =
        copies.iter().filter_map(|copy| catalog.format_listing_entry(copy.skill.entry)).collect();
    if listing_entries.is_empty() {
        text.push_str("\nIt is not listed for the model.\n");
    } else if catalog.agent.get_verified_version().is_none() {
        text.push_str("\nIt is listed for the model, in an undocumented format.\n");
        return;
    } else {
        text.push_str("\nThe model is shown:\n");
    }
    for line in listing_entries.iter().flat_map(|entry| entry.lines()) {
        let _ = writeln!(text, "  {}", escape_invisible(line));
    }
    if catalog.config.budget.names_only {
        let _ = writeln!(
            text,
            "{DIM}{} sends names and paths only, unless `omit_skill_descriptions` is false.{DIM:#}",
            catalog.agent.display_name()
        );
    }
}
