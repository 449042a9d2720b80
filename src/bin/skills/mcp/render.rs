//! Renders the reports of operations as text for a model.

use std::fmt::Write;

use skills::config::hard_limits::MAX_PARSED_BYTES;
use skills::lint::Finding;
use skills::ops::propose::{DraftKind, ProposeReport};
use skills::ops::rank::MatchReport;
use skills::ops::show::SkillContent;
use skills::ranking::format_reasons;
use skills::util::paths;
use skills::util::text::{
    escape_invisible, escape_invisible_multiline, format_byte_size, format_count, format_thousands,
};

use super::listing;

/// The most text in one response.
const PAGE_BYTES: usize = 200_000;
const MAX_LISTED_FILES: usize = 200;
const MAX_LISTED_FINDINGS: usize = 30;

/// A skill's path, its body and the list of its other files.
pub fn render_skill(skill: &SkillContent) -> String {
    let body = skill.get_trimmed_body();
    let page = &body[..body.floor_char_boundary(PAGE_BYTES)];
    let mut text = format!(
        "Skill: {}\nSource: {}\n\n{}\n",
        escape_invisible(&skill.name),
        escape_invisible(&paths::to_slash_string(&skill.path)),
        escape_invisible_multiline(page)
    );
    if page.len() < body.len() {
        let _ = writeln!(text, "\n[Truncated: the file is {}.]", format_byte_size(skill.size));
    }
    if !skill.files.is_empty() {
        text.push_str("\nFiles, which read_skill_file returns:\n");
    }
    let lines =
        skill.files.iter().map(|file| format!("{} ({})", file.path, format_byte_size(file.size)));
    text + &render_list(lines, MAX_LISTED_FILES)
}

/// The page of `text` that starts at the byte `offset`. `file_size` may exceed what was read.
pub fn render_file_page(text: &str, offset: usize, file_size: u64) -> String {
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + PAGE_BYTES);
    let page = &text[start..end];
    if end < text.len() {
        format!("{page}\n\n[Truncated. For more, call again with offset {end}.]")
    } else if file_size > MAX_PARSED_BYTES {
        let limit = format_byte_size(MAX_PARSED_BYTES);
        format!("{page}\n\n[Only the first {limit} of a file can be read.]")
    } else {
        page.into()
    }
}

pub fn render_matches(report: &MatchReport) -> String {
    if report.matches.is_empty() {
        return "No skill matches.".into();
    }
    let mut text = String::new();
    for skill in &report.matches {
        text += &listing::format_entry(&skill.name, &skill.description);
        let strength = if skill.is_suggested { "Good" } else { "Weak" };
        let reasons = format_reasons(&skill.reasons);
        let _ = writeln!(text, "  {strength} match ({})", escape_invisible(&reasons));
    }
    text
}

pub fn render_proposal(report: &ProposeReport) -> String {
    let subject = match report.kind {
        DraftKind::NewSkill => "the new skill",
        DraftKind::Change => "a change to",
    };
    format!(
        "Drafted {subject} `{}`. Nothing is installed. To review it, the user can run:\n\n{}\n\n{}.\n{}",
        report.name,
        report.import_command,
        format_count(report.findings.len(), "finding"),
        render_list(report.findings.iter().map(format_finding), MAX_LISTED_FINDINGS)
    )
}

fn format_finding(finding: &Finding) -> String {
    let Finding { rule, severity, path, line, message, help, .. } = finding;
    let path = paths::to_slash_string(path);
    format!("{path}:{line}: {severity} ({}): {message}; {help}", rule.name)
}

/// The first `limit` of `lines` as escaped list items, and the number of the others.
fn render_list(lines: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let omitted_count = lines.len().saturating_sub(limit);
    let mut text = String::new();
    for line in lines.take(limit) {
        let _ = writeln!(text, "- {}", escape_invisible(&line));
    }
    if omitted_count > 0 {
        let _ = writeln!(text, "- and {} more", format_thousands(omitted_count));
    }
    text
}
