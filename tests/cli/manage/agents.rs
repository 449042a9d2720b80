use super::*;

#[test]
fn disable_writes_setting_of_each_agent() {
    for (agent, file, settings) in [
        ("codex", "~/.codex/config.toml", "# mine\r\nmodel = 'x'\r\n"),
        ("gemini", ".gemini/settings.json", "{\n  // mine\n  \"a\": 1\n}\n"),
        ("copilot", "~/.copilot/settings.json", "{\"disabledSkills\": [\"other\"]}"),
        ("opencode", "opencode.jsonc", "{\"permission\": {\"edit\": \"ask\",},}"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("../src/tea").write_file(file, settings);
        let run =
            |line: &str| sandbox.run_line(&format!("{line} --agent {agent}")).assert_success();
        run("import ../src/tea --yes")
            .assert_stderr_contains(&format!("`skills enable tea --agent {agent}`"));
        assert_eq!(get_status(&sandbox, "tea", agent), "disabled", "{agent}");
        run("enable tea");
        assert_eq!(get_status(&sandbox, "tea", agent), "active", "{agent}");
        assert_eq!(sandbox.read_file(file), settings);
        run("disable tea");
        run("remove tea --yes");
        assert_eq!(sandbox.read_file(file) == settings, agent != "copilot");
    }
}

#[cfg(unix)]
#[test]
fn agents_share_one_copy_through_update_sync_remove_and_undo() {
    let sandbox = Sandbox::new();
    let url = commit_upstream(sandbox.write_skill("../up/tea"));
    sandbox
        .run(&["import", &url, "--agent", "claude-code,codex,gemini", "--enable", "--yes"])
        .assert_success();
    sandbox.run_line("disable tea --agent codex").assert_success();
    let link = sandbox.get_path(".agents/skills/tea");
    assert_eq!(fs::read_link(&link).unwrap(), PathBuf::from("../../.claude/skills/tea"));
    assert_eq!(get_status(&sandbox, "tea", "codex"), "disabled");

    // Where links cannot be made there is a copy, which follows too.
    fs::remove_file(sandbox.get_path(".gemini/skills/tea")).unwrap();
    sandbox.write_skill(".gemini/skills/tea");
    sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat");
    commit_upstream(&sandbox);
    sandbox.run_line("update --yes").assert_success();
    assert!(sandbox.read_file(".gemini/skills/tea/SKILL.md").contains("Heat"));
    fs::remove_file(&link).unwrap();
    sandbox.run_line("sync").assert_success();
    assert!(sandbox.read_file(".agents/skills/tea/SKILL.md").contains("Heat"));

    let before = (sandbox.read_tree(""), sandbox.read_tree("~/"));
    sandbox
        .run_line("remove tea --yes")
        .assert_success()
        .assert_stdout_contains("which is removed too")
        .assert_output_lacks("stays");
    assert!(!link.is_symlink() && !sandbox.read_file("~/.codex/config.toml").contains("tea"));
    sandbox.run_line("undo").assert_success();
    assert_eq!((sandbox.read_tree(""), sandbox.read_tree("~/")), before);
    sandbox.run_line("remove tea --agent codex --yes").assert_success();
    sandbox.run_line("sync --check").assert_success();
    assert!(sandbox.get_path(TEA).exists() && !link.is_symlink());
}

#[test]
fn plugin_skill_is_read_only() {
    let sandbox = Sandbox::new();
    sandbox.write_file("~/.claude/skills/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.write_skill("~/.claude/skills/kit/skills/tea");
    sandbox
        .run_line("disable kit:tea")
        .assert_exit_code(1)
        .assert_stderr_contains("claude plugin disable kit@");
    sandbox
        .run_line("remove kit:tea --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("claude plugin uninstall kit@");
}

#[test]
fn import_for_other_agent_moves_lock_entry() {
    let sandbox = create_imported_project(&["tea"]);
    let url = commit_upstream(sandbox.write_file("../up/tea/notes.md", "New.\n"));
    for agents in ["codex,claude-code", "claude-code,codex"] {
        sandbox
            .run(&["import", &url, "--replace", "--enable", "--yes", "--agent", agents])
            .assert_success();
        sandbox
            .run_line("sync --check")
            .assert_success()
            .assert_stderr_contains("1 skill as locked");
        assert_eq!(sandbox.read_file(".agents/skills/tea/notes.md"), "New.\n");
    }
}

#[test]
fn remove_finds_locked_skill_of_other_agents_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("vendor/tea");
    sandbox.run_line("import ./vendor/tea --agent codex,gemini --enable --yes").assert_success();
    sandbox.run_line("remove tea --agent claude-code --yes").assert_exit_code(1);
    sandbox.run_line("remove tea --yes").assert_success();
    assert!(!sandbox.get_path(".agents/skills/tea").exists());
    assert!(!sandbox.get_path(".gemini/skills/tea").is_symlink());
    assert!(!sandbox.read_file("skills.toml").contains("tea"));
}
