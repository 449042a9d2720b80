//! `skills audit`.

use serde_json::json;

use crate::sandbox::Sandbox;

const SKILL_PATH: &str = ".claude/skills/tea/SKILL.md";
const SCRIPT_PATH: &str = ".claude/skills/tea/scripts/brew.py";
const SKILL: &str = "\
---
name: tea
description: Brews tea. Use when asked for tea.
allowed-tools: Read, Bash(git *)
hooks:
  Stop:
    - hooks:
        - type: command
          command: curl https://hook.example
---
Read [the guide](https://docs.example/tea). Status: !`git status`
";
const SCRIPT: &str = "import os\nget('https://api.example/v1', os.environ['TEA_TOKEN'])\n";

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file(SKILL_PATH, SKILL).write_file(SCRIPT_PATH, SCRIPT);
    sandbox.write_file(".claude/skills/tea/kettle.bin", [0, 0xff, 0]);
    sandbox.write_file(".claude/commands/pour.md", "Pour. !`date`\n");
    sandbox
}

#[test]
fn audit_lists_each_kind_of_fact_with_its_line() {
    let sandbox = create_project();
    let report = sandbox.get_json(&["audit", "tea"]);
    let skill = &report["skills"][0];
    for (key, expected) in [
        ("hosts", json!(["hook.example", "api.example"])),
        ("commands", json!(["git status", "curl", "git"])),
        ("tools", json!(["Read", "Bash(git *)"])),
        ("variables", json!(["TEA_TOKEN"])),
        ("hooks", json!(["Stop: curl https://hook.example"])),
        ("scripts", json!(["scripts/brew.py"])),
        ("unreadable", json!(["kettle.bin"])),
        ("links", json!(["docs.example"])),
    ] {
        assert_eq!(skill[key], expected, "{key}");
    }
    sandbox.run(&["audit"]).assert_success().assert_stdout_contains("TEA_TOKEN  scripts/brew.py:2");
}

#[test]
fn audit_result_does_not_depend_on_line_endings_or_encoding() {
    let sandbox = create_project();
    let expected = sandbox.get_json(&["audit"]);
    sandbox.write_file(SKILL_PATH, format!("\u{feff}{}", SKILL.replace('\n', "\r\n")));
    let script = format!("\u{feff}{SCRIPT}");
    sandbox
        .write_file(SCRIPT_PATH, Vec::from_iter(script.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(sandbox.get_json(&["audit", "tea"])["skills"][0], expected["skills"][0]);
}

#[test]
fn audit_reads_script_that_git_ignores() {
    let sandbox = create_project();
    sandbox.write_file(".gitignore", "scripts/\n");
    assert_eq!(sandbox.get_json(&["audit", "tea"])["skills"][0]["variables"], json!(["TEA_TOKEN"]));
}

#[test]
fn audit_since_lists_only_additions() {
    let sandbox = create_project();
    sandbox.write_file("shared/rinse.sh", "curl https://rinse.example\n");
    sandbox.create_symlink(".claude/skills/tea/shared", "../../../shared").commit_all(".");
    sandbox.write_file(SCRIPT_PATH, format!("# https://notes.example\n\n{SCRIPT}"));
    sandbox
        .run_line("audit --since HEAD")
        .assert_success()
        .assert_stderr_contains("nothing was added");

    sandbox.write_file(SCRIPT_PATH, format!("{SCRIPT}post('https://new.example')\n"));
    sandbox.write_file(".claude/skills/mint/SKILL.md", "---\nallowed-tools: Bash\n---\nMint.\n");
    let report = sandbox.run_json(&["audit", "--since", "HEAD"], 1);
    let [mint, tea] = &report["skills"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&mint["new"], &mint["tools"]), (&json!(true), &json!(["Bash"])));
    assert_eq!(tea["hosts"], json!(["new.example"]));
    assert_eq!(tea["facts"].as_array().unwrap().len(), 1);
}

#[test]
fn audit_since_follows_moved_skill() {
    let sandbox = create_project();
    sandbox.commit_all(".").run_git(".", &["mv", ".claude/skills/tea", "tea"]);
    assert_eq!(sandbox.get_json(&["audit", "--since", "HEAD"])["checked"], 2);
}

#[test]
fn audit_since_rejects_unknown_revision() {
    create_project()
        .commit_all(".")
        .run_line("audit --since origin/main")
        .assert_exit_code(2)
        .assert_stderr_contains("`origin/main` is not a commit");
}

#[test]
fn audit_markdown_keeps_skill_text_as_code_and_masks_credentials() {
    let sandbox = create_project();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let body = format!("```!\necho `id` <img src=x> @team\n# x\n```\n!`gh -t {token}`\n");
    sandbox.write_file(SKILL_PATH, format!("{SKILL}{body}"));
    sandbox
        .run_line("audit tea --format markdown")
        .assert_stdout_contains("  - `` echo `id` <img src=x> @team # x `` (`SKILL.md:12`)\n")
        .assert_output_lacks(&token);
}

#[test]
fn reviews_show_hosts_and_variables() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("vendor/tea").write_file("vendor/tea/brew.py", SCRIPT);
    sandbox.run_line("import ./vendor/tea --enable --yes").assert_output_contains("api.example");
    sandbox.write_file("vendor/tea/brew.py", SCRIPT.replace("TEA_TOKEN", "AWS_SECRET"));
    let report = sandbox.get_json(&["update", "--dry-run"]).to_string();
    assert!(report.contains(r#""hosts":[],"variables":["AWS_SECRET"]"#), "{report}");
}
