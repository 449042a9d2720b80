//! `import`.

use super::*;

snapshot_tests!(assert_text_and_json {
    import_list: create_project_with_source() => ["import ./vendor --list"];
    import_dry_run: create_project_with_source() => ["import ./vendor/tea --dry-run"];
    import_directory: create_project_with_source() => ["import ./vendor/tea --yes", "cat .claude/skills.lock", "cat skills.toml"];
    import_git: create_project_with_source() => ["import ./vendor --ref main --all --brief --enable --yes", "cat .claude/skills.lock"];
    import_pack: create_project_with_source() => ["import ./vendor --pack herbal --brief --yes"];
    import_archive: run_setup(create_project(), &["export tea"]) => ["import tea.zip --as chai --brief --yes"];
    import_symlink: create_project_with_source() => ["import ./vendor/mate --link --yes"];
    import_personal: create_project_with_source() => ["import ./vendor/mate -g --brief --yes"];
    import_several_agents: create_project_with_source() => ["import ./vendor/mate --agent claude-code,codex --brief --yes", "cat .claude/skills.lock", "cat skills.toml"];
    import_existing_skill: replace_text(create_imported_project(), TEA, "Boil", "Heat") => ["import ./vendor/tea --yes", "import ./vendor/tea --replace --brief --yes"];
    import_findings: create_project_with_findings() => ["import .claude/skills/tea --as chai --brief --dry-run"];
    import_errors: create_project_with_source() => ["import ./missing", "import ./vendor", "import ./vendor --skill tee", "import ./vendor --ref missing --all", "import ./vendor/mate --brief"];
});
