//! `update` and `sync`.

use super::*;

fn create_conflict() -> Sandbox {
    replace_text(create_outdated_project(), TEA, "Steep.", "Steep briefly.")
}

/// `tea` is edited, `mate` is missing, and `soup` is not in the lockfile.
fn create_drift() -> Sandbox {
    let sandbox = replace_text(create_imported_project(), TEA, "Boil", "Heat");
    std::fs::remove_dir_all(sandbox.get_path(".claude/skills/mate")).unwrap();
    sandbox.write_skill(".claude/skills/soup");
    sandbox
}

snapshot_tests!(assert_text_and_json {
    update_up_to_date: create_imported_project() => ["update --check", "update"];
    update_dry_run: create_outdated_project() => ["update --check", "update --dry-run"];
    update_applied: create_outdated_project() => ["update --yes"];
    update_merged: replace_text(create_outdated_project(), TEA, "Pour.", "Serve.") => ["update tea --yes", "cat .claude/skills/tea/SKILL.md", "cat .claude/skills.lock"];
    update_conflict: create_conflict() => ["update tea --yes", "COLUMNS=1000 update tea --resolved --yes"];
    update_conflict_ours: create_conflict() => ["update tea --ours --yes"];
    update_conflict_theirs: create_conflict() => ["update tea --theirs --yes"];
    update_errors: create_outdated_project() => ["update tee", "update tea"];
    sync_clean: create_imported_project() => ["sync --check", "sync"];
    sync_dry_run: create_drift() => ["sync --check", "sync --dry-run"];
    sync_applied: create_drift() => ["sync", "sync --force --yes"];
    sync_without_lockfile: Sandbox::new() => ["sync", "update"];
    sync_invalid_lockfile: write_files(Sandbox::new(), &[(".claude/skills.lock", "version = 99\n")]) => ["sync"];
});
