//! `new` and `export`.

use super::*;

snapshot_tests!(assert_text_and_json {
    new_dry_run: Sandbox::new() => ["new hns-review --full --dry-run"];
    new_skill: Sandbox::new() => ["new 'Green Tea' -d 'Brews tea. Use when asked for tea.'", "show green-tea", "new hns-review --full", "new soup -g"];
    new_copy: create_project() => ["new hns-tea --from tea"];
    new_errors: create_project() => ["new tea", "new tea -g", "new", "new soup --from bred"];
    export_dry_run: create_project() => ["export tea --dry-run"];
    export_archives: create_project() => ["export tea", "export --all -o dist/", "export tea bread -o both.zip", "export tea --target claude-ai --force"];
    export_excluded_file: write_files(create_project(), &[(".claude/skills/tea/.env", "KEY=1\n")]) => ["export tea"];
    export_errors: run_setup(create_project(), &["export tea"]) => ["export tea", "export bred", "export"];
});
