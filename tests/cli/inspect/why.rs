//! `skills why`.

use crate::sandbox::Sandbox;

#[test]
fn why_lists_copies_in_precedence_order() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea").write_file(
        "~/.claude/skills/tea/SKILL.md",
        "---\ndescription: Mine <b>.\nwhen_to_use: Always.\n---\n",
    );
    let output = sandbox
        .run(&["why", "tea"])
        .assert_success()
        .assert_stdout_contains("1. ~/.claude/skills/tea/SKILL.md")
        .assert_stdout_contains("2. .claude/skills/tea/SKILL.md");
    output
        .assert_stdout_contains("because a personal skill overrides a project's")
        .assert_stdout_contains("- tea: Mine &lt;b&gt;. - Always.");
    let copies = &sandbox.get_json(&["why", "tea"])["copies"];
    assert_eq!([&copies[0]["status"], &copies[1]["status"]], ["active", "shadowed"]);
}

#[test]
fn why_suggests_fix_for_truncated_description() {
    let sandbox = Sandbox::new();
    sandbox.write_file(
        ".claude/skills/tea/SKILL.md",
        "---\nname: tea\ndescription: Orders #7.\n---\n",
    );
    sandbox
        .run(&["why", "tea"])
        .assert_stdout_contains("truncated after \"Orders\"")
        .assert_stdout_contains("Run `skills validate .claude/skills/tea --fix` to fix it");
}

#[test]
fn why_resolves_path_and_suggests_similar_name() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../outside/deploy").write_skill(".claude/skills/teapot");
    sandbox
        .run(&["why", "../outside/deploy"])
        .assert_success()
        .assert_stdout_contains("no directory that Claude Code reads");
    sandbox
        .run(&["why", "teapto"])
        .assert_exit_code(1)
        .assert_stderr_contains("did you mean `teapot`?");
}

#[test]
fn why_reports_origin_and_edits_of_imported_skill() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("vendor/tea")
        .run(&["import", "vendor/tea", "--yes", "--enable"])
        .assert_success();
    assert_eq!(sandbox.get_json(&["list"])["skills"][0]["origin"]["edited"], false);
    sandbox.write_file(".claude/skills/tea/mine.md", "");
    sandbox
        .run(&["why", "tea"])
        .assert_stdout_contains("vendor/tea, and `mine.md` has been edited since");
}

#[test]
fn why_json_gives_code_and_help_for_each_note() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(".claude/skills/tea")
        .write_file(".claude/settings.json", r#"{"skillOverrides": {"tea": "off"}}"#);
    let copy = &sandbox.get_json(&["why", "tea"])["copies"][0];
    let expected = serde_json::json!([{
        "code": "overridden",
        "level": "info",
        "message": "it is disabled in .claude/settings.json",
        "help": "run `skills enable tea` to enable it",
    }]);
    assert_eq!(copy["notes"], expected);
    assert_eq!(copy["cures"][0], expected[0]["help"]);
    assert_eq!(sandbox.get_json(&["list"])["skills"][0]["reason_codes"][0], "overridden");
}
