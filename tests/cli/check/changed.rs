//! `validate --changed`.

use super::get_findings;
use super::precision::write_skill;
use crate::sandbox::Sandbox;

/// `old` has a committed defect, and `tea` links to `mint` and to a shared file.
fn create_repository() -> Sandbox {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, ".claude/skills/old", "allowed-tools: Read Write\n", "[a](gone.md)");
    write_skill(&sandbox, ".claude/skills/tea", "", "[a](../mint/SKILL.md) [b](../../../water.md)");
    sandbox.write_skill(".claude/skills/mint").write_file("water.md", "").commit_all(".");
    sandbox
}

fn list_finding_paths(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let findings = get_findings(sandbox, args);
    findings.iter().map(|finding| finding["path"].as_str().unwrap().into()).collect()
}

#[test]
fn changed_succeeds_if_no_skill_is_affected() {
    let sandbox = create_repository();
    sandbox.run_line("validate --changed --strict").assert_success();
    sandbox.write_file("gone.md.bak", "");
    sandbox.run_line("validate --changed --diff").assert_success();
    assert_eq!(sandbox.run_json(&["validate", "--changed"], 0)["checked"], 0);
}

#[test]
fn changed_checks_and_fixes_only_modified_and_untracked_skills() {
    let sandbox = create_repository();
    write_skill(&sandbox, ".claude/skills/new", "allowed-tools: Read Write\n", "");
    sandbox.write_file(".claude/skills/mint/notes.md", "");
    assert_eq!(sandbox.run_json(&["validate", "--changed"], 1)["checked"], 2);
    sandbox.run_line("validate --changed --no-untracked").assert_success();
    sandbox.run_line("validate --changed --fix").assert_success();
    assert!(sandbox.read_file(".claude/skills/old/SKILL.md").contains("Read Write"));
}

#[test]
fn changed_checks_skill_whose_reference_is_deleted_or_renamed() {
    for args in
        [&["rm", "water.md"][..], &["rm", "-r", ".claude/skills/mint"], &["mv", "water.md", "b.md"]]
    {
        let sandbox = create_repository();
        sandbox.run_git(".", args);
        assert_eq!(list_finding_paths(&sandbox, &["--changed"]), [super::TEA]);
    }
}

#[test]
fn changed_reports_subagent_of_deleted_skill() {
    let sandbox = create_repository();
    sandbox.write_file(".claude/agents/a.md", "---\nname: a\nskills: [old, other]\n---\n");
    sandbox.commit_all(".").run_git(".", &["rm", "-r", ".claude/skills/old"]);
    let output = sandbox.run_line("validate --changed --strict --format concise");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("no skill `old`")
        .assert_output_lacks("`other`");
}

#[test]
fn changed_compares_with_the_merge_base_of_a_revision() {
    let sandbox = create_repository();
    sandbox.run_git(".", &["checkout", "-b", "trunk"]);
    sandbox.write_file(".claude/skills/old/notes.md", "").commit_all(".");
    sandbox.run_git(".", &["checkout", "-b", "topic", "HEAD~"]);
    write_skill(&sandbox, ".claude/skills/new", "", "[a](lost.md)");
    sandbox.commit_all(".");
    sandbox.run_line("validate --changed trunk").assert_stderr_contains("`--changed=trunk`");
    assert_eq!(list_finding_paths(&sandbox, &["--changed=trunk"]), [".claude/skills/new/SKILL.md"]);
    sandbox
        .run_line("validate --changed=nope")
        .assert_exit_code(2)
        .assert_stderr_contains("`nope`");
}

#[test]
fn changed_checks_every_skill_if_the_config_changed() {
    let sandbox = create_repository();
    sandbox.write_file("skills.toml", "");
    assert_eq!(sandbox.run_json(&["validate", "--changed"], 1)["checked"], 3);
}

#[test]
fn changed_needs_a_repository_but_no_commit() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("skills/tea").run_git(".", &["init"]);
    sandbox.run_line("validate --changed").assert_stderr_contains("1 skill");
    let sandbox = Sandbox::without_git();
    sandbox.write_skill(".claude/skills/tea").run_line("validate --changed").assert_exit_code(2);
}
