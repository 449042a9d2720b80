use super::*;

fn create_project_with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../src/tea");
    sandbox
}

#[test]
fn import_copies_all_files_and_disables_skill() {
    let sandbox = create_project_with_source();
    sandbox.run_git("", &["init", "-q"]);
    sandbox.write_file("../src/tea/assets/all.bin", (0..=255).collect::<Vec<u8>>());
    sandbox
        .write_file("../src/tea/lib/__init__.py", "")
        .write_file("../src/tea/.editorconfig", "x");
    sandbox.write_file("../src/tea/pour.sh", "#!/bin/sh\n");
    skills::util::platform::set_executable(&sandbox.get_path("../src/tea/pour.sh"), true).unwrap();
    let shipped = sandbox.read_tree("../src/tea");
    sandbox.write_file("../src/tea/.env", "KEY=1");

    let output = sandbox
        .run_line("import ../src/tea --yes")
        .assert_success()
        .assert_stdout_contains(".env (may hold a secret)");
    assert!(output.stderr.ends_with("`skills enable tea`\n"), "{output:?}");
    assert_eq!(sandbox.read_tree(".claude/skills-disabled/tea"), shipped);
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");
    assert!(
        !sandbox.read_file(LOCKFILE).contains("src"),
        "a path outside the project is not recorded"
    );
    let untracked = sandbox.run_git("", &["status", "--short", "-uall"]);
    assert!(
        untracked.lines().all(|line| line.contains(".claude/skills") || line == "?? skills.toml"),
        "{untracked}"
    );
}

#[test]
fn import_writes_nothing_without_confirmation() {
    let sandbox = create_project_with_source();
    let fields = "allowed-tools: Bash(rm *)\nhooks:\n  Stop:\n    - command: ./bye.sh\n---\n";
    sandbox.replace_text("../src/tea/SKILL.md", "---\n# tea", &format!("{fields}!`whoami`"));
    sandbox.write_file("../src/tea/more.md", "red\x1b[31m\u{202e}\0after");
    let output =
        sandbox.run_line("import ../src/tea").assert_exit_code(2).assert_stderr_contains("--yes");
    let shown = ["Tools granted Bash(rm *)", "Stop: ./bye.sh", "Shell commands whoami"];
    let output = shown.into_iter().fold(output, Output::assert_output_contains);
    output
        .assert_stdout_contains(r"red\u{1b}[31m\u{202e}\u{0}after")
        .assert_stdout_contains("Boil water.")
        .assert_output_lacks("\x1b");
    sandbox
        .run_line("import ../src/tea --dry-run")
        .assert_success()
        .assert_stderr_contains("Would create .claude/skills-disabled/tea");
    assert_eq!(fs::read_dir(sandbox.get_path(".git")).unwrap().count(), 0);
    assert_eq!(sandbox.read_tree(""), FileTree::new());
}

#[test]
fn import_rejects_existing_name_without_replace_or_rename() {
    let sandbox = create_project_with_source();
    sandbox.write_file(TEA, build_skill_text("tea") + "My own line.\n");
    sandbox
        .run_line("import ../src/tea --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("--replace")
        .assert_stderr_contains("--as");
    sandbox.run_line("import ../src/tea --as chai --yes").assert_success();
    assert!(sandbox.read_file(".claude/skills-disabled/chai/SKILL.md").contains("name: chai"));
    sandbox
        .run_line("import ../src/tea --replace --yes")
        .assert_success()
        .assert_stdout_contains("-My own line.");
    assert!(is_saved(&sandbox, "My own line."));
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled", "its source is new");
    sandbox
        .run_line("import ../src/tea --as simplify --enable --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("built in");
}

#[test]
fn import_disables_plugin_and_shared_name_without_a_setting() {
    let sandbox = create_project_with_source();
    sandbox.write_skill("~/.claude/skills/tea").write_skill("../src/kit");
    sandbox.write_file("../src/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.run_line("import ../src --all --yes").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "active", "the personal skill");
    assert_eq!(get_status(&sandbox, "kit", "claude-code"), "disabled");
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), FileTree::new());
    sandbox
        .run_line("import ../src/tea --enable --yes")
        .assert_success()
        .assert_stderr_contains("will be shadowed by ~/");
}

#[test]
fn import_requires_selection_and_fails_on_rejection() {
    let sandbox = create_project_with_source();
    sandbox.write_skill("../src/big").write_file("../src/big/blob", vec![0; (2 << 20) + 1]);
    sandbox.run_line("import ../src --yes").assert_exit_code(2).assert_stderr_contains("--all");
    sandbox
        .run_line("import ../src --list")
        .assert_success()
        .assert_stdout_contains("tea")
        .assert_stdout_contains("the limit");
    sandbox
        .run_line("import ../src --skill tae --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("did you mean `tea`");
    sandbox
        .run_line("import ../src --skill tea,big --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("--allow-oversize");
    assert_eq!(sandbox.read_tree(""), FileTree::new());
    sandbox
        .run_line("import ../src --all --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("not imported: big");
    sandbox
        .run_line("import ../src --all --yes --brief --allow-oversize")
        .assert_success()
        .assert_stderr_contains("Imported big");
}

#[test]
fn import_honors_config_directory_in_user_scope() {
    let sandbox = create_project_with_source();
    let mut import = sandbox.build_command(&["import", "-g", "../src/tea", "--yes"]);
    Output::from_command(import.env("CLAUDE_CONFIG_DIR", "./cfg"))
        .assert_success()
        .assert_stdout_contains("to cfg/skills-disabled/tea");
    assert_eq!(sandbox.read_file("cfg/skills-disabled/tea/SKILL.md"), build_skill_text("tea"));
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), FileTree::new());
}

#[test]
fn import_shows_draft_as_diff_and_records_its_author() {
    let sandbox = Sandbox::new();
    let draft = ".git/skills-state/drafts/tea";
    sandbox.write_skill(".claude/skills/tea");
    sandbox
        .write_file(&format!("{draft}/SKILL.md"), build_skill_text("tea").replace("Boil", "Warm"));
    sandbox
        .run(&["import", draft, "--yes"])
        .assert_success()
        .assert_stdout_contains("-Boil water. +Warm water.");
    assert!(sandbox.read_file(LOCKFILE).contains(r#"kind = "agent-draft""#));
    assert!(!sandbox.get_path(draft).exists());
}

#[cfg(unix)]
#[test]
fn import_and_remove_preserve_symlink_target() {
    let sandbox = create_project_with_source();
    sandbox.write_skill("mine/tea").write_file("mine/tea/own.md", "mine");
    let mine = sandbox.read_tree("mine");
    sandbox.run_line("import mine/tea --link --enable --yes").assert_success();
    let link = sandbox.get_path(".claude/skills/tea");
    assert_eq!(fs::read_link(&link).unwrap(), PathBuf::from("../../mine/tea"));
    sandbox.run_line("remove tea --yes").assert_success().assert_stdout_contains("which is kept");
    sandbox.run_line("undo").assert_success();
    fs::remove_file(&link).unwrap();
    sandbox.run_line("sync").assert_success();
    sandbox.run_line("import ../src/tea --replace --enable --yes").assert_success();
    assert!(!link.is_symlink());
    assert_eq!(sandbox.read_tree("mine"), mine);
}

#[cfg(unix)]
#[test]
fn import_rejects_only_symlink_that_leaves_source() {
    let sandbox = create_project_with_source();
    sandbox.write_file("../src/common/water.md", "wet").write_file("../outside.txt", "private");
    sandbox
        .create_symlink("../src/tea/water.md", "../common/water.md")
        .create_symlink("../src/tea/n.md", "../../outside.txt");
    sandbox
        .run_line("import ../src --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("`n.md` is a symlink");
    fs::remove_file(sandbox.get_path("../src/tea/n.md")).unwrap();
    sandbox.run_line("import ../src --yes").assert_success();
    assert_eq!(sandbox.read_tree(".claude/skills-disabled/tea")["water.md"].0, b"wet");
}

#[test]
fn import_installs_every_skill_when_run_concurrently() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let (sandbox, source) = (&sandbox, format!("../src/tea{number}"));
            scope.spawn(move || {
                sandbox.write_skill(&source).run(&["import", &source, "--yes"]).assert_success()
            });
        }
    });
    sandbox.run_line("sync --check").assert_success().assert_output_contains("8 skills");
    assert_eq!(sandbox.read_file("skills.toml").matches("enabled = false").count(), 8);
}
