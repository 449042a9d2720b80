//! `--fix`, `--unsafe-fixes` and `--diff`.

use super::{
    NO_FINDINGS, TEA, create_project_with_skill_file, create_tea_project, get_findings,
    summarize_findings,
};

#[track_caller]
fn assert_fixed_text(before: &str, after: &str) {
    let sandbox = create_project_with_skill_file(before);
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS, "{}", sandbox.read_file(TEA));
    assert_eq!(sandbox.read_file(TEA), after);
}

#[test]
fn fix_preserves_unrelated_bytes() {
    assert_fixed_text(
        "---\r\n# mine\r\nx-odd:   'kept'  \r\ndescription: Steps: boil\r\nuser_invocable: false # why\r\n---\r\nBody  \r\n",
        "---\r\nname: tea\r\n# mine\r\nx-odd:   'kept'  \r\ndescription: \"Steps: boil\"\r\nuser-invocable: false # why\r\n---\r\nBody  \r\n",
    );
}

#[test]
fn fix_quotes_misparsed_values() {
    let cases = [
        ("Brews tea and\ntimes the steep.", "Brews tea and times the steep."),
        ("Orders #7 now", "\"Orders #7 now\""),
        ("\"Hot\" tea", "'\"Hot\" tea'"),
        ("'it's tea'", "it's tea"),
        ("!important tea", "\"!important tea\""),
        ("\n  Use when: asked", "\n  \"Use when: asked\""),
        ("a---b", "\"a--\\x2db\""),
    ];
    for (before, after) in cases {
        let build_file =
            |value| format!("---\nname: tea\ndescription: {value}\nlicense: MIT\n---\n");
        assert_fixed_text(&build_file(before), &build_file(after));
    }
}

#[test]
fn fix_moves_text_above_frontmatter() {
    assert_fixed_text(
        "<!-- built -->\n---\nname: tea\ndescription: d\n---\nBody\n",
        "---\nname: tea\ndescription: d\n---\n<!-- built -->\nBody\n",
    );
    assert_fixed_text(
        "\u{feff}\n---\nname: tea\ndescription: d\n---\n",
        "---\nname: tea\ndescription: d\n---\n",
    );
}

#[test]
fn fix_corrects_yaml_whitespace() {
    assert_fixed_text(
        "---\nname: tea\ndescription:d\nmetadata:\n\ta: b\n---\n",
        "---\nname: tea\ndescription: d\nmetadata:\n  a: b\n---\n",
    );
}

#[test]
fn fix_is_unsafe_when_it_grants_capability() {
    let build_hook = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: ls}";
    let latent = [
        "allowed_tools: Bash".into(),
        "allowed-tools: |\n  Read\n  Bash".into(),
        "description: a: b\n  c\nallowed-tools: Bash".into(),
        format!("description: a --- b\n{build_hook}"),
    ];
    for fields in latent {
        let sandbox = create_tea_project(&fields, "");
        let before = sandbox.read_file(TEA);
        assert!(
            get_findings(&sandbox, &["--fix"]).iter().any(|finding| finding["fix"] == "unsafe"),
            "{fields}"
        );
        assert_eq!(sandbox.read_file(TEA), before);
        assert_eq!(summarize_findings(&sandbox, &["--unsafe-fixes"]), NO_FINDINGS, "{fields}");
    }
}

#[test]
fn fix_skips_duplicate_keys_with_different_values() {
    let sandbox = create_tea_project("description: One.\ndescription: Two.", "");
    assert_eq!(summarize_findings(&sandbox, &["--unsafe-fixes"]), ["error duplicate-key"]);
    assert!(sandbox.read_file(TEA).contains("One."));
}

#[test]
fn fix_replaces_backslash_only_in_broken_link() {
    let sandbox =
        create_tea_project("", "Run `printf 'a\\tb'`. [w](refs\\water.md) [x](refs\\none.md)");
    sandbox.write_file(".claude/skills/tea/refs/water.md", "");
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), ["warning broken-link"]);
    assert!(
        sandbox
            .read_file(TEA)
            .ends_with("Run `printf 'a\\tb'`. [w](refs/water.md) [x](refs\\none.md)\n")
    );
}

#[test]
fn fix_writes_only_without_preview_and_is_undoable() {
    let sandbox = crate::sandbox::Sandbox::new();
    let (lower, before) = (".claude/skills/tea/skill.md", "---\ndescription: a: b\n---\n");
    sandbox.write_file(lower, before);
    sandbox
        .run(&["validate", "--diff"])
        .assert_exit_code(1)
        .assert_stdout_contains("+description: \"a: b\"")
        .assert_stdout_contains("rename .claude/skills/tea/skill.md");
    sandbox
        .run(&["validate", "--fix", "--dry-run"])
        .assert_exit_code(1)
        .assert_stderr_contains("Would create .claude/skills/tea/SKILL.md");
    assert_eq!(sandbox.read_file(lower), before);
    sandbox
        .run(&["validate", "--fix", "--strict"])
        .assert_success()
        .assert_stderr_contains("Fixed 3 findings");
    assert_eq!(sandbox.read_file(TEA), "---\nname: tea\ndescription: \"a: b\"\n---\n");
    sandbox.run(&["undo", "--yes"]).assert_success();
    assert_eq!(sandbox.read_file(lower), before);
}

#[test]
fn fix_unindents_misindented_key() {
    let build_file = |indent| {
        format!("---\nname: tea\ndescription: Tea.\n{indent}disable-model-invocation: true\n---\n")
    };
    assert_fixed_text(&build_file("  "), &build_file(""));
}

#[test]
fn fix_keeps_text_after_hash_in_wrapped_description() {
    let cases = [
        ("Sorts reports in\n  #support by size.", "Sorts reports in #support by size."),
        ("Sorts #bugs and\n  #features by size", "Sorts #bugs and #features by size"),
        ("Sorts #bugs by size\n  and by age.", "Sorts #bugs by size and by age."),
    ];
    for (before, after) in cases {
        let build_file = |value: &str| format!("---\nname: tea\ndescription: {value}\n---\n");
        assert_fixed_text(&build_file(before), &build_file(&format!("\"{after}\"")));
    }
    assert_fixed_text(
        "---\nname: tea\ndescription:\u{a0}d\n---\n",
        "---\nname: tea\ndescription: d\n---\n",
    );
}

#[test]
fn misspelt_key_ignores_similar_valid_words() {
    assert_eq!(
        summarize_findings(&create_tea_project("modal: true\nlicensed: true\nshells: x", ""), &[]),
        NO_FINDINGS
    );
    assert_eq!(
        get_findings(&create_tea_project("modle: sonnet", ""), &["--fix"])[0]["fix"],
        "unsafe"
    );
}

#[test]
fn fix_updates_links_to_renamed_file() {
    let sandbox = crate::sandbox::Sandbox::new();
    let text = crate::sandbox::build_skill_text("tea");
    sandbox
        .write_file(".claude/skills/tea/skill.md", format!("{text}[me][me]\n\n[me]: skill.md\n"));
    sandbox.write_file(".claude/skills/tea/more.md", "[back](skill.md)");
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
    assert!(sandbox.read_file(TEA).ends_with("[me]: SKILL.md\n"));
}

#[test]
fn fix_quotes_hash_only_when_unambiguously_text() {
    let sandbox = create_tea_project("description: Counts the # of cups.", "");
    sandbox.run(&["why", "tea"]).assert_stdout_contains("truncated");
    assert_eq!(
        summarize_findings(&sandbox, &["--target", "codex"]),
        ["error description-truncated"]
    );
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
    let sandbox = create_tea_project("description: Use when: asked # keep this short", "");
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), ["error unquoted-colon"]);
}

#[test]
fn fix_quotes_only_invalid_value_in_list_of_maps() {
    let build_hook = |matcher, command| {
        let handler =
            format!("      hooks:\n        - type: command\n          command: {command}");
        create_tea_project(
            &format!("hooks:\n  PostToolUse:\n    - matcher: {matcher}\n{handler}"),
            "",
        )
    };
    for (sandbox, expected) in [
        (build_hook("*", "date"), build_hook("\"*\"", "date")),
        (build_hook("Edit", "echo done: ok"), build_hook("Edit", "\"echo done: ok\"")),
    ] {
        assert_eq!(summarize_findings(&sandbox, &["--unsafe-fixes"]), NO_FINDINGS);
        assert_eq!(sandbox.read_file(TEA), expected.read_file(TEA));
    }
    let findings = get_findings(&build_hook("Edit", "\"$HOME\"/f.sh"), &["--unsafe-fixes"]);
    assert!(findings.len() == 1 && findings[0]["line"] == 9, "{findings:?}");
}

#[test]
fn fix_skips_misindented_item_and_suppressed_argument() {
    let suppressed = "`echo $1`\n\n<!-- skills: ignore[accidental-argument] -->\n`gh pr view $0`";
    for sandbox in [
        create_tea_project("allowed-tools:\n  - Read\n   - Grep", ""),
        create_tea_project("", suppressed),
    ] {
        let before = sandbox.read_file(TEA);
        assert_ne!(summarize_findings(&sandbox, &["--unsafe-fixes"]), NO_FINDINGS);
        assert_eq!(sandbox.read_file(TEA), before);
    }
}

#[test]
fn fix_indents_and_quotes_value_at_column_one() {
    assert_fixed_text(
        "---\nname: tea\ndescription: Tea.\nwhen_to_use:\nFor \"tea\" at #4, it's time\n---\n",
        "---\nname: tea\ndescription: Tea.\nwhen_to_use:\n  'For \"tea\" at #4, it''s time'\n---\n",
    );
}
