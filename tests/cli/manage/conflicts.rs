//! Conflicts that cannot be shown with markers.

use super::*;

const IMAGE: &str = ".claude/skills/tea/logo.bin";

/// Both sides changed `logo.bin`; with `None`, the user deleted it. Returns the conflict copy too.
fn create_conflict(local_bytes: Option<&[u8]>) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../up/tea").write_file("../up/tea/logo.bin", b"\xff base");
    sandbox
        .run(&["import", &commit_upstream(&sandbox), "--all", "--yes", "--enable"])
        .assert_success();
    match local_bytes {
        Some(bytes) => fs::write(sandbox.get_path(IMAGE), bytes).unwrap(),
        None => fs::remove_file(sandbox.get_path(IMAGE)).unwrap(),
    }
    commit_upstream(sandbox.write_file("../up/tea/logo.bin", b"\xff source"));
    sandbox.run_line("update --yes").assert_exit_code(1);
    let directory = ".git/skills-state/conflicts";
    let copy = sandbox.read_tree(directory).into_keys().next().unwrap();
    (sandbox, format!("{directory}/{copy}"))
}

#[test]
fn untouched_copy_is_a_conflict_until_it_is_accepted() {
    for local_bytes in [Some(&b"\xff mine"[..]), None] {
        let (sandbox, copy) = create_conflict(local_bytes);
        sandbox
            .run_line("update --resolved --yes")
            .assert_exit_code(1)
            .assert_stdout_contains("still a conflict");
        assert_eq!(fs::read(sandbox.get_path(IMAGE)).ok().as_deref(), local_bytes);
        sandbox.write_file(&format!("{copy}.resolved"), "");
        sandbox.run_line("update --resolved --yes").assert_success();
        assert_eq!(fs::read(sandbox.get_path(IMAGE)).unwrap(), b"\xff source");
    }
}

#[test]
fn edited_copy_resolves_the_conflict() {
    let (sandbox, copy) = create_conflict(Some(b"\xff mine"));
    sandbox.write_file(&copy, b"\xff both");
    sandbox.run_line("update --resolved --yes").assert_success();
    assert_eq!(fs::read(sandbox.get_path(IMAGE)).unwrap(), b"\xff both");
}
