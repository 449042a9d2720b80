//! Backups that are made in a linked worktree.

use super::*;

const WORKTREE_STATE: &str = ".git/worktrees/linked/skills-state";

/// A repository with `tea` imported and committed, and its worktree in `../linked`.
fn create_worktree() -> Sandbox {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.run_git("", &["init", "-q"]);
    sandbox.run_git("", &["add", "-A"]);
    sandbox.run_git("", &["commit", "-qm", "Import tea"]);
    sandbox.run_git("", &["worktree", "add", "-q", "../linked"]);
    sandbox
}

/// Removes the worktree, and counts the remaining files that contain `text`.
fn count_surviving_copies(sandbox: &Sandbox, text: &str) -> usize {
    sandbox.run_git("", &["worktree", "remove", "--force", "../linked"]);
    let files = sandbox.read_tree(".git/skills-state/worktrees/linked/saved");
    files.values().filter(|(bytes, _)| String::from_utf8_lossy(bytes).contains(text)).count()
}

#[test]
fn backup_outlives_the_worktree() {
    for line in ["sync --force --yes", "remove tea --yes", "import ../up/tea --replace --yes"] {
        let sandbox = create_worktree();
        sandbox.replace_text(&format!("../linked/{TEA}"), "Boil", "Only copy:");
        sandbox.run_line(&format!("-C ../linked {line}")).assert_success();
        assert_eq!(count_surviving_copies(&sandbox, "Only copy:"), 1, "{line}");
    }
}

#[test]
fn undo_restores_a_removed_skill_and_deletes_its_backup() {
    let sandbox = create_worktree();
    let before = sandbox.read_tree("../linked");
    sandbox.run_line("-C ../linked remove tea --yes").assert_success();
    sandbox.run_line("-C ../linked undo").assert_success().assert_output_lacks("saved");
    assert_eq!(sandbox.read_tree("../linked"), before);
    assert_eq!(count_surviving_copies(&sandbox, "Boil"), 0);
}

#[test]
fn state_of_the_first_release_opens_and_outlives_the_worktree() {
    let sandbox = create_worktree();
    // The main checkout's state has the layout that the first release used in a worktree.
    sandbox.write_file(
        ".claude/skills/mine/SKILL.md",
        build_skill_text("mine") + "Only copy: removed",
    );
    sandbox.run_line("remove mine --yes").assert_success();
    fs::rename(sandbox.get_path(".git/skills-state"), sandbox.get_path(WORKTREE_STATE)).unwrap();
    sandbox.write_file(&format!("{WORKTREE_STATE}/saved/tea.1/SKILL.md"), "Only copy: saved");
    sandbox
        .run_line("-C ../linked undo --list")
        .assert_success()
        .assert_stdout_contains("remove mine");
    for line in ["disable tea", "enable tea --yes"] {
        sandbox.run_line(&format!("-C ../linked {line}")).assert_success();
    }
    assert_eq!(count_surviving_copies(&sandbox, "Only copy:"), 2);
}
