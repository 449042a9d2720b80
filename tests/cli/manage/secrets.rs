//! Secret files are excluded from a skill, and are never deleted or printed.

use super::*;

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nsesame\n";
const ADDED: &str = ".claude/skills/tea/my.key";
const FILLED_IN: &str = ".claude/skills/tea/client.key";

fn create_project_with_secret(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(&format!("../up/{name}"))
        .write_file(&format!("../up/{name}/client.key"), "Yours.\n");
    sandbox.run(&["import", &commit_upstream(&sandbox), "--yes", "--enable"]).assert_success();
    sandbox.write_file(&format!(".claude/skills/{name}/client.key"), KEY);
    sandbox
}

#[test]
fn update_conflicts_when_new_file_replaces_secret() {
    let sandbox = create_imported_project(&["tea"]);
    commit_upstream(sandbox.write_file(ADDED, KEY).write_file("../up/tea/my.key", "Theirs.\n"));
    sandbox
        .run_line("update --yes")
        .assert_exit_code(1)
        .assert_stdout_contains("my.key: yours is a secret")
        .assert_output_lacks("sesame");
    assert_eq!(sandbox.read_file(ADDED), KEY);
    sandbox.run_line("update --yes --resolved").assert_success();
    assert_eq!(sandbox.read_file(ADDED), KEY);
    sandbox.run_line("undo").assert_success();
    sandbox.run_line("update --yes --theirs").assert_success().assert_output_lacks("sesame");
    assert!(sandbox.read_file(ADDED) == "Theirs.\n" && is_saved(&sandbox, "sesame"));
}

#[test]
fn import_names_secrets_of_replaced_skill() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.write_file(ADDED, KEY);
    sandbox
        .run_line("import ../up/tea --replace --dry-run")
        .assert_success()
        .assert_stdout_contains("your my.key");
}

#[test]
fn sync_treats_secret_at_locked_path_as_edit() {
    let sandbox = create_project_with_secret("tea");
    sandbox.run_line("sync").assert_exit_code(1).assert_stdout_contains("modified client.key");
    assert_eq!(sandbox.read_file(FILLED_IN), KEY);
    sandbox.run_line("sync --force").assert_success();
    assert!(sandbox.read_file(FILLED_IN) == "Yours.\n" && is_saved(&sandbox, "sesame"));
}

#[test]
fn update_preserves_secret_that_replaced_placeholder() {
    let sandbox = create_project_with_secret("tea");
    fs::remove_file(sandbox.get_path("../up/tea/client.key")).unwrap();
    commit_upstream(&sandbox);
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(sandbox.read_file(FILLED_IN), KEY);
}

#[test]
fn sync_preserves_secret_after_lockfile_changes() {
    let (sandbox, clone) = (create_imported_project(&["tea"]), Sandbox::new());
    let url =
        commit_upstream(sandbox.write_file(ADDED, KEY).write_file("../up/tea/my.key", "Theirs.\n"));
    clone.run(&["import", &url, "--yes", "--enable"]).assert_success();
    sandbox
        .write_file(LOCKFILE, clone.read_file(LOCKFILE))
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("edited");
    assert_eq!(sandbox.read_file(ADDED), KEY);
}

#[test]
fn update_backs_up_secret_of_template_skill() {
    let sandbox = create_project_with_secret("moai-tea");
    sandbox.run_line("update --yes").assert_success().assert_output_lacks("sesame");
    assert!(is_saved(&sandbox, "sesame"));
}

#[cfg(unix)]
#[test]
fn private_directory_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = create_imported_project(&["tea"]);
    let directory = sandbox.get_path(".claude/skills/tea");
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o700)).unwrap();
    commit_upstream(sandbox.write_file("../up/tea/notes.md", "New.\n"));
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}
