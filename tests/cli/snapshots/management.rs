//! `remove`, `enable`, `disable` and `undo`.

use super::*;

fn create_history() -> Sandbox {
    run_setup(create_disabled_project(), &["enable tea --yes", "remove mate --yes"])
}

snapshot_tests!(assert_text_and_json {
    remove_dry_run: create_imported_project() => ["remove tea --dry-run"];
    remove_applied: create_imported_project() => ["remove tea mate --yes"];
    remove_errors: create_mixed_project() => ["remove tee --yes", "remove tea -g --yes", "remove tea"];
    enable_dry_run: create_disabled_project() => ["enable tea --dry-run"];
    enable_applied: create_disabled_project() => ["enable tea", "enable tea", "enable 'm*' --mode name-only"];
    enable_unreviewed: replace_text(create_disabled_project(), ".claude/skills-disabled/tea/SKILL.md", "Boil", "Heat") => ["enable tea", "enable tea --yes"];
    enable_unknown_skill: create_project() => ["enable bred"];
    disable_dry_run: create_project() => ["disable tea --dry-run"];
    disable_applied: create_mixed_project() => ["disable tea", "disable cake --mode manual", "disable bread -g", "disable cocoa --agent codex", "cat .claude/settings.local.json"];
    disable_shared: create_imported_project() => ["disable tea --shared", "disable '*' --shared", "cat skills.toml"];
    disable_errors: write_files(create_project(), &[(SETTINGS, "{")]) => ["disable bred", "disable tea"];
    undo_dry_run: create_history() => ["undo --list", "undo --dry-run"];
    undo_applied: create_history() => ["undo", "undo", "undo", "undo", "undo --list"];
    undo_later_edit: replace_text(create_imported_project(), TEA, "Boil", "Heat") => ["undo", "undo --force"];
});
