//! `enable` and `disable` report the state that the agent will compute from all of its settings.

use super::*;

const CODEX_CONFIG: &str = "../home/.codex/config.toml";
const OPENCODE_USER_CONFIG: &str = "../home/.config/opencode/opencode.json";

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/tea").write_skill(".agents/skills/mint");
    sandbox
}

#[test]
fn disable_fails_without_writing_when_later_opencode_rule_allows() {
    for (file, content) in [
        ("opencode.json", r#"{"permission": {"skill": {"x": "deny"}, "*": "allow"}}"#),
        (OPENCODE_USER_CONFIG, r#"{"permission": {"skill": {"tea": "allow", "*": "allow"}}}"#),
        ("opencode.json", r#"{"agent": {"build": {"permission": {"skill": "allow"}}}}"#),
    ] {
        let sandbox = create_project();
        let tree = sandbox.write_file(file, content).read_tree("");
        for line in ["disable tea --agent opencode --dry-run", "disable tea --agent opencode"] {
            sandbox.run_line(line).assert_exit_code(1).assert_stderr_contains("`tea` stays on");
        }
        assert_eq!(sandbox.read_tree(""), tree, "{content}");
    }
}

#[test]
fn opencode_tool_setting_disables_every_skill_and_is_not_replaced() {
    let sandbox = create_project();
    sandbox.write_file(OPENCODE_USER_CONFIG, r#"{"tools": {"skill": false}}"#);
    assert_eq!(get_status(&sandbox, "tea", "opencode"), "disabled");
    sandbox
        .run_line("disable tea --agent opencode")
        .assert_exit_code(1)
        .assert_stderr_contains("`mint`");
    assert_eq!(get_status(&sandbox, "mint", "opencode"), "disabled");
}

#[test]
fn codex_path_is_relative_to_home_or_config_directory() {
    for path in ["~/.agents/skills/sage/SKILL.md", "../.agents/skills/sage/SKILL.md"] {
        let sandbox = create_project();
        sandbox.write_skill("../home/.agents/skills/sage");
        sandbox.write_file(
            CODEX_CONFIG,
            format!("[[skills.config]]\npath = '{path}'\nenabled = false\n"),
        );
        assert_eq!(get_status(&sandbox, "sage", "codex"), "disabled");
        sandbox.run_line("enable sage -g --agent codex").assert_success();
        assert_eq!(get_status(&sandbox, "sage", "codex"), "active");
    }
}

#[test]
fn codex_applies_last_entry_whether_by_path_or_by_name() {
    let sandbox = create_project();
    sandbox.run_line("disable tea --agent codex").assert_success();
    let config =
        sandbox.read_file(CODEX_CONFIG) + "[[skills.config]]\nname = 'tea'\nenabled = true\n";
    sandbox.write_file(CODEX_CONFIG, config);
    assert_eq!(get_status(&sandbox, "tea", "codex"), "active");
    sandbox.run_line("disable tea --agent codex").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "codex"), "disabled");
}

#[test]
fn undo_restores_codex_name_entry_in_inline_array_after_later_edit() {
    let sandbox = create_project();
    sandbox.write_file(CODEX_CONFIG, "skills.config = [{ name = 'tea', enabled = false }]\n");
    sandbox.run_line("enable tea --agent codex").assert_success();
    sandbox.write_file(CODEX_CONFIG, sandbox.read_file(CODEX_CONFIG) + "model = 'mine'\n");
    sandbox.run_line("undo").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "codex"), "disabled");
    assert!(sandbox.read_file(CODEX_CONFIG).contains("mine"));
}

#[test]
fn disable_names_other_agents_that_still_load_skill() {
    let sandbox = create_project();
    let report = sandbox.get_json(&["disable", "tea", "--agent", "codex,gemini"]);
    let expected = serde_json::json!({ "copilot": ["tea"], "opencode": ["tea"] });
    assert_eq!(report["still_loaded"], expected);
    sandbox
        .run_line("disable mint --agent codex")
        .assert_stderr_contains("Gemini CLI, Copilot CLI, OpenCode");
}
