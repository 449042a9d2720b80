//! A finding is marked fixable only if `--fix` applies it.

use super::{create_project_with_skill_file, create_tea_project, get_findings};
use crate::sandbox::Sandbox;

fn count_fixable_findings(sandbox: &Sandbox, args: &[&str]) -> usize {
    get_findings(sandbox, args).iter().filter(|finding| !finding["fix"].is_null()).count()
}

#[test]
fn finding_has_no_fix_when_edit_cannot_apply() {
    let script = create_tea_project("", "");
    script.write_file(".claude/skills/tea/pour.py", b"#!/usr/bin/python3\r\n# caf\xe9\r\n");
    let sandboxes = [
        create_project_with_skill_file(b"---\nname: tea\ndescription: Caf\xe9: tea\n---\n"),
        create_project_with_skill_file("---\nname: &anchor\ndescription: Brews tea.\n---\n"),
        script,
    ];
    for sandbox in sandboxes {
        assert_eq!(count_fixable_findings(&sandbox, &[]), 0);
        sandbox
            .run(&["validate", "--fix"])
            .assert_exit_code(1)
            .assert_output_lacks("--fix")
            .assert_output_lacks("Fixed");
    }
}

#[test]
fn finding_has_no_fix_inside_archive() {
    let sandbox = create_tea_project("", "[a](Notes.md)");
    sandbox.write_file(".claude/skills/tea/notes.md", "").run(&["export", "tea"]).assert_success();
    assert_eq!(count_fixable_findings(&sandbox, &[]), 1);
    sandbox
        .run(&["validate", "tea.zip"])
        .assert_exit_code(1)
        .assert_stdout_contains("link-spelling")
        .assert_output_lacks("--fix");
}

#[test]
fn fixes_apply_despite_inapplicable_fix() {
    let links = "[a](Notes.md)\n".repeat(70);
    let sandbox = create_project_with_skill_file(format!(
        "---\nname: &anchor\ndescription: Brews tea.\n---\n{links}"
    ));
    sandbox.write_file(".claude/skills/tea/notes.md", "");
    assert_eq!(count_fixable_findings(&sandbox, &[]), 70);
    sandbox
        .run(&["validate", "--fix"])
        .assert_stderr_contains("Fixed 70 findings")
        .assert_output_lacks("link-spelling");
}

#[cfg(unix)]
#[test]
fn symlink_fix_is_available_once_per_name() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/hot/tea").write_skill(".claude/skills/iced/tea");
    assert_eq!(count_fixable_findings(&sandbox, &[]), 1);
    sandbox
        .run(&["validate", "--unsafe-fixes"])
        .assert_stderr_contains("Fixed 1 finding in 1 skill");
}

#[test]
fn fixes_apply_to_every_equal_entry() {
    let (tools, patterns) = (["Bash (make *)"; 15].join(", "), ["./src/**"; 15].join(", "));
    for fields in [format!("allowed-tools: {tools}"), format!("paths: {patterns}")] {
        let sandbox = create_tea_project(&fields, "");
        assert_eq!(count_fixable_findings(&sandbox, &[]), 15);
        sandbox
            .run(&["validate", "--fix"])
            .assert_success()
            .assert_stderr_contains("Fixed 15 findings");
    }
}
