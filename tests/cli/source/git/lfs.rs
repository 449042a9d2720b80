//! Files in Git LFS. A mock stands for `git lfs`, except in one test that uses the installed one.

use sha2::{Digest, Sha256};

use super::super::build_stored_zip;
use super::{
    TEA, UPSTREAM, commit_upstream, create_command_with_program, create_sandbox_with_upstream,
    run_import,
};
use crate::sandbox::{Output, Sandbox, build_skill_text};

const CONTENT: &str = "large content";

fn format_pointer() -> String {
    let oid = const_hex::encode(Sha256::digest(CONTENT));
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 13\n")
}

/// The object's path within a git directory.
fn get_object_path() -> String {
    let oid = const_hex::encode(Sha256::digest(CONTENT));
    format!("lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4])
}

fn create_upstream() -> (Sandbox, String) {
    let (sandbox, url) = create_sandbox_with_upstream();
    sandbox.write_skill("../up.git/skills/mint");
    commit_upstream(sandbox.write_file("../up.git/skills/tea/model.bin", format_pointer()));
    (sandbox, url)
}

#[test]
fn lfs_object_is_installed_only_if_it_matches_pointer() {
    let (sandbox, url) = create_upstream();
    let import_with_mock = |script: &str| {
        let args = ["import", &url, "--all", "--yes", "--enable", "--replace"];
        Output::from_command(&mut create_command_with_program(&sandbox, &args, "git-lfs", script))
    };
    let format_script = |content: &str| {
        let path = get_object_path();
        format!("f=\"$GIT_DIR/{path}\"; mkdir -p \"${{f%/*}}\"; printf '{content}' > \"$f\"")
    };
    for (script, expected) in [
        ("exit 1".into(), "`git lfs` is not installed"),
        ("[ $1 = version ] || { echo over quota >&2; exit 2; }".into(), "fetched: over quota"),
        (format_script("other content"), "does not match the pointer"),
    ] {
        import_with_mock(&script)
            .assert_exit_code(1)
            .assert_stderr_contains("`model.bin` is stored in Git LFS")
            .assert_stderr_contains(expected);
        assert!(
            !sandbox.get_path(TEA).exists() && sandbox.get_path(".claude/skills/mint").exists()
        );
    }
    import_with_mock(&format_script(CONTENT)).assert_success();
    assert_eq!(sandbox.read_file(&format!("{TEA}/model.bin")), CONTENT);
}

#[test]
fn lfs_fetch_ignores_lfsconfig_of_source() {
    let (sandbox, url) = create_upstream();
    let other_server = super::http::serve_response("500 Internal Server Error");
    let config = format!("[lfs]\nurl = {other_server}\nfetchexclude = *\n");
    commit_upstream(sandbox.write_file("../up.git/.lfsconfig", config));
    sandbox.write_file(&format!("{UPSTREAM}/.git/{}", get_object_path()), CONTENT);

    let output = run_import(&sandbox, &[&url, "--skill", "tea"]);
    if skills::util::git::read_output(&sandbox.root, &["lfs", "version"]).is_none() {
        output.assert_exit_code(1).assert_output_contains("`git lfs` is not installed");
        return;
    }
    output.assert_success();
    std::fs::remove_dir_all(sandbox.get_path(TEA)).unwrap();
    sandbox.run(&["sync"]).assert_success();
    assert_eq!(sandbox.read_file(&format!("{TEA}/model.bin")), CONTENT);
}

#[test]
fn lfs_pointer_is_rejected_in_directory_and_archive() {
    let (sandbox, _) = create_upstream();
    let entries =
        [("tea/SKILL.md", &*build_skill_text("tea")), ("tea/model.bin", &format_pointer())];
    sandbox.write_file("../tea.zip", build_stored_zip(&entries));
    for source in [UPSTREAM, "../tea.zip"] {
        run_import(&sandbox, &[source, "-s", "tea"])
            .assert_exit_code(1)
            .assert_stderr_contains("`model.bin` is a Git LFS pointer");
    }
    run_import(&sandbox, &[UPSTREAM, "--skill", "mint"]).assert_success();
}
