//! `skills budget`.

use super::list_rows;
use crate::sandbox::Sandbox;

fn create_thirty_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    for index in 10..40 {
        let scope = if index < 20 { "~/" } else { "" };
        sandbox.write_file(
            &format!("{scope}.claude/skills/s{index}/SKILL.md"),
            format!("---\ndescription: {}\n---\nBody.\n", "word".repeat(100)),
        );
    }
    sandbox.write_file(".claude/settings.json", r#"{"disableBundledSkills": true, "enabledPlugins": {"cc-plugin-plugin-authoring@builtin": false}}"#);
    sandbox
}

#[test]
fn budget_sums_listing_across_scopes() {
    let sandbox = create_thirty_skills();
    // Thirty lines of `- s10: ` and 400 characters, with a newline between them.
    let required_size = 30 * 407 + 29;
    sandbox
        .run(&["budget", "--check"])
        .assert_success()
        .assert_stdout_contains("12,239 characters, within the budget of 30,000");
    let listing = &sandbox.get_json(&["budget", "--context-window", "200k"])["listing"];
    assert_eq!(
        [&listing["needed"], &listing["budget"], &listing["over"]],
        [required_size, 6000, required_size - 6000]
    );
    assert_eq!(listing["cut"].as_array().unwrap().len(), 30);
    sandbox
        .run(&["budget", "--check", "--context-window", "200k"])
        .assert_exit_code(1)
        .assert_stdout_contains("30 descriptions truncated: s10, s11");
}

#[test]
fn shortened_description_is_marked_in_list_and_why() {
    let sandbox = create_thirty_skills();
    sandbox.write_file(".claude/settings.local.json", r#"{"skillListingBudgetFraction": 0.002}"#);
    assert_eq!(list_rows(&sandbox, &["--name", "s39"])[0]["listed"], "word".repeat(47) + "wor…");
    sandbox
        .run(&["list"])
        .assert_stdout_contains("s39 project active*")
        .assert_stderr_contains("shortens or drops 30 descriptions");
    sandbox.run(&["why", "s39"]).assert_stdout_contains("truncated to 192 characters");
}

#[test]
fn budget_estimates_each_level_in_descending_order() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/a").write_file(".claude/skills/a/logo.png", [0, 1, 2]);
    sandbox.write_file(
        ".claude/skills/b/SKILL.md",
        format!("---\ndescription: {}\ncategory: big\n---\n", "word ".repeat(100)),
    );
    sandbox.write_file(".claude/skills/b/more.md", "word ".repeat(1000));
    let report = sandbox.get_json(&["budget"]);
    assert_eq!(report["skills"][0]["name"], "b");
    assert_eq!(
        [&report["by_category"]["big"]["files"], &report["skills"][1]["tokens"]["files"]],
        [960, 0]
    );
    sandbox
        .run(&["budget", "--max-tokens", "200"])
        .assert_success()
        .assert_stdout_contains("Estimated tokens");
    sandbox.run(&["budget", "--max-tokens", "100"]).assert_exit_code(1);
}

#[test]
fn context_window_rejects_misplaced_suffix_and_overflow() {
    let sandbox = Sandbox::new();
    for input in ["k", "2k5", "1km", "99999999999999999m"] {
        sandbox
            .run(&["budget", "--context-window", input])
            .assert_exit_code(2)
            .assert_stderr_contains("expected a whole number of tokens");
    }
}

#[test]
fn bundled_size_equals_required_size_without_other_skills() {
    let listing = &Sandbox::new().get_json(&["budget"])["listing"];
    assert_eq!(listing["bundled"], listing["needed"]);
}
