//! `skills man`: the man page, from the same definitions as `--help`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use crate::cli::{Cli, ExitStatus};
use crate::terminal::output;

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills man | man -l -
  skills man > ~/.local/share/man/man1/skills.1")]
pub struct Args {}

pub fn run() -> anyhow::Result<ExitStatus> {
    let root = Cli::command().disable_help_subcommand(true);
    let man = Man::new(root.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    write_examples(&root, &mut page)?;
    for command in root.get_subcommands() {
        write_section(command, "skills", &mut page)?;
    }
    output::write_bytes(&page)?;
    Ok(ExitStatus::Success)
}

/// Every command is a section of one page, so there is one file to install.
fn write_section(command: &clap::Command, parent_name: &str, page: &mut Vec<u8>) -> io::Result<()> {
    let name = format!("{parent_name} {}", command.get_name());
    let man = Man::new(command.clone().bin_name(&name));
    let mut section = Vec::new();
    man.render_synopsis_section(&mut section)?;
    man.render_description_section(&mut section)?;
    man.render_options_section(&mut section)?;
    writeln!(page, ".SH \"{}\"", name.to_uppercase())?;
    for line in String::from_utf8_lossy(&section).lines() {
        writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    write_examples(command, page)?;
    command.get_subcommands().try_for_each(|subcommand| write_section(subcommand, &name, page))
}

fn write_examples(command: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    writeln!(page, ".PP\n.nf\n{}\n.fi", text.replace('\\', r"\e").replace('-', r"\-"))
}
