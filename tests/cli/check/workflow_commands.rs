//! No output lets a skill's text run as a CI workflow command.
#![cfg(unix)]

use crate::sandbox::{Output, Sandbox};

const NAME: &str = "::error::boo";
const DESCRIPTION: &str = "::warning::a ##[error]b ##vso[task.complete]c";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let description = [DESCRIPTION; 8].join(" ");
    let text = format!("---\nname: tea\ndescription: \"{description}\"\n---\n  {DESCRIPTION}\n");
    sandbox.write_file(&format!(".claude/skills/{NAME}/SKILL.md"), &text);
    sandbox.write_file("../source/tea/SKILL.md", text);
    sandbox
}

#[test]
fn output_contains_no_workflow_command() {
    let sandbox = create_sandbox();
    let commands: [&[&str]; 13] = [
        &["list"],
        &["list", "--format", "json"],
        &["why", NAME],
        &["show", NAME],
        &["prompt"],
        &["budget"],
        &["match", "warning error"],
        &["validate"],
        &["validate", "--target", "all"],
        &["-C", ".claude/skills", "validate", "--format", "concise"],
        &["validate", "--format", "sarif"],
        &["validate", "--format", "x\n::error::boo"],
        &["import", "../source", "--yes"],
    ];
    for args in commands {
        let output = Output::from_command(sandbox.build_command(args).env("COLUMNS", "40"));
        let text = format!("{}\n{}", output.stdout, output.stderr);
        assert!(text.contains("::"), "{args:?}: {text}");
        for line in text.lines() {
            let is_command = line.trim_start().starts_with("::")
                || line.contains("##[")
                || line.contains("##vso[");
            assert!(!is_command, "{args:?}: {line}");
        }
    }
}

#[test]
fn json_values_and_file_contents_stay_exact() {
    let sandbox = create_sandbox();
    assert_eq!(sandbox.get_json(&["show", NAME])["description"], [DESCRIPTION; 8].join(" "));
    let expected = sandbox.read_file(&format!(".claude/skills/{NAME}/SKILL.md"));
    assert_eq!(sandbox.run(&["show", NAME, "SKILL.md"]).assert_success().stdout, expected);
}
