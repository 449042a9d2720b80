//! `skills.toml`, rule selection, suppression comments and baselines.

use super::{NO_FINDINGS, TEA, create_tea_project, summarize_findings};

const BROKEN: &str = "See [a](a.md).";

#[test]
fn rule_level_follows_config_then_overrides_then_flags() {
    let sandbox = create_tea_project("", BROKEN);
    sandbox.run(&["validate"]).assert_success();
    sandbox.run(&["validate", "--strict"]).assert_exit_code(1);
    sandbox.write_file(".claude/skills.toml", "\u{feff}[rules]\r\nbroken-link = \"error\"\r\n");
    assert_eq!(summarize_findings(&sandbox, &[]), ["error broken-link"]);
    assert_eq!(summarize_findings(&sandbox, &["--ignore", "broken-link"]), NO_FINDINGS);
    assert_eq!(
        summarize_findings(&sandbox, &["--select", "no-trigger-hint"]),
        ["note no-trigger-hint"]
    );
    sandbox.write_file(
        ".claude/skills.toml",
        "[[overrides]]\npaths = [\".claude/skills/t*\"]\nrules = { broken-link = \"note\" }\n",
    );
    assert_eq!(summarize_findings(&sandbox, &[]), ["note broken-link"]);
}

#[test]
fn config_error_names_cause() {
    let sandbox = create_tea_project("", "");
    for (config, cause) in [
        ("exclud = []", "unknown field `exclud`"),
        ("[rules]\nbroken-lnk = \"off\"", "did you mean `broken-link`"),
        ("version = 2", "format version 2"),
    ] {
        sandbox
            .write_file("skills.toml", config)
            .run(&["validate"])
            .assert_exit_code(2)
            .assert_stderr_contains(cause);
    }
}

#[test]
fn exclude_is_overridden_by_path_argument() {
    let sandbox = create_tea_project("", BROKEN);
    sandbox.write_skill("other").write_file("skills.toml", "exclude = [\".claude/skills/tea\"]");
    assert_eq!(sandbox.get_json(&["validate"])["checked"], 1);
    assert_eq!(summarize_findings(&sandbox, &[TEA]), ["warning broken-link"]);
}

#[test]
fn config_sets_limits_and_tools_style() {
    let sandbox = create_tea_project("allowed-tools: Read, Bash(a, b)", &"a".repeat(70_000));
    assert_eq!(summarize_findings(&sandbox, &[]), ["error skill-md-too-large"]);
    assert_eq!(summarize_findings(&sandbox, &["--allow-oversize"]), NO_FINDINGS);
    sandbox.write_file(
        "skills.toml",
        "allowed-tools-style = \"list\"\n[limits]\nskill-md-bytes = 80000",
    );
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
    assert!(sandbox.read_file(TEA).contains("allowed-tools: [Read, \"Bash(a, b)\"]\n"));
}

#[test]
fn suppression_covers_own_line_next_line_or_block() {
    let suppressed = [
        ("# skills: ignore[allowed-tools-style]\nallowed-tools: [Read]", ""),
        ("allowed-tools: [Read] # skills: ignore[allowed-tools-style]", ""),
        ("", "<!-- skills: ignore[accidental-argument] -->\n\n```sh\nls\necho $1\n```"),
        ("# skills: ignore-file[broken-link, accidental-argument]", "[a](a.md) `$1`\n\n[b](b.md)"),
        ("", "Write `<!-- skills: ignore[secret] -->` to silence it."),
    ];
    for (fields, body) in suppressed {
        assert_eq!(
            summarize_findings(&create_tea_project(fields, body), &[]),
            NO_FINDINGS,
            "{fields}{body}"
        );
    }
    let out_of_range =
        create_tea_project("", "<!-- skills: ignore[broken-link] -->\nText.\n[a](a.md)");
    assert_eq!(
        summarize_findings(&out_of_range, &[]),
        ["warning unused-suppression", "warning broken-link"]
    );
    assert_eq!(summarize_findings(&out_of_range, &["--ignore", "broken-link"]), NO_FINDINGS);
}

#[test]
fn baseline_matches_only_recorded_findings_after_line_shift() {
    let sandbox = create_tea_project("description: a: b", BROKEN);
    sandbox
        .run(&["validate", "--write-baseline", "old.json"])
        .assert_success()
        .assert_stderr_contains("Recorded 2 findings");
    sandbox.write_file(
        TEA,
        sandbox.read_file(TEA).replace("name: tea", "# new\nname: tea").replace('\n', "\r\n")
            + "\r\n[b](b.md)\r\n",
    );
    let report = sandbox.get_json(&["-C", ".claude", "validate", "--baseline", "../old.json"]);
    assert_eq!(
        (&report["baselined"], report["findings"].as_array().unwrap().len()),
        (&2.into(), 1)
    );
    sandbox.run(&["validate", "--baseline", "old.json", "--write-baseline"]).assert_success();
    sandbox
        .run(&["validate", "--baseline", "old.json", "--strict"])
        .assert_success()
        .assert_stderr_contains("3 more in the baseline");
}

#[test]
fn baseline_opens_in_format_version_1() {
    let sandbox = create_tea_project("", BROKEN);
    sandbox.write_file("old.json", r#"{"version": 1, "findings": {".claude/skills/tea/SKILL.md": {"broken-link": ["ad7eac8df1c063c4"]}}}"#);
    assert_eq!(summarize_findings(&sandbox, &["--baseline", "old.json"]), NO_FINDINGS);
}

#[test]
fn baseline_never_overwrites_other_file() {
    let sandbox = create_tea_project("", BROKEN);
    let before = sandbox.read_file(TEA);
    sandbox
        .run(&["validate", "--write-baseline", TEA])
        .assert_exit_code(2)
        .assert_stderr_contains("not a baseline");
    assert_eq!(sandbox.read_file(TEA), before);
}

#[test]
fn validate_fails_for_missing_baseline() {
    let sandbox = create_tea_project("", BROKEN);
    sandbox
        .run(&["validate", "--baseline", "none.json"])
        .assert_exit_code(2)
        .assert_stderr_contains("does not exist");
}

#[test]
fn baseline_keeps_other_entries_when_written_for_one_skill() {
    let sandbox = create_tea_project("", BROKEN);
    sandbox
        .write_skill("other")
        .run(&["validate", "--write-baseline", "old.json"])
        .assert_success();
    sandbox.run(&["validate", "other", "--write-baseline", "old.json"]).assert_success();
    assert_eq!(summarize_findings(&sandbox, &["--baseline", "old.json"]), NO_FINDINGS);
}

#[test]
fn suppression_keeps_other_location_of_merged_finding() {
    for (rule, old, new) in [
        ("accidental-argument", "Run `echo $1`.", "Run `kill $2`."),
        ("inline-shell-in-example", "`` !`date` ``", "`` !`reboot` ``"),
        ("outside-reference", "[a](../../../../a.md)", "[b](../../../../b.md)"),
    ] {
        let create_project = |body: String| {
            let sandbox = create_tea_project("", &body);
            sandbox.write_file("../a.md", "").write_file("../b.md", "");
            sandbox
        };
        let suppressed = create_project(format!("<!-- skills: ignore[{rule}] -->\n{old}\n\n{new}"));
        suppressed
            .run(&["validate"])
            .assert_stdout_contains(rule)
            .assert_stdout_contains(new)
            .assert_output_lacks("unused");
        let accepted = create_project(format!("{old}\n\n{old}"));
        accepted.run(&["validate", "--write-baseline", "old.json"]).assert_success();
        assert_eq!(summarize_findings(&accepted, &["--baseline", "old.json"]), NO_FINDINGS);
        accepted.write_file(TEA, accepted.read_file(TEA) + "\n" + new);
        accepted
            .run(&["validate", "--baseline", "old.json"])
            .assert_stdout_contains(rule)
            .assert_stdout_contains(new);
    }
}
