//! Times every command as a whole process, beside the peers that are installed.
//!
//! `cargo bench -- --help` lists the options. The tables go to stdout, as Markdown.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod cases;
mod floor;
mod generate;
mod keystroke;
mod measure;
mod report;
mod scaling;
mod transcripts;
mod workspace;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use report::Column;
use skills::util::text::{format_count, format_thousands};
use workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo bench --", about = "Time every command as a whole process")]
struct Options {
    /// Numbers of skills to generate [default: 1,50,2000,20000, or none with --skills]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    sizes: Vec<u32>,
    /// Also run on a copy of this directory of real skills
    #[arg(long, value_name = "DIR")]
    skills: Option<PathBuf>,
    /// Only the cases whose names contain one of these, such as `validate,list`
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Files that are not skills, for timing `list` and `validate` in a large repository
    #[arg(long, default_value_t = 100_000, value_name = "N")]
    other_files: u32,
    /// Seconds after which a case is not run again
    #[arg(long, default_value_t = 1)]
    seconds: u64,
    /// The program to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_skills"), value_name = "PATH")]
    bin: PathBuf,
    /// Measure the lower bound: only read the files below the current directory
    #[arg(long, hide = true)]
    floor: Option<floor::FloorKind>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

const DEFAULT_SIZES: [u32; 4] = [1, 50, 2_000, 20_000];
/// The skills that lie beside the other files.
const SKILLS_IN_LARGE_REPOSITORY: u32 = 50;

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    if let Some(kind) = options.floor {
        return floor::read_files(kind);
    }
    // `cargo test --all-targets` runs this too, and must not take minutes.
    if !options.bench {
        return Ok(());
    }
    let bin = options.bin.canonicalize()?;
    let is_default = options.sizes.is_empty() && options.skills.is_none();
    let mut columns = Vec::new();
    for &size in if is_default { &DEFAULT_SIZES[..] } else { &options.sizes } {
        let workspace = Workspace::new(&bin, |directory| generate::write_skills(directory, size))?;
        let title = format_count(size as usize, "skill");
        columns.push(Column {
            size: Some(size),
            ..measure_selected_cases(&options, &workspace, title, |_| true)
        });
    }
    if let Some(real_skills) = &options.skills {
        let workspace =
            Workspace::new(&bin, |directory| workspace::copy_directory(real_skills, directory))?;
        let title = format_count(workspace.skill_count, "real skill");
        columns.push(measure_selected_cases(&options, &workspace, title, |_| true));
    }
    let scans_repository = |name: &str| ["list", "list --all", "validate"].contains(&name);
    if options.other_files > 0 && ["list", "validate"].iter().any(|name| options.is_selected(name))
    {
        let workspace = Workspace::new(&bin, |directory| {
            generate::write_skills(directory, SKILLS_IN_LARGE_REPOSITORY)
        })?;
        generate::write_other_files(&workspace.get_project_path(), options.other_files)?;
        let files = format_count(options.other_files as usize, "other file");
        columns.push(measure_selected_cases(
            &options,
            &workspace,
            format!("{SKILLS_IN_LARGE_REPOSITORY} skills, {files}"),
            scans_repository,
        ));
    }
    print!("{}", report::render_markdown(&columns));
    if scaling::build_cases().iter().any(|case| options.is_selected(case.name)) {
        let mut columns = Vec::new();
        for size in scaling::SIZES {
            let workspace =
                Workspace::new(&bin, |directory| scaling::write_skills(directory, size))?;
            let title = format!("{} in one skill", format_thousands(size));
            let column = measure_cases(&options, &workspace, title, scaling::build_cases());
            columns.push(Column { size: Some(size), ..column });
        }
        print!("\n{}", report::render_markdown(&columns));
    }
    if options.is_selected("usage") {
        let workspace = Workspace::new(&bin, |directory| {
            generate::write_skills(directory, transcripts::SKILL_COUNT)
        })?;
        transcripts::write_transcripts(&workspace)?;
        let title =
            format!("{} MB of transcripts", format_thousands(transcripts::TOTAL_BYTES / 1_000_000));
        let column =
            measure_cases(&options, &workspace, title, transcripts::build_cases(&workspace));
        print!("\n{}", report::render_markdown(&[column]));
    }
    Ok(())
}

impl Options {
    fn is_selected(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| name.contains(text))
    }
}

fn measure_selected_cases(
    options: &Options,
    workspace: &Workspace,
    title: String,
    is_applicable: impl Fn(&str) -> bool,
) -> Column {
    let cases = cases::build_cases(workspace).into_iter().filter(|case| is_applicable(case.name));
    measure_cases(options, workspace, title, cases.collect())
}

/// A case that fails is reported, and does not stop the others.
fn measure_cases(
    options: &Options,
    workspace: &Workspace,
    title: String,
    cases: Vec<cases::Case>,
) -> Column {
    let mut results = Vec::new();
    for case in cases {
        if options.is_selected(case.compared_with.unwrap_or(case.name)) {
            let measurement =
                measure::measure_case(workspace, &case, Duration::from_secs(options.seconds));
            match &measurement {
                Ok(measurement) => eprintln!("{title}: {} {:.1?}", case.name, measurement.wall),
                Err(error) => eprintln!("{title}: {} failed: {error:#}", case.name),
            }
            results.push((case, measurement.ok()));
        }
    }
    Column { title, size: None, results }
}
