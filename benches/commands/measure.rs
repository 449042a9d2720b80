//! Runs a case until its time budget is spent, and checks that each run succeeded.
//!
//! Linux counts a parent's peak memory towards its child's, so nothing large is ever held here.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use wait4::Wait4;

use crate::cases;
use crate::cases::{Case, Fixture};
use crate::workspace::Workspace;

const MAX_RUNS: usize = 101;
const MIN_RUNS: usize = 3;
/// A run this long is its own warm-up, and is not repeated.
const LONG_RUN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Measurement {
    /// The median.
    pub wall: Duration,
    /// The maximum over all runs.
    pub peak_bytes: u64,
    /// Whether it exited 1: findings, drift or a rejection.
    pub has_exit_status_1: bool,
}

pub fn measure_case(
    workspace: &Workspace,
    case: &Case,
    time_budget: Duration,
) -> anyhow::Result<Measurement> {
    if case.args[0] == "lsp" {
        let (wall, peak_bytes) = crate::keystroke::measure_keystrokes(workspace)?;
        return Ok(Measurement { wall, peak_bytes, has_exit_status_1: false });
    }
    let warm_up = measure_run(workspace, case)?;
    if warm_up.wall >= LONG_RUN {
        return Ok(warm_up);
    }
    let (start, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < MIN_RUNS || runs.len() < MAX_RUNS && start.elapsed() < time_budget {
        runs.push(measure_run(workspace, case)?);
    }
    runs.sort_by_key(|run| run.wall);
    let peak_bytes = runs.iter().map(|run| run.peak_bytes).max().unwrap_or_default();
    Ok(Measurement { peak_bytes, ..runs[runs.len() / 2] })
}

fn measure_run(workspace: &Workspace, case: &Case) -> anyhow::Result<Measurement> {
    let project = prepare_fixture(workspace, case.fixture)?;
    run_untimed(workspace, project, &case.setup)?;
    let [input, output, errors] =
        ["stdin", "stdout", "stderr"].map(|name| workspace.get_path(name));
    fs_err::write(&input, case.stdin.as_deref().unwrap_or_default())?;
    let mut command =
        workspace.build_command(case.program.as_ref().unwrap_or(&workspace.binary), project);
    command.args(&case.args).stdin(File::open(&input)?);
    command.stdout(File::create(&output)?).stderr(File::create(&errors)?);
    let start = Instant::now();
    let exit = command.spawn()?.wait4()?;
    let wall = start.elapsed();
    let has_exit_status_1 = match exit.status.code() {
        Some(code @ (0 | 1)) => code == 1,
        _ => bail!("{}: {}", exit.status, read_tail(&errors)?),
    };
    if case.args[0] == "serve" {
        check_reply(&output)?;
    }
    run_untimed(workspace, project, &case.teardown)?;
    Ok(Measurement { wall, peak_bytes: exit.rusage.maxrss, has_exit_status_1 })
}

/// Prepares the project for `fixture`, and returns its name.
fn prepare_fixture(workspace: &Workspace, fixture: Fixture) -> anyhow::Result<&'static str> {
    let has_lockfile = || workspace.get_path("copy/.claude/skills.lock").exists();
    match fixture {
        Fixture::Project => return Ok("project"),
        Fixture::Empty => workspace.reset_project("copy")?,
        Fixture::Imported if has_lockfile() => {}
        Fixture::Imported => {
            workspace.reset_project("copy")?;
            run_untimed(workspace, "copy", &cases::split_arguments(cases::IMPORT_ALL))?;
            ensure!(has_lockfile(), "nothing was imported");
        }
    }
    Ok("copy")
}

fn run_untimed(workspace: &Workspace, project: &str, args: &[String]) -> anyhow::Result<()> {
    if !args.is_empty() {
        let mut command = workspace.build_command(&workspace.binary, project);
        let status = command.args(args).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        ensure!(matches!(status.code(), Some(0 | 1)), "`{}`: {status}", args.join(" "));
    }
    Ok(())
}

/// The server exits 0 even if it rejected the request.
fn check_reply(output: &Path) -> anyhow::Result<()> {
    let (mut replies, mut head) = (BufReader::new(File::open(output)?), Vec::new());
    replies.skip_until(b'\n')?;
    replies.take(40).read_to_end(&mut head)?;
    let tail = read_tail(output)?;
    let is_result = String::from_utf8_lossy(&head).contains(r#""result""#);
    ensure!(is_result && !tail.contains(r#""isError":true"#), "the reply ends in {tail}");
    Ok(())
}

fn read_tail(path: &Path) -> anyhow::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(300)))?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().into())
}
