//! Moving a pin, and what `update --check` reports besides new commits.

use super::*;

const UPSTREAM: &str = "../up/tea/SKILL.md";

fn create_upstream() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write_file(UPSTREAM, build_skill_text("tea") + &"\nWait.\n".repeat(20) + "\nPour.\n");
    let url = commit_upstream(&sandbox);
    (sandbox, url)
}

#[test]
fn update_moves_pin_to_reported_tag_and_keeps_edits() {
    let (sandbox, url) = create_upstream();
    sandbox.run_git("../up", &["tag", "v1.0.1"]);
    sandbox.run(&["import", &format!("{url}#v1.0.1"), "--enable", "--yes"]).assert_success();
    commit_upstream(sandbox.replace_text(UPSTREAM, "Pour.", "Serve."));
    for tag in ["v1.1.0", "v1.2.0-rc.1"] {
        sandbox.run_git("../up", &["tag", tag]);
    }
    assert_eq!(sandbox.get_json(&["update", "--check"])["newer_tags"][0]["tag"], "v1.1.0");
    sandbox.run_line("update --check").assert_success().assert_output_lacks("Up to date");

    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.run_line("update tea --ref v9 --yes").assert_output_contains("v9");
    sandbox.run_line("update tea --ref v1.1.0 --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), sandbox.read_file(UPSTREAM).replace("Boil", "Warm"));
    assert!(sandbox.read_file(LOCKFILE).contains("ref = \"v1.1.0\""));
    // The files are the same, and the pin still moves.
    sandbox.run_line("update --ref HEAD --yes").assert_success();
    assert!(!sandbox.read_file(LOCKFILE).contains("ref = "));
}

#[test]
fn update_check_suggests_new_name_only_for_similar_skill() {
    let (sandbox, url) = create_upstream();
    sandbox.run(&["import", &url, "--enable", "--yes"]).assert_success();
    sandbox.run_git("../up", &["mv", "tea", "chai"]);
    commit_upstream(sandbox.replace_text("../up/chai/SKILL.md", "name: tea", "name: chai"));
    let check = sandbox.run_line("update --check").assert_exit_code(1);
    check.assert_stdout_contains("renamed the skill to `chai`");
    commit_upstream(sandbox.write_skill("../up/chai"));
    sandbox.run_line("update --check").assert_exit_code(1).assert_output_lacks("renamed");
}
