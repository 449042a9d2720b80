//! Files that change after a command has read or written them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::sandbox::{Output, Sandbox, build_skill_text};

const SKILL_FILE: &str = ".claude/skills/tea/SKILL.md";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const USER_SETTINGS: &str = "~/.claude/settings.json";

/// Runs `line`, and calls `edit_files` after the review is printed and before the commit.
fn run_with_edit_after_review(sandbox: &Sandbox, line: &str, edit_files: impl FnOnce()) -> Output {
    let state_lock = File::open(sandbox.get_path("")).unwrap();
    state_lock.lock().unwrap();
    let mut command = sandbox.build_command(&line.split(' ').collect::<Vec<_>>());
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(process.stdout.take().unwrap());
    assert!(!stdout.fill_buf().unwrap().is_empty());
    edit_files();
    state_lock.unlock().unwrap();
    let mut review = Vec::new();
    stdout.read_to_end(&mut review).unwrap();
    std::process::Output { stdout: review, ..process.wait_with_output().unwrap() }.into()
}

/// Commits the repository in `directory`, and returns its URL.
fn commit_source(sandbox: &Sandbox, directory: &str) -> String {
    for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "change"]] {
        sandbox.run_git(directory, args);
    }
    sandbox.get_file_url(directory)
}

#[test]
fn import_fails_when_local_source_changes_after_review() {
    let original = build_skill_text("tea");
    for edited in [original.replace("Boil", "Burn"), original.clone() + "Unreviewed.\n"] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("../tea");
        run_with_edit_after_review(&sandbox, "import ../tea --yes --enable", || {
            sandbox.write_file("../tea/SKILL.md", &edited);
        })
        .assert_exit_code(1)
        .assert_stderr_contains("changed after it was read");
        assert!(!sandbox.get_path(SKILL_FILE).exists());
    }
}

#[test]
fn update_fails_when_local_source_changes_after_review() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("vendor/tea")
        .run_line("import ./vendor/tea --yes --enable")
        .assert_success();
    sandbox.write_file("vendor/tea/notes.md", "Reviewed.\n");
    run_with_edit_after_review(&sandbox, "update --yes", || {
        sandbox.write_file("vendor/tea/notes.md", "Unreviewed.\n");
    })
    .assert_exit_code(1)
    .assert_stderr_contains("changed after it was read");
    assert!(!sandbox.get_path(".claude/skills/tea/notes.md").exists());
}

#[test]
fn remove_plans_again_without_repeating_review_when_settings_appear() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    let output = run_with_edit_after_review(&sandbox, "remove tea --yes", || {
        sandbox.write_file(LOCAL_SETTINGS, r#"{"skillOverrides": {"tea": "off"}}"#);
    });
    assert_eq!(output.assert_success().stdout.matches("Description").count(), 1);
    assert!(!sandbox.read_file(LOCAL_SETTINGS).contains("tea"));
}

#[test]
fn remove_prints_new_review_when_skill_changes() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    run_with_edit_after_review(&sandbox, "remove tea --yes", || {
        sandbox.write_file(".claude/skills/tea/notes.md", "Notes.\n");
    })
    .assert_success()
    .assert_stderr_contains("this review replaces the last one")
    .assert_stdout_contains("2 files");
}

#[test]
fn update_keeps_renamed_skill_disabled_when_it_is_disabled_after_review() {
    let sandbox = Sandbox::new();
    let url = commit_source(sandbox.write_skill("../up/tea"), "../up");
    sandbox.run(&["import", &url, "--yes", "--enable", "--agent", "gemini"]).assert_success();
    let renamed = build_skill_text("tea").replace("name: tea", "name: chai");
    commit_source(sandbox.write_file("../up/tea/SKILL.md", renamed), "../up");
    run_with_edit_after_review(&sandbox, "update --yes", || {
        sandbox.write_file(".gemini/settings.json", r#"{"skills": {"disabled": ["tea"]}}"#);
    })
    .assert_success();
    assert!(sandbox.read_file(".gemini/settings.json").contains("chai"));
}

#[test]
fn update_keeps_edit_made_while_another_source_is_fetched() {
    let sandbox = Sandbox::new();
    let text = build_skill_text("tea") + "\nWait.\n\nSteep.\n\nPour.\n";
    sandbox.write_file("../first/tea/SKILL.md", &text).write_skill("../second/yerba");
    for directory in ["../first", "../second"] {
        sandbox
            .run(&["import", &commit_source(&sandbox, directory), "--yes", "--enable"])
            .assert_success();
    }
    sandbox.write_file("../first/tea/SKILL.md", text.replace("Boil", "Heat"));
    commit_source(&sandbox, "../first");

    // This `git` appends a numbered line to the skill and to a log before each invocation.
    let search_path = std::env::var("PATH").unwrap();
    let script = "#!/bin/sh\necho \"Edit $$.\" | tee -a \"$LOG\" >> \"$SKILL\"\nPATH=$REAL_PATH exec git \"$@\"\n";
    sandbox.write_file("../bin/git", script);
    fs::set_permissions(sandbox.get_path("../bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut update = sandbox.build_command(&["update", "--yes"]);
    update.env("PATH", format!("{}:{search_path}", sandbox.get_path("../bin").display()));
    update.env("REAL_PATH", search_path).env("LOG", sandbox.get_path("../edits"));
    Output::from_command(update.env("SKILL", sandbox.get_path(SKILL_FILE))).assert_success();

    let installed = sandbox.read_file(SKILL_FILE);
    assert!(installed.contains("Heat"));
    for line in sandbox.read_file("../edits").lines() {
        assert!(installed.contains(line), "{line} is missing from {installed}");
    }
}

#[test]
fn update_never_prints_ignored_file_when_source_adds_its_path() {
    let sandbox = Sandbox::new();
    let url = commit_source(sandbox.write_skill("../up/tea"), "../up");
    sandbox.run(&["import", &url, "--yes", "--enable"]).assert_success();
    sandbox.write_file(".gitignore", "data/\n").write_file(".claude/skills/tea/data/a", "Private.");
    commit_source(sandbox.write_file("../up/tea/data/a", "Theirs.\n"), "../up");
    sandbox.run_line("update --yes").assert_exit_code(1).assert_output_lacks("Private.");
    sandbox.run_line("update --yes --ours").assert_exit_code(1).assert_stdout_contains("move that");
    sandbox.run_line("show tea data/a").assert_exit_code(1).assert_output_lacks("Private.");
    sandbox.run_line("update --yes --theirs").assert_success().assert_output_lacks("Private.");
    assert_eq!(sandbox.read_file(".git/skills-state/saved/tea.1/data/a"), "Private.");
}

#[test]
fn forced_undo_keeps_other_settings_when_its_own_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.claude/skills/tea").run_line("disable tea -g").assert_success();
    let later = r#"{"skillOverrides": {"tea": "name-only", "mate": "off"}, "model": "opus"}"#;
    sandbox.write_file(USER_SETTINGS, later).run_line("undo").assert_exit_code(1);
    let report = sandbox.get_json(&["undo", "--force"]);
    let settings: serde_json::Value =
        serde_json::from_str(&sandbox.read_file(USER_SETTINGS)).unwrap();
    assert_eq!(settings, serde_json::json!({"skillOverrides": {"mate": "off"}, "model": "opus"}));
    assert_eq!(fs::read_to_string(report["saved"][0].as_str().unwrap()).unwrap(), later);
}

#[test]
fn undo_restores_codex_entry_by_name_after_another_project_edits_config() {
    let sandbox = Sandbox::new();
    let config = "~/.codex/config.toml";
    sandbox.write_skill(".agents/skills/tea").write_skill("../other/.agents/skills/mate");
    sandbox.write_file(config, "[[skills.config]]\nname = \"tea\"\nenabled = false\n");
    sandbox.run_line("enable tea --yes --agent codex").assert_success();
    sandbox.run_line("-C ../other disable mate --agent codex").assert_success();
    sandbox.run_line("undo").assert_success();
    let text = sandbox.read_file(config);
    assert!(text.contains("name = \"tea\"") && text.contains("/mate/"), "{text}");
}

#[cfg(debug_assertions)]
#[test]
fn rollback_keeps_later_settings_when_its_own_has_changed() {
    let later = r#"{"skillOverrides": {"tea": "name-only", "mate": "off"}}"#;
    for write_number in 1.. {
        let sandbox = Sandbox::new();
        sandbox.write_skill("~/.claude/skills/tea").run_line("disable tea -g").assert_success();
        let mut undo = sandbox.build_command(&["undo", "-g"]);
        undo.env("SKILLS_TEST_DIE_AT_WRITE", write_number.to_string());
        if Output::from_command(&mut undo).code == Some(0) {
            assert!(write_number > 2);
            return;
        }
        sandbox.write_file(USER_SETTINGS, later).run_line("disable nothing -g").assert_exit_code(1);
        assert_eq!(sandbox.read_file(USER_SETTINGS), later, "write {write_number}");
    }
}
