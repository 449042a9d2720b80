//! NAME arguments: globs, and several agents.

use crate::sandbox::Sandbox;

fn create_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["tea-old", "mint-old", "chai"] {
        sandbox.write_skill(&format!("../upstream/{name}"));
    }
    sandbox.run(&["import", "../upstream", "--all", "--enable", "--yes"]).assert_success();
    sandbox.write_skill("~/.claude/skills/home-old").write_skill("library/stray-old");
    sandbox
}

#[test]
fn glob_selects_skills_in_every_command() {
    let sandbox = create_skills();
    for command in ["show", "why"] {
        let document = sandbox.get_json(&[command, "{tea,mint}-old"]);
        assert_eq!(document["skills"][0]["name"], "mint-old");
        assert_eq!(document["skills"][1]["name"], "tea-old");
        sandbox
            .run(&[command, "*-old"])
            .assert_success()
            .assert_stdout_contains("tea-old")
            .assert_output_lacks("chai");
    }
    sandbox
        .run(&["show", "*-old", "SKILL.md"])
        .assert_exit_code(1)
        .assert_stderr_contains("matches 4 skills");
    sandbox.run(&["update", "*-old"]).assert_success().assert_stderr_contains("2 skills");
    sandbox
        .run(&["remove", "*-old", "--yes"])
        .assert_success()
        .assert_stderr_contains("mint-old, tea-old");
    assert!(!sandbox.get_path(".claude/skills/tea-old").exists());
    for path in [".claude/skills/chai", "~/.claude/skills/home-old", "library/stray-old"] {
        assert!(sandbox.get_path(path).exists(), "{path}");
    }
}

#[test]
fn glob_without_a_match_exits_1() {
    let sandbox = create_skills();
    for command in ["remove", "update", "export", "show", "why", "enable", "disable"] {
        sandbox.run(&[command, "*-new"]).assert_exit_code(1);
    }
}

#[cfg(unix)]
#[test]
fn exact_name_wins_over_a_glob() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea[12]").write_skill(".claude/skills/tea1");
    assert_eq!(sandbox.get_json(&["why", "tea[12]"])["name"], "tea[12]");
    sandbox.run(&["remove", "tea[12]", "--yes"]).assert_success();
    assert!(sandbox.get_path(".claude/skills/tea1").exists());
    assert!(!sandbox.get_path(".claude/skills/tea[12]").exists());
}

#[test]
fn update_glob_changes_a_protected_skill_only_with_its_prefix() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("vendor/hns-tea")
        .run(&["import", "vendor/hns-tea", "--yes", "--enable"])
        .assert_success();
    sandbox.write_file("vendor/hns-tea/new.md", "New.\n");
    sandbox.run(&["update", "*", "--yes"]).assert_success();
    assert!(!sandbox.get_path(".claude/skills/hns-tea/new.md").exists());
    sandbox.run(&["update", "hns-*", "--yes"]).assert_success();
    assert!(sandbox.get_path(".claude/skills/hns-tea/new.md").exists());
}

#[test]
fn name_resolves_when_only_one_of_several_agents_has_it() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.gemini/skills/mint");
    let why = ["why", "mint", "--agent", "all"];
    sandbox
        .run(&why)
        .assert_success()
        .assert_stdout_contains("active in Gemini")
        .assert_stdout_contains("not-loaded in Claude Code");
    let answers = sandbox.get_json(&why)["skills"].as_array().unwrap().clone();
    assert_eq!(answers.len(), skills::agents::get_core_agents().len());
    sandbox.run(&["why", "absent", "--agent", "all"]).assert_exit_code(1);
    sandbox
        .run(&["show", "mint", "--agent", "all"])
        .assert_success()
        .assert_stdout_contains("Boil water");
    sandbox
        .run(&["remove", "mint", "--agent", "all", "--yes"])
        .assert_exit_code(1)
        .assert_stderr_contains("add `-g`");
    sandbox.run(&["remove", "mint", "--agent", "all", "--yes", "-g"]).assert_success();
    assert!(!sandbox.get_path("~/.gemini/skills/mint").exists());
}
