//! With `--target`, the errors are exactly what that target rejects or parses incorrectly.

use super::{
    NO_FINDINGS, create_project_with_skill_file, create_tea_project, get_findings,
    summarize_findings,
};
use crate::sandbox::{Sandbox, build_skill_text};

const TARGETS: [&str; 8] =
    ["claude-code", "claude-ai", "spec", "codex", "gemini", "copilot", "opencode", "mosael"];

fn list_failing_targets(sandbox: &Sandbox) -> Vec<&'static str> {
    TARGETS
        .into_iter()
        .filter(|target| sandbox.run(&["validate", "--target", target]).code == Some(1))
        .collect()
}

#[test]
fn targets_apply_their_own_requirements() {
    assert_eq!(list_failing_targets(&create_tea_project("", "")), NO_FINDINGS);
    assert_eq!(
        list_failing_targets(&create_tea_project("description: Use when: asked", "")),
        ["claude-ai", "spec", "copilot", "mosael"]
    );
    assert_eq!(
        list_failing_targets(&create_tea_project("user-invocable: false", "")),
        ["claude-ai", "spec"]
    );
    assert_eq!(
        list_failing_targets(&create_tea_project("argument-hint: [blend]", "")),
        ["claude-ai", "spec", "copilot"]
    );
    assert_eq!(
        list_failing_targets(&create_tea_project(
            "description: Styles the <tea-pot> element.",
            "<b>"
        )),
        ["claude-ai"]
    );
    assert_eq!(
        list_failing_targets(&create_tea_project("description: a --- b", "")),
        ["claude-code"]
    );
    assert_eq!(
        list_failing_targets(&create_tea_project(
            &format!("description: {}", "😀".repeat(600)),
            ""
        )),
        ["copilot"]
    );
    assert_eq!(
        list_failing_targets(&create_project_with_skill_file(format!(
            "\u{feff}{}",
            build_skill_text("tea")
        ))),
        ["claude-ai", "spec", "codex"]
    );
    assert_eq!(
        list_failing_targets(&create_project_with_skill_file(build_skill_text("acme-tea"))),
        ["spec"]
    );
}

#[test]
fn misplaced_skill_fails_only_targets_that_skip_it() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/my-skills/tea");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning grouped-skill"]);
    assert_eq!(list_failing_targets(&sandbox), ["claude-code", "gemini"]);
}

#[test]
fn archived_skill_is_listed_without_finding_or_fix() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/_Archive/2025/tea");
    assert!(summarize_findings(&sandbox, &["--unsafe-fixes"]).is_empty());
    assert!(!sandbox.get_path(".claude/skills/tea").exists());
    sandbox.run(&["list"]).assert_stdout_contains("not-loaded");
}

#[test]
fn target_finding_keeps_rule_and_fix_of_cause() {
    let [finding] =
        &get_findings(&create_tea_project("argument-hint: [blend]", ""), &["--target", "copilot"])
            [..]
    else {
        panic!()
    };
    assert_eq!(
        [&finding["rule"], &finding["severity"], &finding["fix"]],
        ["field-type", "error", "safe"]
    );
}

#[test]
fn target_overrides_default_rules() {
    let sandbox = create_tea_project("allowed-tools: Read Grep", "");
    assert_eq!(summarize_findings(&sandbox, &["--target", "spec,claude-code"]), NO_FINDINGS);
    assert_eq!(
        summarize_findings(
            &create_tea_project("allowed-tools: Read, Grep", ""),
            &["--target", "spec"]
        ),
        ["warning allowed-tools-style"]
    );
}

#[test]
fn target_all_prints_result_table() {
    let sandbox = create_tea_project("disable-model-invocation: true", "");
    sandbox
        .run(&["validate", "--target", "all"])
        .assert_exit_code(1)
        .assert_stdout_contains("tea ok no ok*")
        .assert_stderr_contains("claude-ai+2: claude-ai, spec, cline");
    let verdicts = &sandbox.get_json(&["validate", "--target", "all"])["verdicts"];
    assert_eq!([&verdicts[2]["target"], &verdicts[2]["verdict"]], ["spec", "refused"]);
}
