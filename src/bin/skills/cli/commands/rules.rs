//! `skills rules`.

use std::fmt::Write;

use skills::lint::formats::reference;
use skills::lint::formats::reference::{format_default_level, get_fix_label};
use skills::lint::{Rule, Severity, rules};
use skills::ops::OpsError;
use skills::ops::lint::RulesReport;

use super::completions;
use crate::cli::ExitStatus;
use crate::terminal::output;
use crate::terminal::output::style::BOLD;
use crate::terminal::output::{Cell, Table, style};

/// List the lint rules, or explain one with a bad and a good example
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills rules
  skills rules description-truncated")]
pub struct Args {
    /// The rule to explain
    #[arg(add = completions::build_rule_candidates())]
    rule: Option<String>,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

pub fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let rule = args.rule.as_deref().map(rules::find_rule).transpose().map_err(OpsError::from)?;
    match (args.format, rule) {
        (Format::Text, None) => output::write_stdout(&render_table())?,
        (Format::Text, Some(rule)) => output::write_stdout(&render_explanation(rule))?,
        (Format::Markdown, None) => output::write_stdout(&reference::render_reference_page())?,
        (Format::Markdown, Some(rule)) => {
            output::write_stdout(&reference::render_explanation(rule))?
        }
        (Format::Json, None) => output::write_json(&RulesReport::new(rules::iter_rules()))?,
        (Format::Json, Some(rule)) => output::write_json(&RulesReport::new([rule]))?,
    }
    Ok(ExitStatus::Success)
}

fn render_table() -> String {
    let mut table = Table::new(["RULE", "LEVEL", "FIX", "REPORTS"]);
    for rule in rules::iter_rules() {
        let level_style = match rule.severity {
            _ if rule.is_pedantic() => style::DIM,
            Severity::Error => style::ERROR,
            Severity::Warning => style::WARNING,
            Severity::Note => style::NOTE,
        };
        let level = Cell::new(format_default_level(rule), level_style);
        table.add_row(
            [rule.name.into(), level, get_fix_label(rule).into(), rule.summary.into()],
            None,
        );
    }
    table.render()
}

fn render_explanation(rule: &Rule) -> String {
    let mut attributes = format_default_level(rule);
    if rule.fix.is_some() {
        let _ = write!(attributes, ", {} fix", get_fix_label(rule));
    }
    let paragraph = format!("{}. {}", rule.summary, rule.rationale);
    let paragraph = output::wrap_paragraph(&paragraph, 0, output::get_output_width().min(100));
    let mut text = format!("{BOLD}{}{BOLD:#} ({attributes})\n\n{paragraph}\n", rule.name);
    for (title, color, example) in
        [("Bad", style::ERROR, &rule.bad), ("Good", style::SUCCESS, &rule.good)]
    {
        let _ = writeln!(text, "\n{color}{title}:{color:#}");
        for line in reference::render_example(example).lines() {
            let _ = writeln!(text, "  {line}");
        }
    }
    text
}
