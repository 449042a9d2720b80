//! The review reports what the skill will be once installed.

use super::*;

const SOURCE: &str = "../up/skills/tea/SKILL.md";
const OUTSIDE: &str = "references/water.md`, which is not in its directory";

#[test]
fn import_review_reports_outside_files() {
    for citation in [
        "See `references/water.md`.",
        "See [water](references/water.md).",
        "Read ../../references/water.md first.",
        "Read `${CLAUDE_PLUGIN_ROOT}/references/water.md`.",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write_file(SOURCE, build_skill_text("tea") + citation)
            .write_file("../up/references/water.md", "");
        for source in [&commit_upstream(&sandbox), "../up/skills/tea"] {
            let review = sandbox.run(&["import", source, "--dry-run", "--brief"]);
            review
                .assert_success()
                .assert_stdout_contains(OUTSIDE)
                .assert_output_lacks("Findings none");
        }
    }
}

#[test]
fn import_review_distinguishes_source_file_from_example() {
    let sandbox = Sandbox::new();
    let body = "Tables: `data/water.csv`.\n\nUse a name such as `references/sample.md`.\n";
    sandbox
        .write_file(SOURCE, build_skill_text("tea") + body)
        .write_file("../up/data/water.csv", "");
    for source in ["../up", &commit_upstream(&sandbox)] {
        sandbox
            .run(&["import", source, "--dry-run", "--brief"])
            .assert_success()
            .assert_stdout_contains("needs `data/water.csv`")
            .assert_output_lacks("sample.md");
    }
}

#[test]
fn update_review_reports_new_outside_file() {
    let sandbox = Sandbox::new();
    sandbox.write_file(SOURCE, build_skill_text("tea")).write_file("../up/references/water.md", "");
    sandbox
        .run(&["import", &commit_upstream(&sandbox), "--yes"])
        .assert_success()
        .assert_stdout_contains("Findings none");
    commit_upstream(
        sandbox.write_file(SOURCE, build_skill_text("tea") + "See `references/water.md`.\n"),
    );
    sandbox.run_line("update --yes").assert_success().assert_stdout_contains(OUTSIDE);
}

#[test]
fn import_review_shows_every_finding_including_links_to_excluded_files() {
    let sandbox = Sandbox::new();
    let links: String = (0..8).map(|index| format!("[a](docs/{index}.md)\n")).collect();
    sandbox.write_file(SOURCE, build_skill_text("tea") + &links + "[settings](conf/.env)\n");
    sandbox.write_file("../up/skills/tea/conf/.env", "A=1\n");
    let review = sandbox.run_line("import ../up --dry-run --brief").assert_success();
    review
        .assert_stdout_contains("`docs/7.md` does not exist")
        .assert_stdout_contains("`conf/.env` does not exist");
}

#[test]
fn import_review_reports_missing_file_once() {
    for citation in [
        "Read [water](references/water.md).",
        "[Water](references/water.md) is one.\n\nSee `references/water.md`.",
        "Read [water](../references/water.md) and [milk](../references/water.md#milk).",
        "Read `${CLAUDE_SKILL_DIR}/references/water.md`.",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_file(SOURCE, build_skill_text("tea") + citation);
        sandbox
            .run_line("import ../up --dry-run --brief")
            .assert_success()
            .assert_stdout_contains(OUTSIDE)
            .assert_output_lacks("broken-link")
            .assert_output_lacks("script-missing")
            .assert_output_lacks("note[outside-reference]");
    }
}

#[test]
fn import_review_reports_other_broken_link_on_same_line() {
    let sandbox = Sandbox::new();
    let body = "Read [water](references/water.md) and [milk](docs/milk.md).";
    sandbox.write_file(SOURCE, build_skill_text("tea") + body);
    sandbox
        .run_line("import ../up --dry-run --brief")
        .assert_stdout_contains(OUTSIDE)
        .assert_stdout_contains("`docs/milk.md` does not exist");
}

#[test]
fn enable_review_lints_for_target_agent() {
    let sandbox = Sandbox::new();
    sandbox.write_file(SOURCE, build_skill_text("tea"));
    sandbox.run_line("import ../up --yes --enable --agent claude-code,gemini").assert_success();
    sandbox.replace_text(TEA, "name: tea\n", "name: tea\ndisable-model-invocation: true\n");
    sandbox.run_line("enable tea --dry-run").assert_stdout_contains("Findings none");
    sandbox
        .run_line("enable tea --dry-run --agent gemini")
        .assert_stdout_contains("target-ignores");
}

#[test]
fn enable_review_applies_project_limits_but_not_rule_levels() {
    let sandbox = create_imported_project(&["tea"]);
    sandbox.replace_text(TEA, "Boil", "[Milk](docs/milk.md). Boil");
    sandbox.write_file("skills.toml", "[limits]\nfiles = 1\n[rules]\nbroken-link = \"off\"\n");
    sandbox
        .run_line("enable tea --dry-run")
        .assert_stdout_contains("the limit is 1")
        .assert_stdout_contains("`docs/milk.md` does not exist");
}
