//! Renders the review of a skill: its summary, and the text of its files.

use std::fmt::Write;
use std::io;

use anstyle::Style;
use skills::audit::{Capabilities, read_reviewable_text};
use skills::config::hard_limits;
use skills::lint::Finding;
use skills::ops::Hint;
use skills::ops::review::SkillReview;
use skills::skill::SkillFiles;
use skills::skill::files::SkillFile;
use skills::util::text::{
    collapse_whitespace, escape_invisible, escape_invisible_multiline, format_byte_size,
    format_count, wrap_paragraph,
};
use textwrap::{Options, WordSeparator, WordSplitter};

use super::output;
use super::output::style::{BOLD, DIM, PLAIN, WARNING};
use super::pager::Pager;

const LABEL_WIDTH: usize = 15;
/// The column at which values start: an indent of two, the label and a space.
const VALUE_COLUMN: usize = LABEL_WIDTH + 3;

/// A heading with labeled rows below it. It escapes the heading and the values.
pub struct Summary {
    text: String,
    wrap_options: Options<'static>,
}

impl Summary {
    pub fn new(heading: &str) -> Self {
        let wrap_options = Options::new(output::get_output_width().saturating_sub(VALUE_COLUMN))
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            // A terminal would continue a long word in column 0, where it could pass for a label.
            .break_words(output::is_terminal());
        Self { text: format!("{BOLD}{}{BOLD:#}\n", escape_invisible(heading)), wrap_options }
    }

    /// Adds a row for each of `values`. Only the first shows `label`.
    pub fn add_rows(
        &mut self,
        mut label: &str,
        style: Style,
        values: impl IntoIterator<Item: AsRef<str>>,
    ) {
        for value in values {
            let value = textwrap::wrap(&escape_invisible(value.as_ref()), &self.wrap_options)
                .join(&format!("\n{:VALUE_COLUMN$}", ""));
            let _ =
                writeln!(self.text, "  {DIM}{label:LABEL_WIDTH$}{DIM:#} {style}{value}{style:#}");
            label = "";
        }
    }

    /// Adds one row for all of `values`, unless there are none.
    pub fn add_list(&mut self, label: &str, style: Style, values: &[String]) {
        if !values.is_empty() {
            self.add_rows(label, style, [values.join(", ")]);
        }
    }

    /// Unlike [`Self::add_rows`], this never breaks a line inside a suggested command.
    pub fn add_hints(&mut self, hints: &[Hint]) {
        let width = output::get_output_width();
        for hint in hints {
            let text = wrap_paragraph(&escape_invisible(&hint.to_string()), VALUE_COLUMN, width);
            let _ = writeln!(self.text, "  {DIM}{:LABEL_WIDTH$}{DIM:#} {text}", "Hint");
        }
    }

    pub fn add_findings(&mut self, mut label: &str, findings: &[Finding]) {
        for finding in findings {
            let row = format!(
                "{}[{}] {}:{}: {}",
                finding.severity,
                finding.rule.name,
                finding.path.display(),
                finding.line,
                finding.message
            );
            self.add_rows(
                label,
                if finding.rule.is_safety_rule() { WARNING } else { PLAIN },
                [row],
            );
            label = "";
        }
    }

    /// Adds the paths that are in the skill's source but are not installed.
    pub fn add_excluded_files(&mut self, files: &SkillFiles) {
        let rows = files.excluded.iter().map(|(path, reason)| format!("{path} ({reason})"));
        self.add_rows("Excluded", PLAIN, rows);
    }

    pub fn write_to(self, pager: &mut Pager) {
        pager.write_styled(&(self.text + "\n"));
    }
}

/// `extra_rows` are the labels and values that only the command knows, such as the source.
pub fn write_review_summary(
    pager: &mut Pager,
    review: &SkillReview,
    extra_rows: &[(&str, String)],
) {
    let SkillReview { name, files, description, facts, findings } = review;
    let capabilities = Capabilities::from_facts(&facts.to_list());
    let mut summary = Summary::new(name);
    summary.add_rows("Description", PLAIN, description.as_deref().map(collapse_whitespace));
    for (label, value) in extra_rows {
        summary.add_rows(label, PLAIN, [value]);
    }

    let file_count = format_count(files.files.len(), "file");
    let total_size = format_byte_size(files.compute_size());
    summary.add_rows("Files", PLAIN, [format!("{file_count}, {total_size}")]);
    for file in &files.files {
        summary.add_rows("", PLAIN, [format!("{} ({})", file.path, format_byte_size(file.size))]);
    }
    summary.add_excluded_files(files);

    for (label, values) in [
        ("Tools granted", &capabilities.tools),
        ("Hooks", &capabilities.hooks),
        ("Shell commands", &capabilities.commands),
        ("Scripts", &capabilities.scripts),
    ] {
        if values.is_empty() {
            summary.add_rows(label, DIM, ["none"]);
        }
        summary.add_rows(label, WARNING, values);
    }
    summary.add_list("Programs", PLAIN, &capabilities.programs);
    summary.add_list("Hosts", WARNING, &capabilities.hosts);
    summary.add_list("Variables", WARNING, &capabilities.variables);
    summary.add_list("Not read", PLAIN, &capabilities.unreadable);
    if findings.is_empty() {
        summary.add_rows("Findings", DIM, ["none"]);
    }
    summary.add_findings("Findings", findings);
    summary.write_to(pager);
}

/// Writes every text file, `SKILL.md` first.
pub fn write_skill_files(pager: &mut Pager, name: &str, files: &SkillFiles) -> io::Result<()> {
    let skill_md = files.find_skill_md();
    let other_files =
        files.files.iter().filter(|file| skill_md.is_none_or(|main| main.path != file.path));
    for file in skill_md.into_iter().chain(other_files) {
        write_file_heading(pager, name, &file.path, &format_byte_size(file.size));
        match read_reviewable_text(file)? {
            // The gutter keeps a file's text from passing for the review's own.
            Some(text) => pager.write_quoted("│ ", &escape_invisible_multiline(&text)),
            None => pager.write_styled("   binary file, not shown\n"),
        }
        write_truncation_warning(pager, file);
        pager.write_styled("\n");
    }
    Ok(())
}

pub fn write_file_heading(pager: &mut Pager, skill_name: &str, path: &str, detail: &str) {
    let title = format!("{skill_name}/{path}");
    pager.write_styled(&format!("{BOLD}── {}{BOLD:#} ({detail})\n", escape_invisible(&title)));
}

pub(super) fn write_truncation_warning(pager: &mut Pager, file: &SkillFile) {
    if file.size > hard_limits::MAX_PARSED_BYTES {
        let limit = format_byte_size(hard_limits::MAX_PARSED_BYTES);
        pager.write_styled(&format!("{WARNING}   only the first {limit} is shown{WARNING:#}\n"));
    }
}
