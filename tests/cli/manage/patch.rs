//! `skills patch`, and what the other commands do with a patch.

use skills::util::platform::set_executable;

use super::*;

const SKILL: &str = ".claude/skills/tea";
const PATCH: &str = ".claude/skills-patches/tea.patch";
const UPSTREAM: &str = "../up/tea/SKILL.md";

fn create_project(upstream_files: &[(&str, &[u8])]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file(UPSTREAM, build_skill_text("tea") + "\nWait.\n\nSteep.\n\nStir.\n\nPour.\n");
    for (path, bytes) in upstream_files {
        sandbox.write_file(&format!("../up/tea/{path}"), bytes);
    }
    sandbox.run(&["import", &commit_upstream(&sandbox), "--enable", "--yes"]).assert_success();
    sandbox
}

fn create_patched_project() -> Sandbox {
    let sandbox = create_project(&[]);
    sandbox.replace_text(TEA, "Boil", "Warm").run_line("patch tea").assert_success();
    sandbox
}

#[test]
fn patch_reproduces_every_kind_of_edit_in_autocrlf_clone() {
    let sandbox = create_project(&[
        ("crlf.md", b"one\r\ntwo\r\n"),
        ("deleted.md", b"-- gone\n"),
        ("deleted.bin", b"\0\x01"),
        ("empty", b""),
        ("image.png", b"\x89PNG\0old"),
        ("run.sh", b"#!/bin/sh\n"),
    ]);
    let get_path = |path: &str| format!("{SKILL}/{path}");
    sandbox.write_file(".gitignore", ".claude/skills/\n").replace_text(TEA, "Pour.\n", "Serve.");
    for (path, bytes) in [
        ("crlf.md", &b"one\r\nthree\r\n"[..]),
        ("image.png", b"\x89PNG\0new"),
        ("new dir/th\u{e9} it's.md", b"Added.\n"),
        ("new empty", b""),
        ("new.bin", b"\0\xff"),
    ] {
        sandbox.write_file(&get_path(path), bytes);
    }
    for path in ["deleted.md", "deleted.bin", "empty"] {
        fs::remove_file(sandbox.get_path(&get_path(path))).unwrap();
    }
    set_executable(&sandbox.get_path(&get_path("run.sh")), true).unwrap();
    let expected = sandbox.read_tree(SKILL);
    sandbox.write_file(&get_path(".env"), "TOKEN=private");
    sandbox.run_line("sync --check").assert_exit_code(1);
    sandbox.run_line("patch tea").assert_success().assert_stdout_contains("deleted tea/empty");
    sandbox.run_line("sync --check").assert_success();
    assert!(!sandbox.read_file(PATCH).contains(".env"));

    sandbox.commit_all("").run_git("", &["clone", "-qc", "core.autocrlf=true", ".", "../clone"]);
    sandbox.run_line("-C ../clone sync").assert_success();
    assert_eq!(sandbox.read_tree(&format!("../clone/{SKILL}")), expected);
    sandbox.run_line("-C ../clone sync --check").assert_success();

    let patch_path = sandbox.get_path(PATCH);
    sandbox.run_git("../up", &["apply", "--directory=tea", patch_path.to_str().unwrap()]);
    assert_eq!(sandbox.read_tree("../up/tea"), expected);
}

#[test]
fn sync_detects_and_restores_changed_patch_file_offline() {
    let sandbox = create_patched_project();
    let before = sandbox.read_tree("");
    fs::remove_dir_all(sandbox.get_path("../up")).unwrap();
    fs::remove_file(sandbox.get_path(PATCH)).unwrap();
    sandbox.run_line("sync --check").assert_exit_code(1).assert_stdout_contains(PATCH);
    sandbox.run_line("sync").assert_success();
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.replace_text(PATCH, "Warm", "Burn");
    sandbox.run_line("sync --check").assert_exit_code(1).assert_stdout_contains(PATCH);
    sandbox.run_line("sync --force").assert_success();
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
fn sync_installs_nothing_from_changed_patch_file() {
    let sandbox = create_patched_project();
    fs::remove_dir_all(sandbox.get_path(SKILL)).unwrap();
    sandbox.replace_text(PATCH, "Warm", "Burn");
    sandbox
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("differs from the lockfile");
    assert!(!sandbox.get_path(SKILL).exists());
}

#[test]
fn sync_follows_pulled_patch_in_ignored_directory() {
    let sandbox = create_patched_project();
    sandbox.write_file(".gitignore", ".claude/skills/\n").commit_all("");
    sandbox.run_git("", &["clone", "-q", ".", "../clone"]);
    sandbox.run_line("-C ../clone sync").assert_success();
    sandbox.replace_text(TEA, "Warm", "Heat").run_line("patch tea").assert_success();
    sandbox.commit_all("").run_git("../clone", &["pull", "-q"]);
    sandbox
        .run_line("-C ../clone patch tea")
        .assert_exit_code(1)
        .assert_stderr_contains("outdated");
    sandbox.run_line("-C ../clone sync").assert_success();
    assert_eq!(sandbox.read_file(&format!("../clone/{TEA}")), sandbox.read_file(TEA));
}

#[test]
fn update_refreshes_patch_and_drops_it_once_upstream_has_it() {
    let sandbox = create_patched_project();
    commit_upstream(sandbox.replace_text(UPSTREAM, "Pour.", "Serve."));
    sandbox.run_line("update --yes").assert_success().assert_stdout_contains("Patch refreshed");
    sandbox.run_line("sync --check").assert_success();
    fs::remove_dir_all(sandbox.get_path(SKILL)).unwrap();
    sandbox.run_line("sync").assert_success();
    assert_eq!(sandbox.read_file(TEA), sandbox.read_file(UPSTREAM).replace("Boil", "Warm"));

    commit_upstream(sandbox.replace_text(UPSTREAM, "Boil", "Warm"));
    sandbox.run_line("update --yes").assert_success().assert_stdout_contains("Patch removed");
    assert!(!sandbox.get_path(PATCH).exists());
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn update_keeps_unaccepted_edit_out_of_patch() {
    let sandbox = create_patched_project();
    sandbox.replace_text(TEA, "Steep.", "Infuse.");
    commit_upstream(sandbox.replace_text(UPSTREAM, "Pour.", "Serve."));
    sandbox.run_line("update --yes").assert_success();
    let patch = sandbox.read_file(PATCH);
    assert!(patch.contains("Warm") && !patch.contains("Infuse"), "{patch}");
    sandbox.run_line("sync --check").assert_exit_code(1);
    sandbox.replace_text(TEA, "Infuse.", "Steep.").run_line("sync --check").assert_success();
}

#[test]
fn patch_file_is_removed_with_its_entry_and_restored_by_undo() {
    let sandbox = create_patched_project();
    let before = sandbox.read_tree("");
    let url = sandbox.get_file_url("../up");
    for args in
        [&["remove", "tea", "--yes"][..], &["import", &url, "--replace", "--enable", "--yes"]]
    {
        sandbox.run(args).assert_success();
        assert_eq!(sandbox.read_tree(".claude/skills-patches"), FileTree::new());
        sandbox.run_line("undo").assert_success();
        assert_eq!(sandbox.read_tree(""), before);
    }
    sandbox.replace_text(TEA, "Warm", "Boil").run_line("patch tea").assert_success();
    assert!(!sandbox.get_path(PATCH).exists());
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn undo_of_patch_leaves_edit_that_sync_preserves() {
    let sandbox = create_project(&[]);
    let before = sandbox.replace_text(TEA, "Boil", "Warm").read_tree("");
    sandbox.run_line("patch tea --dry-run").assert_success().assert_stderr_contains(PATCH);
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("patch tea").assert_success();
    sandbox.run_line("undo").assert_success();
    sandbox.run_line("sync").assert_exit_code(1).assert_stdout_contains("edited");
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
#[cfg(unix)]
fn patch_rejects_symlinked_patch_directory() {
    let sandbox = create_project(&[]);
    sandbox.write_file("../outside/own.md", "Own.\n").replace_text(TEA, "Boil", "Warm");
    sandbox.create_symlink(".claude/skills-patches", "../../outside");
    sandbox.run_line("patch tea").assert_exit_code(1).assert_stderr_contains("is a symlink");
    assert_eq!(sandbox.read_tree("../outside").len(), 1);
}

#[test]
fn diff_shows_edits_offline_and_masks_credentials() {
    let sandbox = create_project(&[]);
    let token = format!("ghp_{}", "Zk3vQ9xLm2Rt7Bw4Nc8Hy5Jd6Fs1Ga0PeUoi");
    sandbox.run_line("diff").assert_success().assert_stderr_contains("No differences");
    sandbox.commit_all("").replace_text(TEA, "Steep.", &format!("Use {token}"));
    commit_upstream(sandbox.replace_text(UPSTREAM, "Pour.", "Serve."));
    let upstream = sandbox.run_line("diff tea --upstream").assert_success();
    upstream.assert_stdout_contains("-Pour. +Serve.").assert_output_lacks("Use ghp_***");

    fs::remove_dir_all(sandbox.get_path("../up")).unwrap();
    sandbox.run_line("diff --upstream").assert_exit_code(2);
    let local = sandbox.run_line("diff").assert_success();
    local.assert_stdout_contains("-Steep. +Use ghp_***").assert_output_lacks(&token);
    // Only the project's history has the locked version now.
    fs::remove_dir_all(sandbox.get_path(".git/skills-state/pristine")).unwrap();
    let report = sandbox.get_json(&["diff", "tea"]);
    let diff = report["skills"][0]["files"][0]["diff"].as_str().unwrap();
    assert!(diff.contains("-Steep.\n+Use ghp_***") && !diff.contains(&token), "{diff}");
}

#[test]
fn patch_applies_after_whitespace_conversion() {
    let sandbox = create_project(&[
        ("crlf.md", b"one\r\ntwo\r\n"),
        ("image.png", b"\x89PNG\0old"),
        ("spaces.md", b"one  \n\ntwo \nthree\n\n\n"),
    ]);
    sandbox.replace_text(&format!("{SKILL}/crlf.md"), "two", "three");
    sandbox.write_file(&format!("{SKILL}/image.png"), b"\x89PNG\0new");
    sandbox.replace_text(&format!("{SKILL}/spaces.md"), "two \n", "");
    sandbox.run_line("patch tea").assert_success();
    let (expected, text) = (sandbox.read_tree(SKILL), sandbox.read_file(PATCH));
    let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    let crlf_text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    for converted in [lines.join("\n") + "\n", lines.join("\r\n"), crlf_text] {
        sandbox.write_file(PATCH, converted).run_line("sync --check").assert_success();
        fs::remove_dir_all(sandbox.get_path(SKILL)).unwrap();
        sandbox.run_line("sync").assert_success();
        assert_eq!(sandbox.read_tree(SKILL), expected);
    }
}

#[test]
fn check_rejects_patch_that_lost_added_whitespace() {
    let sandbox = create_project(&[]);
    sandbox.replace_text(TEA, "Wait.", "Wait.  ").run_line("patch tea").assert_success();
    sandbox.replace_text(PATCH, "Wait.  ", "Wait.").run_line("sync --check").assert_exit_code(1);
}

#[test]
fn why_distinguishes_patch_from_edit() {
    let sandbox = create_patched_project();
    sandbox.run_line("why tea").assert_stdout_contains("patch").assert_output_lacks("edited");
    sandbox.replace_text(TEA, "Stir", "Shake");
    sandbox.run_line("why tea").assert_stdout_contains("edited");
}
