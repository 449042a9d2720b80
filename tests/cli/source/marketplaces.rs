//! Marketplace plugins in other repositories.

use serde_json::{Value, json};

use super::discovery::{commit_repository, list_available, list_installed, run_import};
use crate::sandbox::Sandbox;

/// Git resolves GitHub addresses to `../hub/`, so nothing leaves the sandbox.
fn create_sandbox(plugins: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let hub = sandbox.get_path("../hub");
    let rewrite = format!("[url \"file://{}/\"]\ninsteadOf = https://github.com/\n", hub.display());
    sandbox.write_file("~/.gitconfig", rewrite);
    commit_repository(sandbox.write_skill("../hub/o/one.git/skills/tea"), "../hub/o/one.git");
    sandbox
        .write_skill("../hub/o/mono.git/kit/skills/mint")
        .write_skill("../hub/o/mono.git/other/skills/sage");
    commit_repository(&sandbox, "../hub/o/mono.git");
    write_marketplace(&sandbox, plugins);
    sandbox
}

fn write_marketplace(sandbox: &Sandbox, plugins: &Value) {
    let marketplace = json!({"name": "market", "plugins": plugins}).to_string();
    sandbox.write_file("../hub/o/market.git/.claude-plugin/marketplace.json", marketplace);
    commit_repository(sandbox, "../hub/o/market.git");
}

fn build_plugins() -> Value {
    json!([
        {"name": "brew", "source": {"source": "github", "repo": "o/one"}},
        {"name": "herbs", "source": {"source": "git-subdir", "url": "o/mono", "path": "kit"}},
    ])
}

#[test]
fn remote_plugins_are_listed_and_imported() {
    for (args, expected) in [
        (&["--pack", "herbs"][..], &["mint"][..]),
        (&["--skill", "mint"], &["mint"]),
        (&["--skill", "herbs:mint"], &["mint"]),
        (&["--all"], &["mint", "tea"]),
    ] {
        let sandbox = create_sandbox(&build_plugins());
        assert_eq!(list_available(&sandbox, "o/market", &[]), ["mint", "tea"]);
        run_import(&sandbox, "o/market", args).assert_success();
        assert_eq!(list_installed(&sandbox), expected);
        let lockfile = sandbox.read_file(".claude/skills.lock");
        assert!(lockfile.contains("https://github.com/o/mono.git"), "{lockfile}");
        assert!(lockfile.contains("kit/skills/mint") && !lockfile.contains("market"), "{lockfile}");
    }
}

#[test]
fn remote_plugin_honors_ref_and_sha() {
    let sandbox = create_sandbox(&json!([]));
    let commit = sandbox.run_git("../hub/o/one.git", &["rev-parse", "HEAD"]);
    sandbox.run_git("../hub/o/one.git", &["tag", "v1"]);
    commit_repository(
        sandbox.write_file("../hub/o/one.git/skills/tea/new.md", ""),
        "../hub/o/one.git",
    );
    for (key, value) in [("ref", "v1"), ("sha", commit.trim())] {
        let source = json!({"source": "url", "url": "https://github.com/o/one.git", key: value});
        write_marketplace(&sandbox, &json!([{"name": "brew", "source": source}]));
        run_import(&sandbox, "o/market", &["--replace"]).assert_success();
        sandbox.run(&["update", "--yes"]).assert_success();
        assert!(!sandbox.get_path(".claude/skills/tea/new.md").exists());
        assert!(sandbox.read_file(".claude/skills.lock").contains(commit.trim()));
    }
}

#[test]
fn large_marketplace_fetches_only_requested_plugins() {
    let build_plugin = |index| json!({"name": format!("p{index}"), "source": {"source": "github", "repo": "o/one"}});
    let sandbox = create_sandbox(&(0..50).map(build_plugin).collect());
    let output = sandbox.run(&["import", "o/market", "--list"]).assert_success();
    output
        .assert_stdout_contains("p49")
        .assert_stderr_contains("did not fetch 50 plugins")
        .assert_output_lacks("Fetching https://github.com/o/one");
    assert_eq!(list_available(&sandbox, "o/market", &["--pack", "p7"]), ["tea"]);
    run_import(&sandbox, "o/market", &["--skill", "tea"])
        .assert_exit_code(1)
        .assert_stderr_contains("--skill PLUGIN:NAME");
    run_import(&sandbox, "o/market", &["--skill", "p7:tea"]).assert_success();
}

#[test]
fn invalid_plugin_is_named_and_hides_no_other() {
    let sandbox = create_sandbox(&json!([]));
    let path = sandbox.get_path("../hub/o/mono.git").display().to_string();
    for (source, message) in [
        (json!({"source": "npm", "fetched": "kit"}), "the source type `npm` is not supported"),
        (json!({"source": "url", "url": format!("file://{path}")}), "can name a local repository"),
        (json!({"source": "url", "url": path}), "can name a local repository"),
        (json!({"source": "url", "url": "ext::true"}), "`ext::` is not a transport"),
        (json!({"source": "github", "repo": "../mono"}), "no valid `repo`"),
        (json!({"source": "github", "repo": "o/mono", "ref": "--all"}), "`--all` is not the name"),
        (json!({"source": "git-subdir", "url": "o/mono", "path": "../x"}), "leads outside"),
        (json!({"source": "github", "repo": "o/missing"}), "o/missing"),
        (json!("../mono.git"), "outside the marketplace's source"),
    ] {
        write_marketplace(
            &sandbox,
            &json!([build_plugins()[0], {"name": "bad", "source": source}]),
        );
        sandbox
            .run(&["import", "o/market", "--list"])
            .assert_success()
            .assert_stdout_contains(message);
        run_import(&sandbox, "o/market", &["--all", "--replace"])
            .assert_exit_code(1)
            .assert_stderr_contains(message);
        assert_eq!(list_installed(&sandbox), ["tea"]);
    }
}

#[test]
fn local_marketplace_may_name_local_repository() {
    let sandbox = create_sandbox(&json!([]));
    let url = sandbox.get_file_url("../hub/o/one.git");
    write_marketplace(
        &sandbox,
        &json!([{"name": "brew", "source": {"source": "url", "url": url}}]),
    );
    run_import(&sandbox, "../hub/o/market.git", &["--pack", "brew"]).assert_success();
    assert_eq!(list_installed(&sandbox), ["tea"]);
}
