//! Which identical copies `doctor --fix` replaces.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;

fn create_copies(directories: [&str; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    for directory in directories {
        sandbox
            .write_file(&format!("{directory}/SKILL.md"), crate::sandbox::build_skill_text("tea"));
    }
    sandbox
}

#[track_caller]
fn assert_kept(sandbox: &Sandbox, expected_reason: &str) {
    let message = find_message(sandbox, "duplicate", "tea");
    assert!(message.contains(expected_reason), "{message}");
    assert_eq!(apply_fixes(sandbox), [""; 0]);
}

#[test]
fn fix_links_copies_within_each_scope() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    sandbox.write_skill("~/.claude/skills/tea").write_skill("~/.agents/skills/tea");
    assert_eq!(apply_fixes(&sandbox), ["symlink tea"; 2]);
    for path in [TEA, "~/.claude/skills/tea"] {
        let target = sandbox.get_path(path).read_link().unwrap();
        assert_eq!(target.to_str(), Some("../../.agents/skills/tea"));
    }
    assert_kept(&sandbox, "a project and your home");
}

#[test]
fn fix_keeps_copy_with_other_directory_name() {
    assert_kept(&create_copies([TEA, ".claude/skills/tea-copy"]), "different names");
}

#[test]
fn fix_keeps_copy_that_differs_in_any_byte_or_mode() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    let file = sandbox.get_path(TEA).join("SKILL.md");
    let permissions = file.metadata().unwrap().permissions();
    fs::set_permissions(&file, Permissions::from_mode(0o400)).unwrap();
    assert_kept(&sandbox, "permissions");
    fs::set_permissions(&file, permissions).unwrap();
    sandbox.write_file(".claude/skills/tea/.DS_Store", "a");
    sandbox.write_file(".agents/skills/tea/.DS_Store", "b");
    assert_kept(&sandbox, "generated files");
    sandbox.write_file(".claude/skills/tea/.env", "TOKEN=hunter2");
    assert_eq!(list_findings(&sandbox), ["diverged tea"]);
    assert_eq!(apply_fixes(&sandbox), [""; 0]);
    sandbox.run_line("doctor --diff").assert_output_lacks("hunter2").assert_stdout_contains(".env");
}

#[test]
fn fix_keeps_copies_whose_symlinks_resolve_differently() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    for directory in [TEA, SHARED_TEA] {
        sandbox.create_symlink(&format!("{directory}/data"), "../../data");
    }
    assert_kept(&sandbox, "symlink targets");
}

#[test]
fn fix_keeps_copy_that_has_referenced_sibling() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    for directory in [TEA, SHARED_TEA] {
        sandbox.replace_text(&format!("{directory}/SKILL.md"), "Boil", "Read `../data.txt`.");
    }
    sandbox.write_file(".claude/skills/data.txt", "");
    assert_eq!(apply_fixes(&sandbox), ["symlink tea"]);
    assert!(sandbox.get_path(SHARED_TEA).is_symlink());
}

#[test]
fn fix_keeps_directory_of_agent_that_may_not_follow_symlink() {
    assert_kept(
        &create_copies([".windsurf/skills/tea", ".roo/skills/tea"]),
        "a symlink may change",
    );
    let sandbox = create_copies([".windsurf/skills/tea", TEA]);
    assert_eq!(apply_fixes(&sandbox), ["symlink tea"]);
    assert!(sandbox.get_path(TEA).is_symlink());
}

#[test]
fn fix_keeps_directory_of_agent_that_ignores_symlink() {
    let sandbox = create_copies(["src/tea", SHARED_TEA]);
    sandbox
        .write_file("~/.openclaw/x", "")
        .run_line("import src/tea --enable --yes")
        .assert_success();
    assert_eq!(apply_fixes(&sandbox), [""; 0]);
}

#[test]
fn fix_keeps_copy_that_setting_matches_by_path() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    sandbox.run_line("disable tea --agent codex").assert_success();
    assert_kept(&sandbox, "what Codex loads");
}

#[test]
fn fix_keeps_tracked_copy_as_target() {
    let sandbox = create_copies([TEA, SHARED_TEA]);
    sandbox.write_file(".gitignore", ".agents\n").commit_all("");
    assert_eq!(apply_fixes(&sandbox), ["symlink tea"]);
    assert!(sandbox.get_path(SHARED_TEA).is_symlink());
}

#[test]
fn fix_preserves_sync_check() {
    let sandbox = create_copies(["src/tea", SHARED_TEA]);
    sandbox.run_line("import src/tea --enable --yes").assert_success();
    assert_eq!(apply_fixes(&sandbox), ["symlink tea"]);
    assert!(sandbox.get_path(SHARED_TEA).is_symlink());
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn fix_keeps_source_of_imported_copy() {
    let sandbox = create_copies([SHARED_TEA; 2]);
    sandbox.run_line("import ./.agents/skills/tea --enable --yes").assert_success();
    assert_kept(&sandbox, "a lockfile");
}

#[test]
fn fix_keeps_checkout_that_symlink_reaches() {
    let sandbox = create_copies(["~/src/tea", "~/.agents/skills/tea"]);
    sandbox.create_symlink("~/.claude/skills/tea", "../../src/tea");
    assert_kept(&sandbox, "outside its skills directory");
}
