//! `skills prompt`.

use std::fmt::Write;

use skills::ops::OpsContext;
use skills::ops::prompt::{self, PromptOptions, PromptSkill};
use skills::util::text::{
    collapse_whitespace, escape_invisible, escape_invisible_multiline, escape_markdown, escape_xml,
};

use crate::cli::ExitStatus;
use crate::terminal::output;

/// Print the name-and-description block for any model's system prompt
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills prompt
  skills prompt --dir vendor/skills --format markdown
  skills prompt deploy rollback")]
pub struct Args {
    /// Only these skills, by name or path [default: every one that a model may invoke]
    #[arg(add = crate::cli::commands::completions::build_skill_candidates())]
    names: Vec<String>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: PromptFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum PromptFormat {
    /// The specification's <available_skills>
    #[default]
    #[value(alias = "text")]
    Xml,
    Markdown,
    Json,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let report = prompt::build_prompt(context, &PromptOptions { names: args.names.clone() })?;
    match args.format {
        PromptFormat::Xml => output::write_stdout(&render_xml(&report.skills))?,
        PromptFormat::Markdown => output::write_stdout(&render_markdown(&report.skills))?,
        PromptFormat::Json => output::write_json(&report)?,
    }
    Ok(ExitStatus::Success)
}

fn render_xml(skills: &[PromptSkill]) -> String {
    let mut xml = String::from("<available_skills>\n");
    for PromptSkill { name, description, location } in skills {
        xml.push_str("<skill>\n");
        for (tag, value) in [("name", name), ("description", description), ("location", location)] {
            let value = escape_invisible_multiline(value);
            let _ = writeln!(xml, "<{tag}>\n{}\n</{tag}>", escape_xml(&value));
        }
        xml.push_str("</skill>\n");
    }
    xml + "</available_skills>\n"
}

fn render_markdown(skills: &[PromptSkill]) -> String {
    let escape_line = |text: &str| escape_markdown(&escape_invisible(&collapse_whitespace(text)));
    let mut markdown = String::from("## Available skills\n\n");
    for skill in skills {
        let _ = writeln!(
            markdown,
            "- **{}**: {} ({})",
            escape_line(&skill.name),
            escape_line(&skill.description),
            escape_line(&skill.location)
        );
    }
    markdown
}
