//! Settings edits and targets of the agents that are modelled as data.

use crate::sandbox::Sandbox;

/// An agent, its settings file, and unrelated content of that file.
const SETTINGS: [(&str, &str, &str); 5] = [
    ("qwen-code", ".qwen/settings.json", "{\n  // Mine\n  \"theme\": \"dark\"\n}\n"),
    ("pi", ".pi/settings.json", "{\n  \"theme\": \"dark\"\n}\n"),
    ("openclaw", "../home/.openclaw/openclaw.json", "{\n  \"logging\": {}\n}\n"),
    ("kilo", "kilo.jsonc", "{\n  \"model\": \"mock\"\n}\n"),
    ("mistral-vibe", ".vibe/config.toml", "# Mine\ntheme = \"dark\"\n\n[tools]\n"),
];

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/milk").write_skill(".agents/skills/tea");
    sandbox
}

fn get_status(sandbox: &Sandbox, agent: &str, name: &str) -> String {
    let report = sandbox.get_json(&["list", "--all", "--agent", agent]);
    let mut skills = report["skills"].as_array().unwrap().iter();
    skills.find(|skill| skill["name"] == name).unwrap()["status"].as_str().unwrap().into()
}

#[test]
fn enable_restores_settings_file_after_disable() {
    for (agent, file, content) in SETTINGS {
        let sandbox = create_project();
        sandbox.write_file(file, content);
        sandbox.run(&["disable", "tea", "--agent", agent, "--yes"]).assert_success();
        assert_eq!(get_status(&sandbox, agent, "tea"), "disabled", "{agent}");
        assert_eq!(get_status(&sandbox, agent, "milk"), "active", "{agent}");
        sandbox.run(&["enable", "tea", "--agent", agent, "--yes"]).assert_success();
        assert_eq!(sandbox.read_file(file), content, "{agent}");
    }
}

#[test]
fn undo_keeps_later_edit_of_toml_list() {
    let sandbox = create_project();
    sandbox.write_file(".vibe/config.toml", "theme = \"dark\"\n");
    sandbox.run_line("disable tea --agent mistral-vibe --yes").assert_success();
    sandbox.replace_text(".vibe/config.toml", "dark", "light");
    sandbox.run_line("undo --yes").assert_success();
    assert_eq!(sandbox.read_file(".vibe/config.toml"), "theme = \"light\"\n");
}

#[test]
fn disable_writes_user_settings_for_personal_skill_in_pi() {
    let sandbox = create_project();
    sandbox.write_skill("../home/.agents/skills/chai");
    sandbox.run_line("disable chai --agent pi --yes").assert_success();
    assert!(sandbox.read_file("../home/.pi/agent/settings.json").contains("-skills/chai/SKILL.md"));
    assert_eq!(get_status(&sandbox, "pi", "chai"), "disabled");
}

#[test]
fn disable_fails_for_agent_without_setting() {
    for agent in ["cline", "kimi-code-cli", "cursor", "vscode"] {
        create_project()
            .run(&["disable", "tea", "--agent", agent, "--yes"])
            .assert_exit_code(2)
            .assert_stderr_contains("no known setting");
    }
}

#[test]
fn crush_loads_project_directory_only_once_listed() {
    let sandbox = create_project();
    sandbox.run_line("why tea --agent crush").assert_stdout_contains("options.skills_paths");
    assert_eq!(get_status(&sandbox, "crush", "tea"), "not-loaded");
    sandbox.write_file("crush.json", r#"{"options": {"skills_paths": [".agents/skills"]}}"#);
    assert_eq!(get_status(&sandbox, "crush", "tea"), "active");
}

#[test]
fn why_claims_no_listing_text_for_documented_agent() {
    create_project()
        .run_line("why tea --agent cursor")
        .assert_stdout_contains("Cursor (documented)")
        .assert_output_lacks("The model is shown");
}

#[test]
fn target_rejects_name_mismatch_only_where_agent_does() {
    let sandbox = create_project();
    sandbox.replace_text(".agents/skills/tea/SKILL.md", "name: tea", "name: chai");
    for (target, exit_code) in [("crush", 1), ("cursor", 1), ("vscode", 1), ("pi", 0), ("kilo", 0)]
    {
        sandbox.run(&["validate", "--target", target]).assert_exit_code(exit_code);
    }
}
