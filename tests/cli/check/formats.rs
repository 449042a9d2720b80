//! The reporters.

use super::create_tea_project;
use crate::sandbox::{Sandbox, build_skill_text};

#[test]
fn text_format_shows_snippet_and_help() {
    let expected = "\
error[misspelt-key]: `allowed_tools` is not a key that agents read, so it has no effect
 --> .claude/skills/tea/SKILL.md:4:1
  |
4 | allowed_tools: Read
  | ^^^^^^^^^^^^^
  |
  = help: write `allowed-tools` (fixable with `--unsafe-fixes`)

";
    assert_eq!(
        create_tea_project("allowed_tools: Read", "").run(&["validate"]).assert_exit_code(1).stdout,
        expected
    );
}

#[test]
fn concise_format_prints_one_line() {
    let stdout =
        create_tea_project("", "語 [a](a.md)").run(&["lint", "--format", "concise"]).stdout;
    assert_eq!(
        stdout,
        ".claude/skills/tea/SKILL.md:5:7: warning[broken-link]: `a.md` does not exist\n"
    );
}

#[cfg(unix)]
#[test]
fn formats_escape_workflow_commands_and_control_characters() {
    let sandbox = Sandbox::new();
    sandbox.write_file(
        "a,b\n::error::x\x1b[2J\u{9b}/SKILL.md",
        "---\nname: \"%0A::warning::y\\n::stop-commands::z ##[error]\"\ndescription: d\n---\n",
    );
    let stdout = sandbox.run(&["validate", "--format", "github"]).stdout;
    assert_ne!(stdout, "");
    assert!(
        stdout.lines().all(|line| line.starts_with("::error file=a%2Cb\\n%3A%3Aerror")),
        "{stdout}"
    );
    assert!(stdout.contains("%250A") && !stdout.contains("##["), "{stdout}");
    for format in ["text", "concise", "json", "github", "sarif"] {
        sandbox
            .run(&["validate", "--format", format])
            .assert_exit_code(1)
            .assert_output_lacks("\x1b")
            .assert_output_lacks("\u{9b}");
    }
}

#[test]
fn sarif_has_rule_help_and_stable_fingerprints() {
    let sandbox = Sandbox::new();
    let get_sarif_run = |padding: &str| {
        sandbox.write_file("my tea/tea/SKILL.md", build_skill_text("tea") + padding + "[a](a.md)");
        sandbox.run(&["validate", "--format", "sarif"]).parse_json()["runs"][0].clone()
    };
    let (run, shifted) = (get_sarif_run(""), get_sarif_run("\n\n"));
    let (result, location) =
        (&run["results"][0], &run["results"][0]["locations"][0]["physicalLocation"]);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(
        [&rule["id"], &result["level"], &location["artifactLocation"]["uri"]],
        ["broken-link", "warning", "my%20tea/tea/SKILL.md"]
    );
    assert!(rule["help"]["markdown"].as_str().unwrap().contains("Bad:"));
    assert_eq!(result["partialFingerprints"], shifted["results"][0]["partialFingerprints"]);
    assert_ne!(result["locations"], shifted["results"][0]["locations"]);
}
