//! Renders the difference between two texts, or two versions of a skill.

use std::fmt::Write;
use std::io;

use similar::{ChangeTag, TextDiff};
use skills::lockfile::{FileChange, FileChangeKind};
use skills::ops::diff::{DIFF_TIMEOUT, read_masked_texts};
use skills::ops::review::SkillDiff;
use skills::skill::SkillFiles;
use skills::util::text::{escape_invisible_multiline, format_byte_size};

use super::output::style::{ERROR, NOTE, PLAIN, SUCCESS, WARNING};
use super::pager::Pager;
use super::review::{Summary, write_file_heading, write_truncation_warning};

/// The colored hunks of a unified diff, without a file header. Invisible characters are escaped.
pub fn format_unified_diff(old_text: &str, new_text: &str) -> String {
    let old_text = escape_invisible_multiline(old_text);
    let new_text = escape_invisible_multiline(new_text);
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&*old_text, &*new_text);
    let mut output = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        let _ = writeln!(output, "{NOTE}{}{NOTE:#}", hunk.header());
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Delete => ERROR,
                ChangeTag::Insert => SUCCESS,
                ChangeTag::Equal => PLAIN,
            };
            let line = change.value().trim_end_matches('\n');
            let _ = writeln!(output, "{style}{}{line}{style:#}", change.tag());
            if change.missing_newline() {
                output.push_str("\\ No newline at end of file\n");
            }
        }
    }
    output
}

/// Adds the changed paths, the new capabilities and the new findings to `summary`.
pub fn add_diff_rows(summary: &mut Summary, diff: &SkillDiff) {
    for (label, kind, style) in [
        ("Changed", FileChangeKind::Modified, PLAIN),
        ("Added", FileChangeKind::Added, PLAIN),
        ("Deleted", FileChangeKind::Deleted, WARNING),
    ] {
        let changes = diff.file_changes.iter().filter(|change| change.kind == kind);
        summary.add_rows(label, style, changes.map(|change| &change.path));
    }
    let capabilities = &diff.new_capabilities;
    summary.add_rows("New tools", WARNING, &capabilities.tools);
    summary.add_rows("New hooks", WARNING, &capabilities.hooks);
    summary.add_rows("New commands", WARNING, &capabilities.commands);
    summary.add_rows("New scripts", WARNING, &capabilities.scripts);
    summary.add_list("New programs", WARNING, &capabilities.programs);
    summary.add_list("New hosts", WARNING, &capabilities.hosts);
    summary.add_list("New variables", WARNING, &capabilities.variables);
    summary.add_list("Not read", WARNING, &capabilities.unreadable);
    summary.add_findings("New findings", &diff.new_findings);
}

/// Writes a unified diff for each of `changes`, which lead from `old_files` to `new_files`.
pub fn write_file_diffs(
    pager: &mut Pager,
    skill_name: &str,
    old_files: &SkillFiles,
    new_files: &SkillFiles,
    changes: &[FileChange],
) -> io::Result<()> {
    for FileChange { path, kind } in changes {
        let old_file = old_files.get(path);
        let new_file = new_files.get(path);
        write_file_heading(pager, skill_name, path, &kind.to_string());
        match old_file.zip(new_file).map(|(old, new)| (old.executable, new.executable)) {
            Some((false, true)) => pager.write_styled("   now executable\n"),
            Some((true, false)) => pager.write_styled("   no longer executable\n"),
            _ => {}
        }
        if new_file.is_none() && new_files.is_excluded_or_unsupported(path) {
            pager
                .write_styled("   a secret, a symlink or an unreadable file, which is not shown\n");
        } else if let Some([old_text, new_text]) = read_masked_texts(old_file, new_file)? {
            pager.write_styled(&format_unified_diff(&old_text, &new_text));
            if let Some(file) = new_file {
                write_truncation_warning(pager, file);
            }
        } else {
            let [old_size, new_size] =
                [old_file, new_file].map(|file| format_byte_size(file.map_or(0, |file| file.size)));
            pager.write_styled(&format!("   binary file: {old_size} before, {new_size} after\n"));
        }
        pager.write_styled("\n");
    }
    Ok(())
}
