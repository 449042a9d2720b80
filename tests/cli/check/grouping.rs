//! Findings with one cause in several files, and the counts by rule.

use serde_json::json;

use super::precision::write_skill;
use super::{NO_FINDINGS, get_findings, summarize_findings};
use crate::sandbox::Sandbox;

fn create_collection(skill_count: usize, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for index in 0..skill_count {
        write_skill(&sandbox, &format!("skills/tea-{index}"), "", body);
    }
    sandbox
}

#[test]
fn copy_of_a_skill_is_another_location_of_the_original() {
    let sandbox = create_collection(1, "[a](gone.md)");
    write_skill(&sandbox, ".agents/skills/tea-0", "", "[a](gone.md)");
    let findings = get_findings(&sandbox, &[]);
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["path"], "skills/tea-0/SKILL.md");
    assert_eq!(findings[0]["other_locations"][0]["path"], ".agents/skills/tea-0/SKILL.md");
    assert_eq!(sandbox.run_line("validate --format concise").stdout.lines().count(), 2);
}

#[test]
fn translations_have_one_finding_for_each_rule() {
    let sandbox = create_collection(5, "");
    for index in 0..5 {
        let body = format!("[a](gone-{index}.md)");
        write_skill(&sandbox, &format!("docs/ja/skills/tea-{index}"), "", &body);
    }
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning broken-link"]);
}

#[test]
fn long_report_groups_repeats_and_ends_with_statistics() {
    let sandbox = create_collection(40, "[a](gone.md)");
    let output = sandbox.run_line("validate").assert_stdout_contains("39 more findings");
    let last_row = output.stdout.trim_end().lines().last().unwrap();
    assert_eq!(
        Vec::from_iter(last_row.split_whitespace()),
        ["broken-link", "warning", "1", "40", "0"]
    );
    sandbox.run_line("validate --statistics").assert_output_lacks("gone.md");
    assert_eq!(
        sandbox.get_json(&["validate", "--statistics"])["statistics"],
        json!([{"rule": "broken-link", "severity": "warning", "count": 1, "locations": 40, "fixable": 0}])
    );
}

#[test]
fn configured_baseline_accepts_each_location_of_a_group() {
    let sandbox = create_collection(12, "[a](gone.md)");
    sandbox.write_file("skills.toml", "baseline = 'accepted.json'");
    sandbox.run_line("validate").assert_exit_code(2).assert_stderr_contains("accepted.json");
    sandbox.run_line("validate --write-baseline").assert_success();
    assert_eq!(summarize_findings(&sandbox, &["-C", "skills"]), NO_FINDINGS);
    assert_eq!(summarize_findings(&sandbox, &["--no-baseline"]), ["warning broken-link"]);

    write_skill(&sandbox, "skills/new", "", "[a](gone.md)");
    let findings = get_findings(&sandbox, &[]);
    assert_eq!(findings[0]["path"], "skills/new/SKILL.md");
    assert!(findings[0]["other_locations"].is_null());
}

#[test]
fn nested_fences_are_one_finding_but_unclosed_blocks_are_not() {
    for (body, expected_count) in [("```md\n```sh\nls\n```\n```\n# B", 1), ("```sh\nls", 3)] {
        let sandbox = Sandbox::new();
        for index in 0..3 {
            let body = "\n".repeat(index) + body;
            write_skill(&sandbox, &format!("skills/tea-{index}"), "", &body);
        }
        assert_eq!(get_findings(&sandbox, &[]).len(), expected_count, "{body}");
    }
}

#[test]
fn naming_convention_is_one_finding() {
    for (prefix, expected) in [("kit-", "error name-mismatch"), ("kit_", "error name-invalid")] {
        let sandbox = Sandbox::new();
        for index in 0..3 {
            let text = format!("---\nname: {prefix}{index}\ndescription: Brews tea.\n---\n");
            sandbox.write_file(&format!("skills/tea-{index}/SKILL.md"), text);
        }
        assert_eq!(summarize_findings(&sandbox, &[]), [expected]);
    }
}
