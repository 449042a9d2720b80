//! Behaviour that needs a terminal.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use skills::util::text::measure_width;

use super::*;

/// Runs `arguments` on a terminal, and answers the prompt with `y`.
fn run_on_terminal(sandbox: &Sandbox, pager: &str, arguments: &str) -> Output {
    let mut script = spawn_on_terminal(sandbox, pager, arguments);
    script.stdin.as_mut().unwrap().write_all(b"y\n").unwrap();
    script.wait_with_output().unwrap().into()
}

/// Starts `skills` with `arguments` on a terminal of 60 columns.
fn spawn_on_terminal(sandbox: &Sandbox, pager: &str, arguments: &str) -> Child {
    let skills = sandbox.build_command(&[]);
    let line = format!("stty cols 60 rows 24; exec {:?} {arguments}", skills.get_program());
    let mut script = Command::new("script");
    script.args(["-qec", &line, "/dev/null"]).current_dir(sandbox.get_path("")).env_clear();
    script.envs(skills.get_envs().filter_map(|(name, value)| Some((name, value?))));
    script.env("PAGER", pager).env("NO_COLOR", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
    fs::create_dir_all(sandbox.get_path("../tmp")).unwrap();
    script.env("TMPDIR", sandbox.get_path("../tmp")).spawn().unwrap()
}

#[test]
fn review_is_printed_when_pager_fails() {
    for pager in ["nonesuch", "false"] {
        let sandbox = Sandbox::new();
        run_on_terminal(sandbox.write_skill("../tea"), pager, "import ../tea")
            .assert_success()
            .assert_stdout_contains("Boil water.");
    }
}

#[test]
fn interrupt_is_ignored_while_pager_runs() {
    let sandbox = Sandbox::new();
    // As Ctrl-C does, this signals both the pager's shell and `skills`.
    let pager = "kill -INT $PPID $$; sed s/Boil/Paged/";
    let output = run_on_terminal(sandbox.write_skill("../tea"), pager, "import ../tea");
    output
        .assert_success()
        .assert_stdout_contains("Paged water.")
        .assert_output_lacks("Boil water.")
        .assert_stdout_contains("Imported tea");
}

#[test]
fn review_wraps_to_terminal_width() {
    let (sandbox, name) = (Sandbox::new(), "a-long-name-for-a-cup-of-tea");
    let long = format!("{}\t{}\n", "leaf ".repeat(30), "leaf".repeat(40));
    sandbox.write_file(&format!("../up/{name}/SKILL.md"), build_skill_text(name) + &long);
    run_on_terminal(&sandbox, "cat", "import ../up --list")
        .assert_success()
        .assert_stdout_contains(name);
    let output = run_on_terminal(&sandbox, "cat", "import ../up").assert_success();
    // The answer was echoed when it was sent, so no newline ends the prompt.
    for line in output.stdout.lines().filter(|line| !line.contains("N: no]")) {
        assert!(
            measure_width(line) <= 60 && (line.starts_with("│ ") || !line.contains("leaf")),
            "{line}"
        );
    }
    assert!(output.stdout.contains(&format!("`skills enable {name}`")));
}

#[test]
fn export_rejects_terminal_as_stdout() {
    let sandbox = Sandbox::new();
    let output =
        run_on_terminal(sandbox.write_skill(".claude/skills/tea"), "cat", "export tea -o -");
    output.assert_exit_code(2).assert_stdout_contains("cannot be written to a terminal");
}

#[test]
fn interrupt_removes_temp_files_at_prompt() {
    let sandbox = Sandbox::new();
    let url = commit_upstream(sandbox.write_skill("../up/tea"));
    let mut script = spawn_on_terminal(&sandbox, "true", &format!("import {url}"));
    let mut stdout = BufReader::new(script.stdout.take().unwrap());
    stdout.skip_until(b'?').unwrap();
    script.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    assert_eq!(script.wait().unwrap().code(), Some(130));
    assert!(sandbox.read_tree("../tmp").is_empty() && !sandbox.get_path(TEA).exists());
}

#[test]
fn interrupt_removes_temp_files_during_fetch() {
    for path in ["tea.zip", "tea.git"] {
        let (sandbox, server) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let arguments =
            format!("import https://{}/{path} --allow-private", server.local_addr().unwrap());
        let mut script = spawn_on_terminal(&sandbox, "true", &arguments);
        let _connection = server.accept().unwrap();
        let count_temp_directories = || fs::read_dir(sandbox.get_path("../tmp")).unwrap().count();
        assert_eq!(count_temp_directories(), 1);
        let mut stdin = script.stdin.take().unwrap();
        stdin.write_all(b"\x03").unwrap();
        Output::from(script.wait_with_output().unwrap())
            .assert_exit_code(130)
            .assert_output_lacks("error");
        assert_eq!(count_temp_directories(), 0);
    }
}

/// Sends `keys` once the selection prompt is shown.
pub fn select_on_terminal(sandbox: &Sandbox, arguments: &str, keys: &str) -> Output {
    let mut script = spawn_on_terminal(sandbox, "true", arguments);
    let mut stdout = BufReader::new(script.stdout.take().unwrap());
    let mut transcript = Vec::new();
    while !transcript.ends_with(b"space selects") {
        let mut byte = [0];
        stdout.read_exact(&mut byte).unwrap();
        transcript.extend(byte);
    }
    script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    stdout.read_to_end(&mut transcript).unwrap();
    let status = script.wait().unwrap();
    std::process::Output { status, stdout: transcript, stderr: Vec::new() }.into()
}

#[test]
fn import_installs_filtered_selection() {
    let sandbox = Sandbox::new();
    let text = "---\nname: mint\ndescription: \"Herb\\e]0;title\\a\\nleaf\"\n---\nSteep.\n";
    sandbox.write_skill("../up/tea").write_file("../up/mint/SKILL.md", text);
    let output = select_on_terminal(&sandbox, "import ../up --enable", "LEAF \ny\n");
    output.assert_success().assert_stdout_contains(" tokens  Herb").assert_output_lacks("\x1b]0;");
    assert!(sandbox.get_path(".claude/skills/mint").exists() && !sandbox.get_path(TEA).exists());
}

#[test]
fn selection_lists_only_skills_that_command_changes() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(TEA).write_skill(".claude/skills/mint");
    select_on_terminal(&sandbox, "disable --shared", "tea \ny\n").assert_success();
    assert!(!sandbox.get_path(TEA).exists());
    select_on_terminal(&sandbox, "enable", " \ny\n").assert_success().assert_output_lacks("mint");
    assert!(sandbox.get_path(TEA).exists());
    select_on_terminal(&sandbox, "remove", "\n").assert_exit_code(1);
    select_on_terminal(&sandbox, "remove", "\x1b[C\ny\n").assert_success();
    assert!(!sandbox.get_path(TEA).exists() && !sandbox.get_path(".claude/skills/mint").exists());
}

#[test]
fn interrupt_removes_temp_files_at_selection() {
    let sandbox = Sandbox::new();
    let url = commit_upstream(sandbox.write_skill("../up/tea").write_skill("../up/mint"));
    select_on_terminal(&sandbox, &format!("import {url}"), "\x03").assert_exit_code(130);
    assert!(sandbox.read_tree("../tmp").is_empty());
}
