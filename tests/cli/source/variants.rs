//! A source with a variant for each agent, imported for several agents.

use super::discovery::run_import;
use crate::sandbox::Sandbox;

fn create_sandbox_with_variants() -> Sandbox {
    let sandbox = Sandbox::new();
    for agent in ["claude", "gemini"] {
        let directory = format!("up/.{agent}/skills/tea");
        sandbox.write_skill(&directory).write_file(&format!("{directory}/v"), agent);
    }
    sandbox
}

#[test]
fn shared_import_names_unused_variant() {
    let sandbox = create_sandbox_with_variants();
    run_import(&sandbox, "up", &["--agent", "claude-code,gemini"])
        .assert_success()
        .assert_stderr_contains(
            "Gemini CLI gets .claude/skills/tea instead of its variant .gemini/skills/tea",
        )
        .assert_output_lacks("Claude Code gets");
}

#[test]
fn separate_import_removes_link_from_previous_lockfile() {
    let sandbox = create_sandbox_with_variants();
    run_import(&sandbox, "up", &["--agent", "claude-code,gemini,codex"]).assert_success();
    let shared_lockfile = sandbox.read_file(".claude/skills.lock");
    run_import(&sandbox, "up", &["--agent", "gemini", "--replace"]).assert_success();
    assert!(sandbox.read_file(".claude/skills.lock").contains("also = [\"codex\"]"));
    sandbox.run(&["sync", "--check"]).assert_success();
    assert_eq!(sandbox.read_file(".claude/skills/tea/v"), "claude");
    assert_eq!(sandbox.read_file(".gemini/skills/tea/v"), "gemini");

    sandbox.run(&["undo", "--yes"]).assert_success();
    assert_eq!(sandbox.read_file(".claude/skills.lock"), shared_lockfile);
}
