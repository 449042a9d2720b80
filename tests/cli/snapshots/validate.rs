//! `validate` and `rules`. Each rule's own output is in `tests/cases/snapshots/`.

use super::*;

snapshot_tests!(assert_text_and_json {
    validate_clean: create_project() => ["validate"];
    validate_findings: create_project_with_findings() => ["validate", "validate --select broken-link --strict"];
    validate_targets: create_project_with_findings() => ["validate .claude/skills/bread --target codex --target spec"];
    validate_fix_dry_run: create_project_with_findings() => ["validate --fix --dry-run", "validate --diff --unsafe-fixes"];
    validate_fix: create_project_with_findings() => ["validate --fix", "validate --unsafe-fixes --yes"];
    validate_baseline: create_project_with_findings() => ["validate --write-baseline", "cat skills-baseline.json", "validate --baseline skills-baseline.json"];
    validate_errors: Sandbox::new() => ["validate", "validate missing", "validate --select broken-lnk", "validate --baseline missing.json"];
    validate_invalid_config: write_files(create_project(), &[("skills.toml", "pedantic = 1\n")]) => ["validate"];
    rules_explanation: Sandbox::new() => ["rules description-truncated"];
    rules_unknown_rule: Sandbox::new() => ["rules broken-lnk"];
});

snapshot_tests!(assert_output {
    validate_formats: create_project_with_findings() => ["validate --format concise", "validate --format github"];
    rules_table: Sandbox::new() => ["rules"];
});

#[test]
fn validate_sarif() {
    let sandbox = create_project_with_findings();
    let output = sandbox.run(&["validate", "--format", "sarif"]).assert_exit_code(1);
    let mut report = output.parse_json();
    let driver = &mut report["runs"][0]["tool"]["driver"];
    driver["version"] = "[VERSION]".into();
    // Every rule is described in the same way, so one is enough.
    driver["rules"].as_array_mut().unwrap().retain(|rule| rule["id"] == "broken-link");
    let transcript = format!("{report:#}\n----- stderr -----\n{}", output.stderr);
    assert_transcript("validate_sarif", &sandbox, &transcript);
}
