//! No command enables a skill, or disables another one, unless the user requests it.

use super::*;

fn run_import(sandbox: &Sandbox, flags: &str) -> Output {
    let url = sandbox.get_file_url("../up");
    sandbox.run_line(format!("import {url} --yes {flags}").trim_end())
}

fn create_project_with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    commit_upstream(sandbox.write_skill("../up/tea"));
    sandbox
}

#[test]
fn activation_preserves_mode_of_subproject_skill() {
    let sandbox = create_project_with_source();
    sandbox.write_skill("web/.claude/skills/tea").write_skill("api/.claude/skills/mate");
    run_import(&sandbox, "-C api").assert_success();
    assert!(!sandbox.get_path(SETTINGS).exists());
    sandbox.run_line("undo").assert_success();
    sandbox.run_line("-C web disable tea").assert_success();
    run_import(&sandbox, "-C api --enable")
        .assert_exit_code(1)
        .assert_stderr_contains("also enable ../web")
        .assert_stderr_contains("--as");
    run_import(&sandbox, "-C api").assert_success();
    sandbox
        .run_line("-C api enable tea")
        .assert_exit_code(2)
        .assert_stderr_contains("../web")
        .assert_stderr_contains("--yes");
    sandbox.run_line("-C api remove tea --yes").assert_success();
    assert!(sandbox.read_file(SETTINGS).contains(r#""tea": "off""#));
    sandbox.run_line("-C web remove tea --yes").assert_success();
    assert!(!sandbox.read_file(SETTINGS).contains("tea"));
}

#[test]
fn activation_applies_to_inner_skills() {
    for agent in ["codex", "opencode"] {
        let sandbox = create_project_with_source();
        let run =
            |line: &str| sandbox.run_line(&format!("{line} --agent {agent}")).assert_success();
        commit_upstream(sandbox.write_skill("../up/tea/inner"));
        run_import(&sandbox, &format!("--agent {agent} --enable")).assert_success();
        run("disable tea");
        commit_upstream(sandbox.write_skill("../up/tea/updated"));
        run("update --yes");
        commit_upstream(sandbox.write_skill("../up/tea/replaced"));
        run_import(&sandbox, &format!("--agent {agent} --replace")).assert_success();
        let get_statuses = || {
            ["tea", "inner", "updated", "replaced"].map(|name| get_status(&sandbox, name, agent))
        };
        assert_eq!(get_statuses(), ["disabled"; 4], "{agent}");
        sandbox.write_file(
            &format!(
                "{}/skills/tea/inner/new.md",
                if agent == "codex" { ".agents" } else { ".opencode" }
            ),
            "Unread.",
        );
        sandbox
            .run(&["enable", "inner", "--agent", agent])
            .assert_exit_code(2)
            .assert_stdout_contains("Unread.");
        run("enable tea --yes");
        assert_eq!(get_statuses(), ["active"; 4], "{agent}");
        run("disable tea");
        assert_eq!(get_statuses(), ["disabled"; 4], "{agent}");
        run("remove tea --yes");
        let file = if agent == "codex" { "~/.codex/config.toml" } else { "opencode.json" };
        assert!(!sandbox.read_file(file).contains("inner"));
    }
}

#[test]
fn update_rejects_plugin_manifest_when_skill_is_disabled() {
    let sandbox = create_project_with_settings(&["tea"]);
    commit_upstream(
        sandbox.write_file("../up/tea/.claude-plugin/plugin.json", r#"{"name": "tea"}"#),
    );
    let before = sandbox.read_tree("");
    sandbox
        .run_line("update --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("makes it a plugin");
    run_import(&sandbox, "--replace")
        .assert_exit_code(1)
        .assert_stderr_contains("makes it a plugin");
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("enable tea").assert_success();
    sandbox.run_line("update --yes").assert_success();
}

#[test]
fn activation_separates_personal_and_project_skill_of_same_name() {
    let sandbox = create_project_with_source();
    run_import(&sandbox, "-g --enable").assert_success();
    sandbox.run_line("disable tea -g").assert_success();
    run_import(&sandbox, "--enable")
        .assert_exit_code(1)
        .assert_stderr_contains("also enable ~/.claude/skills/tea");
    run_import(&sandbox, "").assert_success();
    sandbox.run_line("enable tea --yes").assert_success();
    sandbox.run_line("remove tea --yes").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");

    let sandbox = create_project_with_settings(&["tea"]);
    run_import(&sandbox, "-g --enable")
        .assert_success()
        .assert_stderr_contains("still disabled here, because .claude/settings.local.json");
}

#[test]
fn remove_keeps_setting_that_applies_to_all_projects() {
    let sandbox = create_project_with_source();
    fs::create_dir_all(sandbox.get_path("../other/.git")).unwrap();
    run_import(&sandbox, "--agent copilot --enable").assert_success();
    run_import(&sandbox, "--agent copilot --enable -C ../other").assert_success();
    sandbox.run_line("disable tea --agent copilot").assert_success();
    sandbox
        .run_line("remove tea --yes --agent copilot -C ../other")
        .assert_success()
        .assert_stderr_contains("stays disabled");
    assert_eq!(get_status(&sandbox, "tea", "copilot"), "disabled");
    sandbox
        .run_line("enable tea --agent copilot")
        .assert_success()
        .assert_stderr_contains("in every project");
    sandbox.run_line("disable tea --agent copilot").assert_success();
    run_import(&sandbox, "--agent copilot -C ../other --enable")
        .assert_success()
        .assert_stderr_contains("in every project");
}

#[test]
fn activation_reports_each_agent_separately() {
    let sandbox = create_project_with_source();
    run_import(&sandbox, "--enable --agent claude-code,codex").assert_success();
    sandbox.run_line("disable tea --agent codex").assert_success();
    run_import(&sandbox, "--replace --agent claude-code,codex")
        .assert_success()
        .assert_stderr_contains("disabled in Codex, and still enabled in Claude Code")
        .assert_stderr_contains("`skills enable tea --agent codex`");
    sandbox.write_skill(".claude/skills/mate");
    sandbox
        .run_line("disable mate --agent all")
        .assert_success()
        .assert_stderr_contains("skipped Codex");
    assert_eq!(get_status(&sandbox, "mate", "claude-code"), "disabled");
    sandbox.run_line("disable none --agent all").assert_exit_code(1);
}

#[test]
fn update_migrates_setting_to_new_name_unless_taken() {
    let sandbox = create_project_with_source();
    run_import(&sandbox, "--agent gemini --enable").assert_success();
    sandbox.run_line("disable tea --agent gemini").assert_success();
    sandbox.write_skill(".gemini/skills/mate");
    commit_upstream(sandbox.write_file("../up/tea/SKILL.md", build_skill_text("mate")));
    sandbox
        .run_line("update --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("also disable .gemini/skills/mate");
    commit_upstream(sandbox.write_file("../up/tea/SKILL.md", build_skill_text("chai")));
    sandbox.run_line("update --yes").assert_success();
    let settings = sandbox.read_file(".gemini/settings.json");
    assert!(settings.contains("chai") && !settings.contains("tea"), "{settings}");
}
