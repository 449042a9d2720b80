use super::*;

/// Another checkout, which has only the lockfile.
fn create_clone(sandbox: &Sandbox) -> Sandbox {
    let clone = Sandbox::new();
    clone.write_file(LOCKFILE, sandbox.read_file(LOCKFILE));
    clone
}

#[test]
fn sync_installs_locked_bytes_without_settings() {
    let sandbox = create_imported_project(&["tea", "mate"]);
    sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat");
    commit_upstream(&sandbox);
    let clone = create_clone(&sandbox);
    clone
        .run_line("sync --check")
        .assert_exit_code(1)
        .assert_stdout_contains("missing .claude/skills/tea");
    clone.run_line("sync").assert_success();
    assert_eq!(clone.read_tree(".claude/skills"), sandbox.read_tree(".claude/skills"));
    assert!(!clone.get_path(SETTINGS).exists());

    // A teammate updates, and the clone pulls only the lockfile.
    sandbox.run_line("update --yes").assert_success();
    clone.write_file(LOCKFILE, sandbox.read_file(LOCKFILE));
    clone.run_line("sync").assert_success();
    assert!(clone.read_file(TEA).contains("Heat"));
}

#[test]
fn sync_ignores_line_ending_conversion() {
    let sandbox = create_imported_project(&["tea"]);
    let other = Sandbox::new();
    other.write_file("~/.gitconfig", "[core]\nautocrlf = true\n");
    other.run(&["import", &sandbox.get_file_url("../up"), "--enable", "--yes"]).assert_success();
    assert_eq!(other.read_file(LOCKFILE), sandbox.read_file(LOCKFILE));
    other.write_file(TEA, other.read_file(TEA).replace('\n', "\r\n"));
    let saved_on_windows = format!("\u{feff}{}", other.read_file(LOCKFILE).replace('\n', "\r\n"));
    other.write_file(
        LOCKFILE,
        saved_on_windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    other.run_line("sync --check").assert_success();
}

#[test]
fn sync_overwrites_edits_only_with_force() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.run_line("sync").assert_exit_code(1).assert_stdout_contains("modified SKILL.md");
    let offline = Output::from_command(sandbox.build_command(&["sync", "--check"]).env("PATH", ""));
    offline.assert_exit_code(1).assert_stdout_contains("edited .claude/skills/tea");
    assert!(sandbox.read_file(TEA).contains("Warm"));
    sandbox.run_line("sync --force").assert_success();
    assert!(sandbox.read_file(TEA).contains("Boil") && is_saved(&sandbox, "Warm"));
}

#[test]
fn sync_check_distinguishes_unlocked_from_own_skill() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.write_skill(".claude/skills/hns-mine").write_skill(".claude/skills/stray");
    sandbox
        .run_line("sync --check")
        .assert_exit_code(1)
        .assert_stdout_contains("unlocked .claude/skills/stray");
    sandbox.run_git("", &["init", "-q"]);
    sandbox.run_git("", &["add", ".claude/skills/stray"]);
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn sync_rejects_content_that_differs_from_lockfile() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("vendor/tea").write_skill("../src/mate");
    sandbox.run_line("import vendor/tea --enable --yes").assert_success();
    sandbox.run_line("import ../src/mate --enable --yes").assert_success();
    fs::remove_dir_all(sandbox.get_path(".claude/skills")).unwrap();
    fs::remove_dir_all(sandbox.get_path("../src")).unwrap();
    sandbox.replace_text("vendor/tea/SKILL.md", "Boil", "Heat");
    sandbox
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("no longer has the locked `SKILL.md`")
        .assert_stdout_contains("only be verified");
    assert!(!sandbox.get_path(".claude/skills").exists());
}

#[test]
fn sync_rejects_tampered_lockfile() {
    let sandbox = create_imported_project(&["tea"]);
    for (from, to, cause) in [
        ("skills.tea", r#"skills."../tea""#, "the name `../tea`"),
        (r#""notes.md""#, r#""../notes.md""#, "leads outside"),
        ("version = 2", "version = 3", "format version 3"),
        ("\nkind", "\n<<<<<<< HEAD\nkind", "merge conflict"),
        (r#"source = "file"#, r#"source = "ext::sh -c id file"#, "`ext::` is not a transport"),
    ] {
        let clone = create_clone(&sandbox);
        clone.replace_text(LOCKFILE, from, to);
        clone.run_line("sync").assert_exit_code(2).assert_stderr_contains(cause);
        assert_eq!(clone.read_tree("").len(), 1);
    }
}

#[test]
fn remove_clears_lock_entry_and_setting() {
    let sandbox = create_project_with_settings(&["tea", "mate", "chai"]);
    sandbox
        .run_line("remove tea")
        .assert_exit_code(2)
        .assert_stdout_contains("Brews tea")
        .assert_stdout_contains("2 files")
        .assert_stderr_contains("--yes");
    fs::remove_dir_all(sandbox.get_path(".claude/skills/chai")).unwrap();
    sandbox.run_line("rm tea chai --yes").assert_success();
    for text in [LOCKFILE, SETTINGS].map(|file| sandbox.read_file(file)) {
        assert!(text.contains("mate") && !text.contains("tea") && !text.contains("chai"), "{text}");
    }
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn remove_keeps_to_selected_scope() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("~/.claude/skills/tea")
        .write_skill(".claude/skills/tea")
        .write_skill("templates/mate");
    sandbox.run_line("remove tea --yes").assert_success();
    assert!(!sandbox.get_path(TEA).exists());
    sandbox.run_line("remove tea --yes").assert_exit_code(1).assert_stderr_contains("-g");
    sandbox.run_line("remove mate --yes").assert_exit_code(1).assert_stderr_contains("by its path");
    sandbox.run_line("remove tea -g --yes").assert_success();
}

#[test]
fn sync_covers_nested_lockfiles() {
    let sandbox = create_imported_project(&["tea"]);
    let lockfile = sandbox.read_file(LOCKFILE);
    fs::remove_dir_all(sandbox.get_path(".claude")).unwrap();
    fs::remove_file(sandbox.get_path("skills.toml")).unwrap();
    for directory in ["web/.claude", "api/.agents", "other/.claude", "~/code/.claude"] {
        sandbox.write_file(&format!("{directory}/skills.lock"), &lockfile);
    }
    sandbox.run_git("other", &["init", "-q"]);
    let drift = sandbox.run_line("sync --check").assert_exit_code(1).assert_output_lacks("other/");
    drift
        .assert_stdout_contains("missing web/.claude/skills/tea")
        .assert_stdout_contains("missing api/.agents/skills/tea");
    sandbox.run_line("sync").assert_success();
    sandbox.run_line("update --check").assert_success();
    sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat");
    commit_upstream(&sandbox);
    sandbox.run_line("update --check").assert_exit_code(1);
    let at_home = Output::from_command(
        sandbox.build_command(&["sync", "--check"]).current_dir(sandbox.get_path("~/")),
    );
    at_home.assert_stderr_contains("no skills.lock");
}

#[test]
fn lockfile_omits_repository_path_outside_project() {
    let sandbox = Sandbox::new();
    commit_upstream(sandbox.write_skill("../up/tea"));
    sandbox.run_line("import ../up --ref main --enable --yes").assert_success();
    sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat");
    commit_upstream(&sandbox);
    sandbox.run_line("update --yes").assert_success();
    assert!(
        sandbox.read_file(TEA).contains("Heat") && !sandbox.read_file(LOCKFILE).contains("source")
    );
    create_clone(&sandbox)
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("only be verified");
}

#[test]
fn lockfile_records_relative_path_for_repository_in_project() {
    for is_url in [false, true] {
        let sandbox = Sandbox::new();
        commit_upstream(sandbox.write_skill("../up/tea"));
        fs::rename(sandbox.get_path("../up"), sandbox.get_path("up")).unwrap();
        let url = sandbox.get_file_url("up");
        let source = if is_url { &url } else { "./up" };
        sandbox.run(&["import", source, "--ref", "main", "--enable", "--yes"]).assert_success();
        assert!(sandbox.read_file(LOCKFILE).contains(r#"source = "../up""#));

        let clone = create_clone(&sandbox);
        fs::rename(sandbox.get_path("up"), clone.get_path("up")).unwrap();
        clone.run_line("sync").assert_success();
        fs::remove_dir_all(clone.get_path(".claude/skills")).unwrap();
        fs::rename(clone.get_path("up"), clone.get_path("../up")).unwrap();
        clone.replace_text(LOCKFILE, "../up", "../../up");
        clone.run_line("sync").assert_exit_code(1).assert_stdout_contains("only be verified");
    }
}

#[test]
fn remove_rejects_path_that_is_not_a_skill() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.write_file("README.md", "Ours.\n").write_file("SKILL.md", build_skill_text("repo"));
    sandbox.write_skill(".claude");
    let before = sandbox.write_file("docs/skill.md", "# Writing one\n").read_tree("");
    for (path, reason) in [
        ("README.md", "is a file, and not a skill"),
        ("docs/skill.md", "is a file, and not a skill"),
        (".claude/skills/tea/notes.md", "is a file, and not a skill"),
        (".", "contains this project or its skills"),
        ("SKILL.md", "contains this project or its skills"),
        (".claude", "contains this project or its skills"),
    ] {
        sandbox.run(&["remove", path, "--yes"]).assert_exit_code(1).assert_stderr_contains(reason);
    }
    assert_eq!(sandbox.read_tree(""), before);
}
