//! Local edits in a clone, which has no merge base and only the files that git kept.

use super::*;

const SOURCE: &str = "vendor/tea/SKILL.md";

fn create_vendored_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file(SOURCE, build_skill_text("tea") + "\nWait.\n\nSteep.\n\nPour.\n");
    sandbox
}

fn import_vendored_skill(sandbox: &Sandbox) -> Output {
    sandbox.run_line("import ./vendor/tea --enable --yes").assert_success()
}

fn commit_and_clone(sandbox: &Sandbox) {
    sandbox.commit_all("").run_git("", &["clone", "-q", ".", "../clone"]);
}

#[test]
fn sync_preserves_committed_deletion() {
    let sandbox = create_vendored_project();
    import_vendored_skill(sandbox.write_file("vendor/tea/danger.md", "Danger.\n"));
    fs::remove_file(sandbox.get_path(".claude/skills/tea/danger.md")).unwrap();
    commit_and_clone(&sandbox);
    for line in ["sync", "-C ../clone sync"] {
        sandbox.run_line(line).assert_exit_code(1).assert_stdout_contains("deleted danger.md");
    }
}

#[test]
fn update_finds_merge_base_in_history_or_stops() {
    for is_base_committed in [true, false] {
        let sandbox = create_vendored_project();
        import_vendored_skill(&sandbox);
        if is_base_committed {
            sandbox.commit_all("");
        }
        sandbox.replace_text(TEA, "Boil", "Warm").replace_text(SOURCE, "Boil", "Heat");
        commit_and_clone(sandbox.replace_text(SOURCE, "Pour.", "Serve."));
        let update = sandbox.run_line("-C ../clone update --ours --yes");
        update.assert_exit_code(i32::from(!is_base_committed));
        let text = sandbox.read_file(&format!("../clone/{TEA}"));
        assert!(text.contains("Warm") && text.contains("Serve.") == is_base_committed, "{text}");
    }
}

#[test]
fn import_warns_of_ignored_file_that_sync_restores_in_clone() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../up/tea").write_file("../up/tea/lib/u.py", "pass\n");
    sandbox.write_file(".gitignore", "lib/\n");
    let import = sandbox.run(&["import", &commit_upstream(&sandbox), "--enable", "--yes"]);
    import.assert_success().assert_output_contains("git ignores .claude/skills/tea/lib/u.py");
    commit_and_clone(&sandbox);
    sandbox.run_line("-C ../clone sync").assert_success().assert_stdout_contains("lacked lib/u.py");
}

#[test]
fn converted_mixed_line_endings_are_not_drift() {
    let sandbox = create_vendored_project();
    sandbox.write_file(".gitattributes", "* text=auto\n");
    import_vendored_skill(sandbox.write_file("vendor/tea/mixed.md", "one\r\ntwo\n"));
    commit_and_clone(&sandbox);
    assert_eq!(sandbox.read_file("../clone/.claude/skills/tea/mixed.md"), "one\ntwo\n");
    sandbox.run_line("-C ../clone sync --check").assert_success();
    sandbox.run_line("-C ../clone update --check").assert_success();
}
