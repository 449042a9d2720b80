//! The settings that `doctor --fix` writes, and its transaction.

use super::*;

const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const USER_SETTINGS: &str = "~/.claude/settings.json";

fn read_overrides(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str::<Value>(&sandbox.read_file(path)).unwrap()["skillOverrides"].clone()
}

/// One duplicate, and one unused skill in each scope.
fn create_untidy_project() -> Sandbox {
    let sandbox = Sandbox::new();
    for directory in [TEA, SHARED_TEA, ".claude/skills/mint", "~/.claude/skills/sage"] {
        write_old_skill(&sandbox, directory, 5, "");
    }
    write_session(&sandbox, "", &["tea"]);
    sandbox
}

fn read_user_files(sandbox: &Sandbox) -> [crate::sandbox::FileTree; 2] {
    ["", "~/.claude"].map(|directory| sandbox.read_tree(directory))
}

#[test]
fn fix_is_one_change_that_undo_reverts() {
    let sandbox = create_untidy_project();
    let start = read_user_files(&sandbox);
    sandbox.run_line("doctor --fix").assert_exit_code(2).assert_stderr_contains("--yes");
    let preview = sandbox.run_line("doctor --fix --dry-run");
    preview.assert_stdout_contains("Claude Code: saves about").assert_stderr_contains("two weeks");
    assert_eq!(read_user_files(&sandbox), start);
    assert_eq!(apply_fixes(&sandbox), ["symlink tea", "disable mint", "disable sage"]);
    assert_eq!(read_overrides(&sandbox, LOCAL_SETTINGS), json!({"mint": "off"}));
    assert_eq!(read_overrides(&sandbox, USER_SETTINGS), json!({"sage": "off"}));
    assert_eq!(list_findings(&sandbox), [""; 0]);
    sandbox.run_line("undo").assert_success();
    assert_eq!(read_user_files(&sandbox), start);
}

#[cfg(target_os = "linux")]
#[test]
fn fix_omits_item_deselected_on_terminal() {
    let sandbox = create_untidy_project();
    crate::manage::terminal::select_on_terminal(&sandbox, "doctor --fix", "mint \ny\n")
        .assert_success();
    assert_eq!(list_findings(&sandbox), ["unused mint"]);
}

#[test]
fn fix_skips_settings_file_that_is_tracked_or_invalid() {
    let sandbox = create_untidy_project();
    sandbox.write_file(LOCAL_SETTINGS, "{}").commit_all("").write_file(USER_SETTINGS, "{");
    let output = sandbox.run_line("doctor --fix --yes").assert_success();
    output.assert_stderr_contains("Claude Code keeps mint, sage");
    assert_eq!([LOCAL_SETTINGS, USER_SETTINGS].map(|path| sandbox.read_file(path)), ["{}", "{"]);
}

#[test]
fn fix_keeps_unused_skill_whose_name_subproject_uses() {
    let sandbox = create_untidy_project();
    write_skill(&sandbox, "web/.claude/skills/mint", 9, "");
    assert_eq!(apply_fixes(&sandbox), ["symlink tea", "disable sage"]);
}

#[test]
fn fix_fits_budget_least_used_first() {
    let sandbox = Sandbox::new();
    for (name, word_count) in [("often", 90), ("once", 80), ("never", 20)] {
        write_skill(&sandbox, &format!("~/.claude/skills/{name}"), word_count, "");
    }
    write_session(&sandbox, "", &["often", "often", "once"]);
    set_free_budget(&sandbox, 900);
    assert_eq!(apply_fixes(&sandbox), ["name-only never", "name-only once"]);
    assert_eq!(read_overrides(&sandbox, USER_SETTINGS)["once"], "name-only");
    assert_within_budget(&sandbox);
}

#[test]
fn fix_uses_local_settings_for_excess_of_project() {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, TEA, 90, "");
    write_skill(&sandbox, "~/.claude/skills/mint", 90, "");
    set_free_budget(&sandbox, 900);
    assert_eq!(apply_fixes(&sandbox), ["name-only mint"]);
    assert_eq!(read_overrides(&sandbox, USER_SETTINGS), Value::Null);
    assert_within_budget(&sandbox);
}

#[test]
fn fix_hides_skill_only_if_names_exceed_budget() {
    let sandbox = Sandbox::new();
    for letter in ["a", "b", "c"] {
        write_skill(&sandbox, &format!(".claude/skills/{}", letter.repeat(40)), 2, "");
    }
    write_skill(&sandbox, TEA, 2, "");
    write_session(&sandbox, "", &["tea"]);
    set_free_budget(&sandbox, 120);
    let items = apply_fixes(&sandbox);
    let changes: Vec<_> = items.iter().map(|item| item.split(' ').next().unwrap()).collect();
    assert_eq!(changes, ["manual", "name-only", "name-only"]);
    assert_within_budget(&sandbox);
}

#[test]
fn fix_changes_no_setting_if_none_fits_budget() {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, TEA, 9, "");
    sandbox.write_file(USER_SETTINGS, r#"{"skillListingBudgetFraction": 0.00001}"#);
    sandbox.run_line("doctor --fix --yes").assert_stderr_contains("no personal setting fits");
    assert!(!sandbox.get_path(LOCAL_SETTINGS).exists());
}

// Only a debug build can be made to stop at a chosen write.
#[cfg(debug_assertions)]
#[test]
fn fix_recovers_from_fault_at_every_write() {
    let start = read_user_files(&create_untidy_project());
    let end = create_untidy_project();
    apply_fixes(&end);
    // A transcript contains its sandbox's path.
    let get_state = |files: [crate::sandbox::FileTree; 2]| {
        files.map(|mut tree| {
            tree.retain(|path, _| !path.starts_with("projects/"));
            tree
        })
    };
    let (start, end) = (get_state(start), get_state(read_user_files(&end)));
    for variable in ["SKILLS_TEST_DIE_AT_WRITE", "SKILLS_TEST_FAIL_AT_WRITE"] {
        let writes = (1..).take_while(|write: &u32| {
            let sandbox = create_untidy_project();
            let mut command = sandbox.build_command(&["doctor", "--fix", "--yes"]);
            let code = Output::from_command(command.env(variable, write.to_string())).code;
            assert!(sandbox.get_path(TEA).join("SKILL.md").is_file(), "{variable}={write}");
            // Any command that writes recovers the pending transaction, even if it then fails.
            sandbox.run_line("disable nothing").assert_exit_code(1);
            if get_state(read_user_files(&sandbox)) == end {
                sandbox.run_line("undo").assert_success();
            }
            assert_eq!(get_state(read_user_files(&sandbox)), start, "{variable}={write}");
            code != Some(0)
        });
        assert!(writes.count() > 5, "{variable} stopped too few writes");
    }
}
