//! Renders the findings and the planned fixes of `validate`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::Path;

use skills::config::Environment;
use skills::lint::{Applicability, Finding, FixAction, Severity, formats};
use skills::ops::lint::{FixPlan, RuleStatistics, Validation, build_file_diff, compute_statistics};
use skills::util::text::{escape_invisible, format_count, format_thousands};
use skills::util::{parallel, paths};

use crate::terminal::diff::format_unified_diff;
use crate::terminal::output::{self, Cell, Table};

/// Findings that are rendered in parallel and then written, which bounds memory.
const BATCH_SIZE: usize = 512;
/// Findings of one rule in one file that the text format shows.
const MAX_SNIPPETS: usize = 50;
/// A report with more findings than this is long, and ends with the statistics.
const MAX_SHORT_REPORT: usize = 20;

fn write_batches<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    render: impl Fn(&Finding) -> String + Sync + Send,
    write: impl Fn(&str) -> io::Result<()>,
) -> io::Result<()> {
    for batch in Vec::from_iter(findings).chunks(BATCH_SIZE) {
        write(&parallel::map(batch.to_vec(), &render).concat())?;
    }
    Ok(())
}

pub fn write_concise(environment: &Environment, findings: &[Finding]) -> io::Result<()> {
    let render = |finding: &Finding| {
        formats::format_concise(finding, &environment.format_path(&finding.path))
    };
    write_batches(findings.iter().flat_map(Finding::iter_annotations), render, output::write_stdout)
}

/// These lines are intended as workflow commands, and escape their own data.
pub fn write_annotations(findings: &[Finding], root: &Path) -> io::Result<()> {
    let render = |finding: &Finding| formats::format_github_annotation(finding, root);
    let annotations = findings.iter().flat_map(Finding::iter_annotations);
    write_batches(annotations, render, |text| output::write_bytes(text.as_bytes()))
}

pub fn write_snippets(environment: &Environment, findings: &[Finding]) -> io::Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    let displayed = findings.iter().filter(|finding| {
        let count = counts.entry((finding.path.as_os_str(), finding.rule.name)).or_default();
        *count += 1;
        *count <= MAX_SNIPPETS
    });
    let width = output::get_output_width();
    let has_color = output::has_color();
    let render = |finding: &Finding| {
        formats::render_snippet(finding, |path| environment.format_path(path), width, has_color)
    };
    write_batches(displayed, render, output::write_stdout)?;
    for ((path, rule_name), count) in counts {
        if count > MAX_SNIPPETS {
            output::write_note(format!(
                "showing {MAX_SNIPPETS} of {} `{rule_name}` findings in `{}`; `--format concise` lists all",
                format_thousands(count),
                environment.format_path(Path::new(path))
            ));
        }
    }
    if findings.iter().flat_map(Finding::iter_group).count() > MAX_SHORT_REPORT {
        write_statistics(&compute_statistics(findings))?;
    }
    Ok(())
}

pub fn write_statistics(statistics: &[RuleStatistics]) -> io::Result<()> {
    if statistics.is_empty() {
        return Ok(());
    }
    let headers = ["RULE", "SEVERITY", "FINDINGS", "LOCATIONS", "FIXABLE"];
    let mut table = Table::new(headers).with_numeric_columns(2..headers.len()).with_all_columns();
    for entry in statistics {
        let counts = [entry.count, entry.locations, entry.fixable].map(format_thousands);
        let labels = [entry.rule.to_owned(), entry.severity.to_string()];
        table.add_row(labels.into_iter().chain(counts).map(Cell::from), None);
    }
    output::write_stdout(&table.render())?;
    output::write_stderr("");
    Ok(())
}

/// `is_incremental` says whether the run is restricted to a change.
pub fn write_summary(validation: &Validation, is_incremental: bool) {
    let findings = &validation.results.findings;
    if is_incremental && findings.is_empty() && validation.results.skill_files.is_empty() {
        output::write_paragraph("No skill is affected by a change.");
        return;
    }
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            counts.push(format_count(count, &severity.to_string()));
        }
    }
    let mut summary = if counts.is_empty() { "no findings".into() } else { counts.join(", ") };
    if validation.baselined_count > 0 {
        let _ = write!(
            summary,
            " ({} more in the baseline)",
            format_thousands(validation.baselined_count)
        );
    }
    let skill_count = format_count(validation.results.skill_files.len(), "skill");
    output::write_paragraph(&format!("Checked {skill_count}: {summary}."));

    let mut fixable_counts = Vec::new();
    for (applicability, flag) in
        [(Applicability::Safe, "--fix"), (Applicability::Unsafe, "--unsafe-fixes")]
    {
        let count = findings
            .iter()
            .flat_map(Finding::iter_group)
            .filter(|finding| finding.get_applicability() == Some(applicability))
            .count();
        if count > 0 {
            fixable_counts.push(format!("{} fixable with `{flag}`", format_thousands(count)));
        }
    }
    if !fixable_counts.is_empty() {
        output::write_hint(format!("{}; preview with `--diff`", fixable_counts.join(", ")));
    }
}

pub fn write_fix_diff(environment: &Environment, plan: &FixPlan) -> io::Result<()> {
    // Relative to the project root, as `git apply` expects.
    let format_path = |path: &Path| {
        let relative_path = path.strip_prefix(environment.find_project_root()).unwrap_or(path);
        escape_invisible(&paths::to_slash_string(relative_path)).into_owned()
    };
    let mut patch = String::new();
    let mut has_masked_credentials = false;
    for fix in &plan.fixes {
        for rewrite in &fix.rewrites {
            let path = format_path(&rewrite.path);
            let diff = build_file_diff(rewrite);
            has_masked_credentials |= diff.has_masked_credentials;
            if diff.changes_encoding {
                let _ = writeln!(patch, "save {path} as UTF-8 without a byte-order mark");
            }
            if diff.before != diff.after {
                let _ = writeln!(patch, "--- a/{path}\n+++ b/{path}");
                patch.push_str(&format_unified_diff(&diff.before, &diff.after));
            }
        }
        for action in &fix.actions {
            let _ = match action {
                FixAction::Rename { from, to } => {
                    writeln!(patch, "rename {} to {}", format_path(from), format_path(to))
                }
                FixAction::Symlink { path, target } => {
                    writeln!(patch, "link {} to {}", format_path(path), format_path(target))
                }
                FixAction::CreateFile { path, .. } => {
                    writeln!(patch, "create {}", format_path(path))
                }
                FixAction::MakeExecutable(file) => {
                    writeln!(patch, "make {} executable", format_path(file))
                }
                FixAction::Splice(_) | FixAction::Reencode => Ok(()),
            };
        }
    }
    output::write_stdout(&patch)?;
    if has_masked_credentials {
        output::write_note(
            "credentials are masked in this diff, so apply it with `--fix`, not as a patch",
        );
    }
    output::write_stderr(format_args!(
        "Would fix {}.",
        format_count(plan.count_fixed_findings(), "finding")
    ));
    Ok(())
}
