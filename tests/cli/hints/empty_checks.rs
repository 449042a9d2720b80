//! The hints of a check that had nothing to check.

use super::scenario::Effect::{Prints, Satisfies};
use super::scenario::Scenario;
use crate::sandbox::Sandbox;

const LIBRARY: &str = r#"write_skill 'my library/tea'; write_skill ./-odd/mint
    write_file 'my library/tea/evals/trigger.json' '[{"query": "brew tea", "should_trigger": true}]'"#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(LIBRARY, "budget --check", 1)
            .expect_hint("budget --check --dir=-odd --dir 'my library'", Prints("for 2 skills")),
        Scenario::new(LIBRARY, "budget --max-tokens 4000 --agent codex", 1).expect_hint(
            "budget --agent codex --max-tokens 4000 --dir=-odd --dir 'my library'",
            Prints("for 2 skills"),
        ),
        Scenario::new("write_skill .", "budget --check", 1)
            .expect_hint("budget --check --dir .", Prints("for 1 skill")),
        Scenario::new(LIBRARY, "match --overlaps", 1)
            .expect_hint("match --overlaps --dir=-odd --dir 'my library'", Prints("mint and tea")),
        Scenario::new(LIBRARY, "match --overlaps -C 'my library'", 1)
            .with_shell_directory("../my project")
            .expect_hint(
                "-C 'my library' match --overlaps --dir ../-odd --dir .",
                Prints("mint and tea"),
            ),
        Scenario::new(LIBRARY, "match --check", 1)
            .expect_hint("match --check --dir 'my library'", Prints("1 case")),
        Scenario::new("write_skill .claude/skills/tea", "match --check", 1)
            .expect_hint("list --all", Prints("tea project active")),
        Scenario::new(LIBRARY, "validate -g", 1)
            .expect_hint("validate -- -odd 'my library'", Prints("Checked 2 skills")),
        Scenario::new("", "validate -g --agent gemini", 1).expect_hint(
            "new NAME -g --agent gemini",
            Satisfies("assert_status tea active --agent gemini"),
        ),
        Scenario::new("import_skill", "sync --check --agent codex", 1)
            .expect_hint("sync --check", Prints("1 skill")),
        Scenario::new("import_skill", "update --check -g", 1)
            .expect_hint("update --check", Prints("1 skill")),
        Scenario::new("import_skill -g", "update --check", 1)
            .expect_hint("update -g --check", Prints("1 skill")),
        Scenario::new("write_skill ../source/tea", "sync --check --agent codex", 1).expect_hint(
            "import SOURCE --agent codex",
            Satisfies("skills sync --check --agent codex"),
        ),
    ]
}

#[test]
fn empty_input_fails_only_with_check_flag() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("library/tea").run(&["budget"]).assert_success();
    sandbox
        .run(&["budget", "--check"])
        .assert_exit_code(1)
        .assert_output_contains("1 skill in library");
    sandbox.run(&["import", "library/tea", "--yes", "--enable"]).assert_success();
    for path in [".claude/skills.lock", "skills.toml"] {
        std::fs::remove_file(sandbox.get_path(path)).unwrap();
    }
    for command in ["sync", "update"] {
        sandbox
            .run(&[command, "--check"])
            .assert_exit_code(1)
            .assert_output_contains("1 skill in .claude/skills");
        sandbox.run(&[command]).assert_success();
    }
    assert_eq!(sandbox.run_json(&["sync", "--check"], 1)["in_sync"], false);
}
