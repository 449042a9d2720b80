//! Skills that are, are inside, or contain a submodule.

use super::{
    TEA, UPSTREAM, commit_upstream, create_remote_base, create_sandbox_with_upstream, run_import,
};
use crate::sandbox::{Sandbox, build_skill_text};

/// Commits the files in `directory` to a new repository, and returns the commit id.
fn create_repository(sandbox: &Sandbox, directory: &str) -> String {
    sandbox.run_git(directory, &["init"]);
    sandbox.run_git(directory, &["add", "--all"]);
    sandbox.run_git(directory, &["commit", "--message=first"]);
    sandbox.run_git(directory, &["rev-parse", "HEAD"]).trim().into()
}

/// Commits a submodule to `parent` without checking it out, and returns the new commit id.
fn add_submodule(sandbox: &Sandbox, parent: &str, path: &str, url: &str, id: &str) -> String {
    for (key, value) in [("path", path), ("url", url)] {
        let key = format!("submodule.{path}.{key}");
        sandbox.run_git(parent, &["config", "--file=.gitmodules", "--", &key, value]);
    }
    std::fs::create_dir_all(sandbox.get_path(&format!("{parent}/{path}"))).unwrap();
    sandbox
        .run_git(parent, &["update-index", "--add", "--cacheinfo", &format!("160000,{id},{path}")]);
    sandbox.run_git(parent, &["add", ".gitmodules"]);
    sandbox.run_git(parent, &["commit", "--message=submodule"]);
    sandbox.run_git(parent, &["rev-parse", "HEAD"]).trim().into()
}

#[test]
fn submodules_are_fetched_at_recorded_commit() {
    let (sandbox, _) = create_sandbox_with_upstream();
    let base = create_remote_base(&sandbox);
    let library =
        create_repository(sandbox.write_file("../library/a.txt", "recorded"), "../library");
    sandbox
        .write_file("../library/a.txt", "later")
        .run_git("../library", &["commit", "-am", "later"]);
    create_repository(sandbox.write_file("../mint/SKILL.md", build_skill_text("mint")), "../mint");
    let mint = add_submodule(&sandbox, "../mint", "lib", "../library", &library);
    let pack = create_repository(sandbox.write_skill("../pack/skills/sage"), "../pack");
    add_submodule(&sandbox, UPSTREAM, "skills/mint", "../mint", &mint);
    add_submodule(&sandbox, UPSTREAM, "vendor/pack", &format!("{base}/pack"), &pack);
    add_submodule(&sandbox, UPSTREAM, "skills/tea/lib", "../library", &library);

    let url = format!("{base}/up.git");
    let assert_installed = || {
        assert_eq!(sandbox.read_file(&format!("{TEA}/lib/a.txt")), "recorded");
        assert_eq!(sandbox.read_file(".claude/skills/mint/lib/a.txt"), "recorded");
        assert_eq!(sandbox.read_file(".claude/skills/sage/SKILL.md"), build_skill_text("sage"));
        std::fs::remove_dir_all(sandbox.get_path(".claude/skills")).unwrap();
    };
    run_import(&sandbox, &[&url, "--all"]).assert_success();
    sandbox.run(&["update", "--check"]).assert_success();
    assert_installed();
    sandbox.run(&["sync"]).assert_success();
    assert_installed();
    run_import(&sandbox, &[&url, "--skill", "tea"]).assert_success().assert_output_lacks("/pack");
    run_import(&sandbox, &[&url, "--skill", "mint"]).assert_success();
    run_import(&sandbox, &[&url, "--path", "vendor/pack/skills/sage"])
        .assert_success()
        .assert_output_lacks("/mint");
    assert_installed();
}

#[test]
fn unreachable_submodule_rejects_only_affected_skills() {
    let (sandbox, url) = create_sandbox_with_upstream();
    sandbox
        .write_skill("../up.git/skills/sage")
        .create_symlink("../up.git/skills/sage/docs", "../../theme/docs");
    let id = commit_upstream(&sandbox);
    add_submodule(&sandbox, UPSTREAM, "skills/mint", "../gone", &id);
    add_submodule(&sandbox, UPSTREAM, "theme", "../gone", &id);

    let output = run_import(&sandbox, &[&url, "--all"])
        .assert_exit_code(1)
        .assert_stderr_contains("submodule `theme`");
    output
        .assert_stderr_contains("is in the submodule `skills/mint`")
        .assert_stderr_contains("`docs` is a git submodule");
    let installed = std::fs::read_dir(sandbox.get_path(".claude/skills")).unwrap();
    assert_eq!(Vec::from_iter(installed.map(|entry| entry.unwrap().file_name())), ["tea"]);
    run_import(&sandbox, &[&url, "--skill", "tea"])
        .assert_success()
        .assert_output_lacks("submodule");
    run_import(&sandbox, &[&url, "--path", "skills/mint"])
        .assert_exit_code(2)
        .assert_stderr_contains("submodule `skills/mint`");
}

#[test]
fn submodule_url_is_validated_for_remote_parent() {
    let (sandbox, _) = create_sandbox_with_upstream();
    let base = create_remote_base(&sandbox);
    let id = create_repository(sandbox.write_file("../private/key.txt", "private"), "../private");
    let path = sandbox.get_path("../private").display().to_string();
    for (url, expected) in [
        (path.clone(), "its URL is a local path"),
        (format!("file://{path}"), "its URL is a local path"),
        (format!("../../..{path}"), "more `..` segments"),
        ("ext::true".into(), "is not a transport"),
        (base.replace("127.0.0.1", "localhost") + "/private", "not a public address"),
    ] {
        add_submodule(&sandbox, UPSTREAM, "skills/tea/lib", &url, &id);
        run_import(&sandbox, &[&format!("{base}/up.git")])
            .assert_exit_code(1)
            .assert_stderr_contains(expected);
        assert!(!sandbox.get_path(TEA).exists());
    }
}

#[test]
fn submodule_nesting_is_bounded() {
    let (sandbox, url) = create_sandbox_with_upstream();
    let mut id = commit_upstream(&sandbox);
    for _ in 0..6 {
        id = add_submodule(&sandbox, UPSTREAM, "skills/tea/up", "./", &id);
    }
    run_import(&sandbox, &[&url, "--skill", "tea"])
        .assert_exit_code(1)
        .assert_stderr_contains("hard limit of 5 levels");
}

#[test]
fn directory_import_reports_uninitialized_submodules() {
    let (sandbox, _) = create_sandbox_with_upstream();
    let id = commit_upstream(&sandbox);
    add_submodule(&sandbox, UPSTREAM, "skills/mint", "../mint", &id);
    run_import(&sandbox, &[UPSTREAM, "--all"])
        .assert_stderr_contains("`skills/mint` is a git submodule that is not checked");
    add_submodule(&sandbox, UPSTREAM, "skills/tea/lib", "../library", &id);
    run_import(&sandbox, &[UPSTREAM])
        .assert_exit_code(1)
        .assert_stderr_contains("`lib` is a git submodule that is not checked out");
}

#[test]
fn import_all_fails_if_submodule_cannot_be_searched() {
    let (sandbox, url) = create_sandbox_with_upstream();
    add_submodule(&sandbox, UPSTREAM, "vendor/pack", "../gone", &commit_upstream(&sandbox));
    for source in [&url, UPSTREAM] {
        run_import(&sandbox, &[source, "--all"])
            .assert_exit_code(1)
            .assert_stderr_contains("`vendor/pack`");
        std::fs::remove_dir_all(sandbox.get_path(TEA)).unwrap();
        run_import(&sandbox, &[source]).assert_success();
    }
}

#[test]
fn plugin_address_is_checked_like_submodule() {
    let (sandbox, _) = create_sandbox_with_upstream();
    let base = create_remote_base(&sandbox);
    // The same mock server, under a host name that the user did not choose.
    let other_base = base.replace("127.0.0.1", "localhost");
    let key = format!("url.file://{}/.insteadOf", sandbox.root.display());
    sandbox.run_git(UPSTREAM, &["config", "--global", "--add", &key, &format!("{other_base}/")]);
    add_submodule(&sandbox, UPSTREAM, "vendor/pack", "../gone", &commit_upstream(&sandbox));
    let source = serde_json::json!({"source": "url", "url": format!("{other_base}/up.git")});
    let marketplace = serde_json::json!({"plugins": [{"name": "brew", "source": source}]});
    sandbox.write_file("../market/.claude-plugin/marketplace.json", marketplace.to_string());
    create_repository(&sandbox, "../market");

    let url = format!("{base}/market");
    run_import(&sandbox, &[&url, "--pack", "brew"])
        .assert_exit_code(1)
        .assert_stderr_contains("not a public address");
    assert!(!sandbox.get_path(TEA).exists());
    run_import(&sandbox, &[&url, "--pack", "brew", "--allow-private"])
        .assert_success()
        .assert_stderr_contains("in the plugin `brew`, the submodule `vendor/pack`");
}
