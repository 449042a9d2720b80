use skills::transaction::MAX_HISTORY_LENGTH;

use super::*;

#[test]
fn undo_reverts_changes_in_reverse_order() {
    let sandbox = create_imported_project(&["tea"]);
    let mut states = vec![FileTree::new()];
    for line in [
        "disable tea",
        "disable tea --shared",
        "enable tea",
        "new mate --description Brews.",
        "remove tea --yes",
    ] {
        states.push(sandbox.read_tree(""));
        sandbox.run_line(line).assert_success();
    }
    assert_eq!(sandbox.get_json(&["undo", "--list"])["changes"][0]["title"], "remove tea");
    sandbox
        .run_line("undo --dry-run")
        .assert_success()
        .assert_stderr_contains("Would undo `remove tea`");
    while let Some(state) = states.pop() {
        sandbox.run_line("undo").assert_success();
        assert_eq!(sandbox.read_tree(""), state);
    }
    assert!(!sandbox.get_path(".claude").exists());
    sandbox.run_line("undo").assert_exit_code(1).assert_stderr_contains("nothing to undo");
}

#[test]
fn undo_reverts_edit_with_rename_of_same_file() {
    let sandbox = Sandbox::new();
    let text =
        build_skill_text("tea").replace("name: tea\n", "name: tea\nallowed-tools: [Read, Grep]\n");
    sandbox.write_file(".claude/skills/tea/skill.md", text);
    let before = sandbox.read_tree("");
    sandbox.run_line("validate --fix --unsafe-fixes").assert_success();
    assert_eq!(sandbox.read_tree("").into_keys().collect::<Vec<_>>(), [TEA]);
    assert!(sandbox.read_file(TEA).contains("allowed-tools: Read, Grep"));
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
fn undo_preserves_later_edit() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.write_file(".claude/skills/tea/mine.md", "later work");
    let before = sandbox.read_tree("");
    sandbox.run_line("undo").assert_exit_code(1).assert_stderr_contains("tea/mine.md");
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("undo --force").assert_success();
    assert!(is_saved(&sandbox, "later work") && !sandbox.get_path(TEA).exists());
}

#[test]
fn undo_keeps_git_exclude_file_when_edited() {
    let sandbox = create_project_with_settings(&["tea"]);
    sandbox.write_file(".git/info/exclude", sandbox.read_file(".git/info/exclude") + "/mine\n");
    sandbox.run_line("undo").assert_success();
    assert!(sandbox.read_file(".git/info/exclude").contains("/mine"));
}

#[test]
fn history_backs_up_unique_content_when_pruned() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file(TEA, build_skill_text("tea") + "The only copy.")
        .write_skill(".claude/skills/mate");
    sandbox.run_line("remove tea --yes").assert_success();
    for verb in ["disable", "enable"].into_iter().cycle().take(MAX_HISTORY_LENGTH) {
        sandbox.run(&[verb, "mate"]).assert_success();
    }
    assert_eq!(
        sandbox.get_json(&["undo", "--list"])["changes"].as_array().unwrap().len(),
        MAX_HISTORY_LENGTH
    );
    assert!(is_saved(&sandbox, "The only copy."));
}

#[test]
fn history_works_after_project_is_moved() {
    let sandbox = create_imported_project(&["tea"]);
    let other = Sandbox::without_git();
    fs::remove_dir(other.get_path("")).unwrap();
    fs::rename(sandbox.get_path(""), other.get_path("")).unwrap();
    other.run_line("undo").assert_success();
    assert_eq!(other.read_tree(""), FileTree::new());
}

#[test]
fn state_directory_is_outside_project_without_git() {
    let sandbox = Sandbox::without_git();
    sandbox.write_skill(".claude/skills/tea");
    sandbox.run_line("remove tea --yes").assert_success();
    assert_eq!(sandbox.read_tree(""), FileTree::new());
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_file(TEA), build_skill_text("tea"));
}

#[test]
fn undo_reverts_only_own_setting_after_later_edit() {
    for (agent, file, from, to) in [
        ("claude-code", SETTINGS, "{", "{\"later\": 1,"),
        ("gemini", ".gemini/settings.json", "[", "[\"later\","),
        (
            "codex",
            "~/.codex/config.toml",
            "[[",
            "[[skills.config]]\npath = '/later'\nenabled = false\n[[",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("../src/tea");
        let import = "import ../src/tea --enable --yes";
        let lines =
            [import, &format!("{import} --as chai"), "disable tea", "disable chai", "enable tea"];
        for line in lines {
            sandbox.run_line(&format!("{line} --agent {agent}")).assert_success();
        }
        sandbox.write_file(file, sandbox.read_file(file).replacen(from, to, 1));
        sandbox.run_line("undo").assert_success().assert_stderr_contains("keeping later changes");
        assert_eq!(get_status(&sandbox, "tea", agent), "disabled", "{agent}");
        sandbox.run_line("undo").assert_success();
        sandbox.run_line("undo").assert_success();
        let text = sandbox.read_file(file);
        assert!(
            text.contains("later") && !text.contains("tea") && !text.contains("chai"),
            "{text}"
        );
        assert!(file != SETTINGS || sandbox.read_file(".git/info/exclude").contains(SETTINGS));
    }
}

#[test]
fn undo_fails_when_own_setting_was_edited() {
    let sandbox = create_project_with_settings(&["tea"]);
    sandbox.replace_text(SETTINGS, "off", "name-only");
    sandbox.run_line("undo").assert_exit_code(1).assert_stderr_contains("settings.local.json");
}
