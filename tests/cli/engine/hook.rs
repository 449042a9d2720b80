use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::create_two_skill_project;
use crate::sandbox::{Output, Sandbox};

const LOCAL: &str = ".claude/settings.local.json";

fn run_with_stdin(sandbox: &Sandbox, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    sandbox.write_file("../event", input);
    Output::from_command(
        sandbox.build_command(args).stdin(File::open(sandbox.get_path("../event")).unwrap()),
    )
}

fn submit_prompt(sandbox: &Sandbox, prompt: &str) -> Output {
    let event = json!({"hook_event_name": "UserPromptSubmit", "cwd": sandbox.get_path(""), "prompt": prompt});
    run_with_stdin(sandbox, &["-C", "/", "hook"], event.to_string()).assert_success()
}

#[test]
fn hook_suggests_confident_match_in_event_directory() {
    let response = submit_prompt(&create_two_skill_project(), "brew a pot of oolong")
        .assert_stdout_contains("`tea`")
        .assert_output_lacks("bread")
        .parse_json();
    assert_eq!(response["hookSpecificOutput"]["hookEventName"], "UserPromptSubmit");
    assert!(response["hookSpecificOutput"]["additionalContext"].is_string());
}

#[test]
fn hook_is_silent_for_weak_match_or_slash_command() {
    let sandbox = create_two_skill_project();
    for prompt in
        ["", "thanks!", "why is the green button on the login page so slow?", "/review brew tea"]
    {
        assert_eq!(submit_prompt(&sandbox, prompt).stdout, "", "{prompt}");
    }
}

#[test]
fn hook_suggests_at_most_three_without_writing() {
    let sandbox = Sandbox::new();
    for number in 0..5 {
        sandbox.write_described_skill(&format!("tea-{number}"), "Brews oolong tea.", "");
    }
    let count = || walkdir::WalkDir::new(&sandbox.root).into_iter().count();
    let before = count();
    assert_eq!(submit_prompt(&sandbox, "brew oolong tea").stdout.matches("`tea-").count(), 3);
    assert_eq!(count(), before + 1, "only the test's own event is new");
}

#[test]
fn hook_matches_terms_at_end_of_long_prompt() {
    let paste: String = (0..20_000).map(|line| format!("entry{line} ok\n")).collect();
    let sandbox = create_two_skill_project();
    sandbox.write_file("skills.toml", "[triggers.tea]\nterms = ['oolong']");
    submit_prompt(&sandbox, &format!("{paste}Now brew oolong")).assert_stdout_contains("`tea`");
}

#[test]
fn hook_never_exits_with_blocking_status() {
    let sandbox = create_two_skill_project();
    let other_event = br#"{"hook_event_name": "Stop", "prompt": "brew tea"}"#;
    for input in
        [&b""[..], b"[]", b"{", b"\xff\x00", br#"{"prompt": 1}"#, &[b'['; 9999], other_event]
    {
        assert_eq!(run_with_stdin(&sandbox, &["hook"], input).assert_success().stdout, "");
    }
    for args in [
        "hook --bad",
        "--bad hook",
        "hook x",
        "-C none hook",
        "--dir hook",
        "hook --dir install",
        "hook --agent x",
        "--agent x hook",
        "-v hook --bad",
    ] {
        run_with_stdin(&sandbox, &args.split(' ').collect::<Vec<_>>(), "{}").assert_exit_code(1);
    }
    sandbox.run(&["hook", "install", "--bad"]).assert_exit_code(2);
    sandbox.run(&["match", "hook", "--bad"]).assert_exit_code(2);
    sandbox.write_file("skills.toml", "nonsense");
    submit_prompt(&sandbox, "brew tea")
        .assert_stdout_contains("`tea`")
        .assert_stderr_contains("skills.toml");
}

#[test]
fn hook_reads_event_with_bom_or_utf16() {
    let (sandbox, event) =
        (create_two_skill_project(), "\u{feff}{\r\n \"prompt\": \"brew tea\"\r\n}\r\n");
    run_with_stdin(&sandbox, &["hook"], event).assert_stdout_contains("`tea`");
    run_with_stdin(
        &sandbox,
        &["hook"],
        event.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .assert_stdout_contains("`tea`");
}

#[test]
fn hook_responds_before_stdin_closes() {
    let sandbox = create_two_skill_project();
    let mut child = sandbox
        .build_command(&["hook"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, r#"{{"prompt": "brew tea"}}"#).unwrap();
    Output::from(child.wait_with_output().unwrap())
        .assert_success()
        .assert_stdout_contains("`tea`");
}

#[test]
fn hook_install_preserves_other_settings() {
    let sandbox = create_two_skill_project();
    let existing_settings = "{\r\n\t\"n\": 1.10,\r\n\t\"hooks\": {\"UserPromptSubmit\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"other hook\"}]}]}\r\n}";
    for before in [existing_settings, "{\n    \"model\": \"x\"\n}\n"] {
        sandbox.write_file(LOCAL, before);
        sandbox
            .run(&["hook", "install", "--dry-run"])
            .assert_success()
            .assert_stderr_contains("Would change");
        assert_eq!(sandbox.read_file(LOCAL), before);
        sandbox.run(&["hook", "install"]).assert_success().assert_stderr_contains("Added");
        sandbox.run(&["hook", "install"]).assert_success().assert_stderr_contains("already");
        assert_eq!(sandbox.read_file(LOCAL).matches("\"timeout\"").count(), 1);
        sandbox.run(&["hook", "uninstall"]).assert_success().assert_stderr_contains("Removed");
        assert_eq!(sandbox.read_file(LOCAL), before);
    }
    sandbox.run(&["hook", "uninstall"]).assert_success().assert_stderr_contains("is not in");
}

#[test]
fn hook_install_is_reverted_by_undo() {
    let sandbox = create_two_skill_project();
    sandbox.run(&["hook", "install"]).assert_success();
    assert!(sandbox.read_file(LOCAL).contains("UserPromptSubmit"));
    sandbox.run(&["undo", "--yes"]).assert_success();
    assert!(!sandbox.get_path(LOCAL).exists());
}

#[test]
fn hook_install_edits_only_valid_file_of_scope() {
    let sandbox = create_two_skill_project();
    let command = |file| {
        let settings: Value = serde_json::from_str(&sandbox.read_file(file)).unwrap();
        settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].clone()
    };
    sandbox.run(&["hook", "install", "--shared"]).assert_success();
    assert_eq!(command(".claude/settings.json"), "skills hook");
    let personal = sandbox.get_json(&["hook", "install", "-g"]);
    assert_eq!(command("~/.claude/settings.json"), personal["command"]);
    sandbox.write_file(LOCAL, r#"{"hooks": []}"#);
    sandbox
        .run(&["hook", "install"])
        .assert_exit_code(2)
        .assert_stderr_contains("`hooks` is not an object");
    assert_eq!(sandbox.read_file(LOCAL), r#"{"hooks": []}"#);
}
