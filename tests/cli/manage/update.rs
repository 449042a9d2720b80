use super::*;

const UPSTREAM: &str = "../up/tea/SKILL.md";

fn commit_upstream_edit(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.replace_text(UPSTREAM, from, to);
    commit_upstream(sandbox);
}

fn create_conflict() -> Sandbox {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.replace_text(UPSTREAM, "Pour.", "Serve.");
    commit_upstream_edit(&sandbox, "Boil", "Heat");
    sandbox
}

#[test]
fn update_merges_edits_and_reports_new_capabilities() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox
        .write_file(".claude/skills/tea/mine.md", "mine")
        .write_file(".claude/skills/tea/.env", "K=1");
    fs::remove_file(sandbox.get_path("../up/tea/notes.md")).unwrap();
    sandbox.write_file("../up/tea/pour.sh", "#!/bin/sh\n");
    skills::util::platform::set_executable(&sandbox.get_path("../up/tea/pour.sh"), true).unwrap();
    sandbox.replace_text(UPSTREAM, "name: tea\n", "name: tea\nallowed-tools: Write\n");
    commit_upstream_edit(&sandbox, "Pour.", "Serve.");

    let before = sandbox.read_tree("");
    sandbox.run_line("update --check").assert_exit_code(1).assert_stdout_contains("tea: outdated");
    sandbox
        .run_line("update")
        .assert_exit_code(2)
        .assert_stdout_contains("Deleted notes.md")
        .assert_stdout_contains("New tools Write")
        .assert_stdout_contains("-Pour. +Serve.");
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("update --yes").assert_success();
    let mut expected = sandbox.read_tree("../up/tea");
    let merged = sandbox.read_file(UPSTREAM).replace("Boil", "Warm");
    for (path, text) in [("SKILL.md", &*merged), ("mine.md", "mine"), (".env", "K=1")] {
        expected.insert(path.into(), (text.into(), false));
    }
    assert_eq!(sandbox.read_tree(".claude/skills/tea"), expected);
    sandbox.run_line("update --check").assert_success();
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
fn update_applies_policy_by_skill_name() {
    let sandbox = create_imported_project(&["moai-tea", "hns-tea"]);
    sandbox.replace_text(".claude/skills/moai-tea/SKILL.md", "Boil", "My way:");
    sandbox.write_file("../up/hns-tea/notes.md", "New.\n");
    commit_upstream(&sandbox);
    sandbox
        .run_line("update --yes")
        .assert_success()
        .assert_stdout_contains("saved in .git/skills-state/saved/moai-tea");
    assert_eq!(sandbox.read_tree(".claude/skills/moai-tea"), sandbox.read_tree("../up/moai-tea"));
    assert!(is_saved(&sandbox, "My way:"));
    assert_eq!(sandbox.read_file(".claude/skills/hns-tea/notes.md"), "Notes.\n");
    sandbox.run_line("update hns-tea --yes").assert_success();
    assert_eq!(sandbox.read_file(".claude/skills/hns-tea/notes.md"), "New.\n");
}

#[test]
fn update_changes_nothing_until_conflict_side_is_chosen() {
    let sandbox = create_conflict();
    let before = sandbox.read_tree("");
    sandbox
        .run_line("update --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("Warm water.")
        .assert_stdout_contains("Heat water.")
        .assert_stderr_contains("--theirs");
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("update --ours --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), sandbox.read_file(UPSTREAM).replace("Heat", "Warm"));
    sandbox.run_line("undo").assert_success();
    sandbox.run_line("update --theirs --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), sandbox.read_file(UPSTREAM));
    assert!(is_saved(&sandbox, "Warm water."));
}

#[test]
fn update_accepts_manual_resolution_only_without_markers() {
    let sandbox = create_conflict();
    sandbox.run_line("update --yes").assert_exit_code(1);
    sandbox
        .run_line("update --resolved --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("still contains conflict markers");
    let conflicts = ".git/skills-state/conflicts";
    let copy = sandbox.read_tree(conflicts).into_keys().next().unwrap();
    let resolved = sandbox.read_file(UPSTREAM).replace("Heat", "Gently heat");
    sandbox.write_file(&format!("{conflicts}/{copy}"), &resolved);
    sandbox.run_line("update --resolved --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), resolved);
}

#[test]
fn update_uses_locked_commit_when_merge_base_is_missing() {
    let sandbox = create_imported_project(&["tea"]);
    fs::remove_dir_all(sandbox.get_path(".git/skills-state")).unwrap();
    let apply_local_edit = |text: String| text.replace("Boil", "Warm").replace('\n', "\r\n");
    sandbox.write_file(TEA, apply_local_edit(sandbox.read_file(TEA)));
    commit_upstream_edit(&sandbox, "Pour.", "Serve.");
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), apply_local_edit(sandbox.read_file(UPSTREAM)));
}

#[test]
fn update_reports_conflict_when_no_base_is_available() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("vendor/tea")
        .run(&["import", "vendor/tea", "--yes", "--enable"])
        .assert_success();
    assert!(sandbox.read_file(LOCKFILE).contains(r#"source = "../vendor/tea""#));
    fs::remove_dir_all(sandbox.get_path(".git/skills-state")).unwrap();
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.replace_text("vendor/tea/SKILL.md", "Brews", "Makes");
    sandbox.run_line("update --yes").assert_exit_code(1).assert_stdout_contains("is unavailable");
}

#[test]
fn update_rejects_only_invalid_version() {
    let sandbox = create_imported_project(&["tea", "mate", "chai"]);
    sandbox.write_file(UPSTREAM, "No frontmatter.\n").write_file("../up/chai/notes.md", "New.\n");
    sandbox.write_file("../up/mate/blob", vec![0; 3 << 20]);
    commit_upstream(&sandbox);
    let old = ["tea", "mate"].map(|name| sandbox.read_tree(&format!(".claude/skills/{name}")));
    sandbox
        .run_line("update --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("tea: rejected")
        .assert_stderr_contains("Updated chai");
    assert_eq!(
        ["tea", "mate"].map(|name| sandbox.read_tree(&format!(".claude/skills/{name}"))),
        old
    );
}

#[test]
fn update_check_reports_new_gone_and_unreachable_skills() {
    let sandbox = create_imported_project(&["tea", "mate"]);
    fs::remove_dir_all(sandbox.get_path("../up/mate")).unwrap();
    commit_upstream(sandbox.write_skill("../up/chai"));
    sandbox
        .run_line("update --check")
        .assert_exit_code(1)
        .assert_stdout_contains("mate: gone")
        .assert_stdout_contains("Not imported chai");
    fs::rename(sandbox.get_path("../up"), sandbox.get_path("../moved")).unwrap();
    sandbox
        .run_line("update --yes")
        .assert_exit_code(2)
        .assert_stderr_contains("failed to check")
        .assert_output_lacks("Up to date");
}

#[test]
fn update_preserves_renamed_skill_and_external_source() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("../up/tea")
        .run(&["import", "../up/tea", "--as", "chai", "--yes", "--enable"])
        .assert_success();
    sandbox.replace_text(UPSTREAM, "Boil", "Heat");
    sandbox.run_line("update chai --yes").assert_success();
    let expected = sandbox.read_file(UPSTREAM).replace("name: tea", "name: chai");
    assert_eq!(sandbox.read_file(".claude/skills/chai/SKILL.md"), expected);
}

#[test]
fn update_keeps_skill_disabled_when_upstream_renames_it() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.run_line("disable tea --agent copilot").assert_success();
    commit_upstream_edit(&sandbox, "name: tea", "name: chai");
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(get_status(&sandbox, "chai", "copilot"), "disabled");
}

#[test]
fn update_warns_about_stale_conflict_copy() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.replace_text(TEA, "Steep", "Soak");
    sandbox.replace_text("../up/tea/SKILL.md", "Steep", "Brew");
    commit_upstream(&sandbox);
    sandbox
        .run_line("update --theirs")
        .assert_exit_code(2)
        .assert_stdout_contains("to be saved in");
    sandbox.run_line("update --yes").assert_exit_code(1);
    sandbox.replace_text(TEA, "Pour", "Serve");
    sandbox
        .run_line("update --resolved --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("was not used, because");
}

#[test]
fn update_follows_moved_skill_but_not_another_of_its_name() {
    let sandbox = Sandbox::new();
    let url = commit_upstream(sandbox.write_skill("../up/skills/tea"));
    sandbox.run(&["import", &url, "--all", "--yes", "--enable"]).assert_success();
    let move_upstream = |from, to| {
        sandbox.run_git("../up", &["mv", from, to]);
        commit_upstream(&sandbox);
    };
    sandbox.replace_text("../up/skills/tea/SKILL.md", "Boil", "Heat");
    move_upstream("skills", "tools");
    sandbox
        .run_line("update --yes")
        .assert_success()
        .assert_stdout_contains("from skills/tea to tools/tea");
    sandbox.write_skill("../up/ja/tea");
    move_upstream("tools", "works");
    sandbox
        .run_line("update --yes")
        .assert_success()
        .assert_stdout_contains("from tools/tea to works/tea");
    fs::remove_dir_all(sandbox.get_path("../up/works")).unwrap();
    move_upstream("ja", "jp");
    sandbox.run_line("update --check").assert_exit_code(1).assert_stdout_contains("tea: gone");
}

#[test]
fn update_ignores_translation_in_local_source() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("up/skills/tea")
        .write_file("up/docs/ja/tea/SKILL.md", build_skill_text("tea") + "お茶");
    sandbox.run_line("import ./up --all --yes --enable").assert_success();
    fs::remove_dir_all(sandbox.get_path("up/skills")).unwrap();
    sandbox.run_line("update --check").assert_exit_code(1).assert_stdout_contains("tea: gone");
}

#[test]
fn update_preserves_user_files_when_directory_becomes_file() {
    for (local_path, is_artifact) in
        [("__pycache__/a.pyc", true), (".env", false), ("mine.md", false)]
    {
        let sandbox = create_imported_project(&["tea", "mate"]);
        let local_path = format!(".claude/skills/tea/run/{local_path}");
        sandbox.write_file(&local_path, "x").write_file("../up/tea/run", "Run.\n");
        commit_upstream(sandbox.write_file("../up/mate/notes.md", "New.\n"));
        let output = sandbox.run_line("update --yes").assert_exit_code(i32::from(!is_artifact));
        output.assert_output_contains(if is_artifact { "Updated" } else { "collides with `run`" });
        assert_eq!(sandbox.get_path(&local_path).exists(), !is_artifact);
        assert_eq!(sandbox.read_file(".claude/skills/mate/notes.md"), "New.\n");
    }
}
