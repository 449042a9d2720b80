//! `enable` and `disable`.

use super::*;

#[test]
fn enable_restores_settings_bytes_after_disable_in_any_encoding() {
    let text = "{\r\n\t\"z\": 1.10,\r\n\t\"a\": [\"\\u00e9\",\r\n  2]\r\n}";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let compact = br#"{"skillOverrides":{"x":"off"},"a":1}"#.to_vec();
    for bytes in [text.into(), format!("\u{feff}{text}").into(), utf16, compact] {
        let sandbox = Sandbox::new();
        sandbox
            .write_skill(".claude/skills/tea")
            .write_file(SETTINGS, &bytes)
            .write_file("sub/file", "");
        sandbox
            .run_line("-C sub disable tea")
            .assert_success()
            .assert_stderr_contains("only Claude Code reads; it applies to you alone");
        assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");
        sandbox.run_line("enable tea").assert_success();
        assert_eq!(fs::read(sandbox.get_path(SETTINGS)).unwrap(), bytes);
    }
}

#[test]
fn disable_rejects_settings_file_that_agent_ignores() {
    for text in ["{\"a\": 1,} // no", "[]", r#"{"skillOverrides": {"x": false}}"#] {
        let sandbox = Sandbox::new();
        sandbox.write_skill(".claude/skills/tea").write_file(SETTINGS, text);
        let before = sandbox.read_tree("");
        sandbox
            .run_line("disable tea")
            .assert_exit_code(2)
            .assert_stderr_contains("settings.local.json");
        assert_eq!(sandbox.read_tree(""), before);
    }
}

#[test]
fn disable_sets_mode_of_every_glob_match() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(".claude/skills/moai-a")
        .write_skill(".claude/skills/moai-b")
        .write_skill(".claude/skills/tea");
    sandbox.run_line("disable moai-* --mode manual").assert_success();
    let statuses =
        ["moai-a", "moai-b", "tea"].map(|name| get_status(&sandbox, name, "claude-code"));
    assert_eq!(statuses, ["manual", "manual", "active"]);
    sandbox.run_line("enable tea --mode name-only").assert_success();
    assert!(sandbox.read_file(SETTINGS).contains(r#""tea": "name-only""#));
    sandbox
        .run_line("disable none-*")
        .assert_exit_code(1)
        .assert_stderr_contains("no skill matches");
    sandbox
        .run_line("disable tae")
        .assert_exit_code(1)
        .assert_stderr_contains("did you mean `tea`");
}

#[test]
fn enable_fails_when_managed_settings_override() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    sandbox.write_file("../managed/managed-settings.json", r#"{"skillOverrides": {"tea": "off"}}"#);
    for arguments in [&["enable", "tea", "--dry-run"][..], &["enable", "tea"]] {
        sandbox
            .run(arguments)
            .assert_exit_code(1)
            .assert_stderr_contains("`tea` stays off")
            .assert_stderr_contains("managed-settings.json overrides")
            .assert_output_lacks("Enabled");
        let report = sandbox.run_json(arguments, 1);
        assert_eq!(report["overridden"][0]["name"], "tea");
        assert_eq!(report["overridden"][0]["mode"], "off");
    }
}

#[test]
fn enable_shows_review_when_content_is_unreviewed() {
    let sandbox = create_project_with_settings(&["tea", "mate"]);
    sandbox.run_line("enable mate").assert_success().assert_output_lacks("Boil water.");
    sandbox.replace_text(TEA, "Boil", "Injected:");
    sandbox
        .run_line("enable tea")
        .assert_exit_code(2)
        .assert_stdout_contains("Injected:")
        .assert_stderr_contains("--yes");
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");
    sandbox.run_line("enable tea --yes").assert_success();
    sandbox.run_line("disable tea").assert_success();
    sandbox.run_line("enable tea").assert_success();

    // A skill from `sync` or a pull is already enabled, but has not been reviewed.
    fs::remove_dir_all(sandbox.get_path(".git/skills-state")).unwrap();
    sandbox.run_line("enable mate").assert_exit_code(2).assert_stdout_contains("Boil water.");
}

#[cfg(unix)]
#[test]
fn disable_preserves_symlink_and_permissions_of_settings_file() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.claude/skills/tea").write_file("~/dotfiles/claude.json", "{}");
    sandbox.create_symlink("~/.claude/settings.json", "../dotfiles/claude.json");
    let target = sandbox.get_path("~/dotfiles/claude.json");
    fs::set_permissions(&target, PermissionsExt::from_mode(0o600)).unwrap();
    sandbox.run_line("disable -g tea").assert_success();
    assert!(sandbox.read_file("~/dotfiles/claude.json").contains("off"));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn activation_preserves_default_permission_in_opencode_shorthand() {
    for (permission, verb, tea, mate) in [
        (r#"{"skill": "deny"}"#, "enable", "active", "disabled"),
        (r#"{"skill": "allow"}"#, "disable", "disabled", "active"),
        (r#""deny""#, "enable", "active", "disabled"),
        (r#""ask""#, "disable", "disabled", "active"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_skill(".opencode/skills/tea").write_skill(".opencode/skills/mate");
        sandbox.write_file("opencode.json", format!(r#"{{"permission": {permission}}}"#));
        sandbox.run(&[verb, "tea", "--agent", "opencode"]).assert_success();
        assert_eq!(["tea", "mate"].map(|name| get_status(&sandbox, name, "opencode")), [tea, mate]);
        assert!(sandbox.read_file("opencode.json").contains(r#""*""#));
    }
}

#[test]
fn enable_dry_run_does_not_record_review() {
    let sandbox = create_project_with_settings(&["tea"]);
    sandbox.replace_text(TEA, "Boil", "Injected:");
    sandbox.run_line("enable tea --dry-run").assert_success().assert_stdout_contains("Injected:");
    sandbox.run_line("enable tea").assert_exit_code(2).assert_stdout_contains("Injected:");
}

#[test]
fn enable_fails_when_lockfile_is_invalid() {
    let sandbox = create_project_with_settings(&["tea"]);
    sandbox.write_file(LOCKFILE, "[");
    sandbox.run_line("enable tea --yes").assert_exit_code(2).assert_stderr_contains("skills.lock");
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");
}

#[test]
fn enable_dry_run_predicts_precedence_of_opencode_files() {
    let deny = r#"{"permission": {"skill": {"tea": "deny"}}}"#;
    for (file, arguments, exit_code) in [
        (".opencode/opencode.json", "enable tea --agent opencode", 1),
        ("~/.config/opencode/opencode.json", "enable tea --agent opencode", 0),
        ("opencode.json", "enable tea --agent opencode -g", 1),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("~/.config/opencode/skills/tea").write_file(file, deny);
        sandbox.run_line(&format!("{arguments} --dry-run")).assert_exit_code(exit_code);
        sandbox.run_line(arguments).assert_exit_code(exit_code);
    }
}

#[test]
fn undo_reverts_disable_from_subdirectory_without_git() {
    // With a personal skill, the root's `.claude` has only local settings too.
    for skill in [".claude/skills/tea", "~/.claude/skills/tea"] {
        let sandbox = Sandbox::without_git();
        sandbox.write_skill(skill).write_file(SETTINGS, "{}").write_file("sub/deep/file", "");
        let before = sandbox.read_tree("");
        for directory in ["sub", "sub/deep", "."] {
            sandbox.run_line("-C sub disable tea").assert_success();
            assert!(sandbox.read_file("sub/.claude/settings.local.json").contains("off"));
            sandbox.run_line(&format!("-C {directory} undo")).assert_success();
            assert_eq!(sandbox.read_tree(""), before, "{skill} {directory}");
        }
    }
}

#[test]
fn enable_from_subdirectory_also_enables_at_root_without_git() {
    let sandbox = Sandbox::without_git();
    sandbox.write_skill(".claude/skills/tea").write_file("sub/file", "");
    sandbox.run_line("-C sub disable tea").assert_success();
    sandbox.run_line("-C sub enable tea").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "active");
}

#[test]
fn disable_in_nested_project_leaves_outer_project_without_git() {
    let sandbox = Sandbox::without_git();
    sandbox.write_skill(".claude/skills/tea").write_skill("sub/.claude/skills/mate");
    sandbox.run_line("-C sub disable mate").assert_success();
    assert!(!sandbox.get_path(SETTINGS).exists());
}
