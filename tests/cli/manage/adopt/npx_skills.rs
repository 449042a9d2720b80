use super::*;

#[test]
fn update_merges_edit_made_before_adoption() {
    let sandbox = create_npx_project();
    let installed_commit = resolve_revision(&sandbox, "HEAD");
    commit_replacement(&sandbox, "Boil", "Heat");
    commit_replacement(&sandbox, "Steep", "Infuse");
    sandbox.replace_text(SHARED_TEA, "Pour", "Serve");
    let (lockfile, files) = (sandbox.read_file(NPX_LOCKFILE), sandbox.read_tree(".agents/skills"));

    let row = adopt_skill(&sandbox);
    assert_eq!((&row["commit"], &row["base"]), (&json!(installed_commit), &json!("hash")));
    assert_eq!(row["edits"], json!([{"path": "SKILL.md", "kind": "modified"}]));
    assert_eq!(sandbox.read_tree(".agents/skills"), files);

    sandbox.run_line("update --yes").assert_success();
    let expected =
        TEA_TEXT.replace("Boil", "Heat").replace("Steep", "Infuse").replace("Pour", "Serve");
    assert_eq!(sandbox.read_file(".claude/skills/tea/SKILL.md"), expected);
    assert!(sandbox.get_path(".claude/skills/tea").is_symlink());
    assert_eq!(sandbox.read_file(NPX_LOCKFILE), lockfile);
}

#[test]
fn sync_reproduces_adopted_skill_without_omitted_file() {
    let sandbox = create_npx_project();
    adopt_skill(&sandbox);
    sandbox.write_file("../up/README.md", "Unrelated.").commit_all("../up");
    assert_current_and_in_sync(&sandbox);
    let files = sandbox.read_tree(".agents/skills");
    for directory in [".agents/skills", ".claude/skills", ".git/skills-state"] {
        std::fs::remove_dir_all(sandbox.get_path(directory)).unwrap();
    }
    sandbox.run_line("sync").assert_success();
    assert_eq!(sandbox.read_tree(".agents/skills"), files);
    assert!(sandbox.get_path(".claude/skills/tea").is_symlink());
}

#[test]
fn adopt_changes_nothing_after_dry_run_or_undo() {
    let sandbox = create_npx_project();
    let files = sandbox.read_tree("");
    sandbox.run_line("adopt --dry-run").assert_success().assert_output_contains("Would create");
    sandbox.run_line("adopt").assert_exit_code(2).assert_stderr_contains("--yes");
    assert_eq!(sandbox.read_tree(""), files);
    sandbox.run_line("adopt t* --yes").assert_success();
    sandbox.run_line("adopt --yes").assert_success().assert_stderr_contains("nothing to adopt");
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), files);
}

#[test]
fn adopt_uses_recorded_commit_of_version_2() {
    let sandbox = create_npx_project();
    let mut entry = build_npx_entry();
    entry["commit"] = resolve_revision(&sandbox, "HEAD").into();
    write_npx_lockfile(&sandbox, 2, json!({"tea": entry}));
    commit_replacement(&sandbox, "Boil", "Heat");
    let row = adopt_skill(&sandbox);
    assert_eq!((&row["commit"], &row["base"]), (&entry["commit"], &json!("commit")));
}

#[test]
fn adopt_selects_closest_version_without_commit_hash_or_path() {
    let sandbox = create_npx_project();
    let entry = json!({"source": "acme/skills", "sourceType": "github", "commit": "1".repeat(40)});
    write_npx_lockfile(&sandbox, 2, json!({"Tea": entry}));
    commit_replacement(&sandbox, "Boil", "Heat");
    let installed_commit = resolve_revision(&sandbox, "HEAD");
    commit_replacement(&sandbox, "Steep", "Infuse");
    sandbox.replace_text(SHARED_TEA, "Boil", "Heat").replace_text(SHARED_TEA, "Pour", "Serve");
    sandbox.run_line("adopt --dry-run").assert_output_contains("the closest");
    let row = adopt_skill(&sandbox);
    assert_eq!((&row["commit"], &row["base"]), (&json!(installed_commit), &json!("closest")));
}

#[test]
fn adopt_finds_version_of_symlink_target_that_hash_omits() {
    let sandbox = create_npx_project();
    sandbox
        .write_file("../up/shared.md", "One.")
        .write_file(".agents/skills/tea/shared.md", "One.");
    sandbox.create_symlink("../up/skills/tea/shared.md", "../../shared.md").commit_all("../up");
    sandbox.write_file("../up/shared.md", "Two.").commit_all("../up");
    assert_eq!(adopt_skill(&sandbox)["edits"], json!([]));
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(sandbox.read_file(".agents/skills/tea/shared.md"), "Two.");
}

#[test]
fn adopt_finds_personal_skill_by_tree_id() {
    let sandbox = create_upstream();
    let entry = json!({
        "source": "acme/skills",
        "sourceType": "github",
        "skillPath": "skills/tea/SKILL.md",
        "skillFolderHash": resolve_revision(&sandbox, "HEAD:skills/tea"),
    });
    let lockfile = json!({"version": 3, "skills": {"tea": entry, "deleted": entry}});
    sandbox.write_file("~/.agents/.skill-lock.json", lockfile.to_string());
    sandbox.write_file("~/.agents/skills/tea/SKILL.md", TEA_TEXT);
    commit_replacement(&sandbox, "Boil", "Heat");
    let rows = sandbox.get_json(&["adopt", "-g", "--yes"])["skills"].take();
    assert_eq!((&rows[0]["base"], &rows[1]["status"]), (&json!("hash"), &json!("not-installed")));
    sandbox.run_line("update -g --yes").assert_success();
    assert!(sandbox.read_file("~/.agents/skills/tea/SKILL.md").contains("Heat"));
}

#[test]
fn adopt_leaves_unrelated_skill_of_same_name() {
    let sandbox = create_npx_project();
    sandbox.write_file(".windsurf/skills/tea/SKILL.md", "---\nname: tea\n---\nMine.\n");
    assert_eq!(adopt_skill(&sandbox)["unmanaged"], json!([".windsurf/skills/tea"]));
    assert_eq!(sandbox.read_file(SHARED_TEA), TEA_TEXT);
    assert!(sandbox.read_file(".windsurf/skills/tea/SKILL.md").contains("Mine"));
}

#[test]
fn adopt_moves_skill_to_install_directory_unless_file_would_be_lost() {
    let sandbox = create_upstream();
    write_npx_lockfile(&sandbox, 1, json!({"tea": build_npx_entry()}));
    sandbox.write_file(".windsurf/skills/tea/SKILL.md", TEA_TEXT);
    sandbox.write_file(".windsurf/skills/tea/.env", "KEY=1");
    sandbox
        .run_line("adopt --yes")
        .assert_exit_code(1)
        .assert_output_contains("must first be moved");
    std::fs::remove_file(sandbox.get_path(".windsurf/skills/tea/.env")).unwrap();
    assert_eq!(adopt_skill(&sandbox)["path"], ".agents/skills/tea");
    assert_eq!(sandbox.read_file(".windsurf/skills/tea/SKILL.md"), TEA_TEXT);
    assert_current_and_in_sync(&sandbox);
}

#[test]
fn commands_suggest_adopt_for_skills_of_other_installer() {
    let sandbox = create_npx_project();
    for (line, exit_code) in [
        ("list", 0),
        ("sync", 0),
        ("sync --check", 1),
        ("update", 1),
        ("update --check", 1),
        ("update tea", 1),
    ] {
        sandbox.run_line(line).assert_exit_code(exit_code).assert_stderr_contains("`skills adopt`");
    }
    sandbox.write_skill("../mate").run_line("import ../mate --yes --enable").assert_success();
    sandbox.run_line("update --check").assert_exit_code(1).assert_stderr_contains("`skills adopt`");
    sandbox.run_line("update --check mate").assert_success();
}

#[test]
fn remove_deletes_symlinks_of_other_installer() {
    let sandbox = create_npx_project();
    sandbox.create_symlink(".windsurf/skills/tea", "../../.claude/skills/tea");
    sandbox.run_line("remove tea --agent codex --yes").assert_success();
    assert!(!sandbox.get_path(".claude/skills/tea").is_symlink());
    assert!(!sandbox.get_path(".windsurf/skills/tea").is_symlink());
    sandbox.run_line("list").assert_output_lacks("adopt");
}
