//! `validate` checks every skills directory that `list` reads.

use super::{NO_FINDINGS, summarize_findings};
use crate::sandbox::Sandbox;

const PERSONAL_DIRECTORIES: [(&str, &[&str]); 5] = [
    ("claude-code", &[".claude/skills", ".claude/skill"]),
    ("codex", &[".codex/skills", ".agents/skills"]),
    ("gemini", &[".gemini/skills", ".agents/skills"]),
    ("copilot", &[".copilot/skills", ".agents/skills"]),
    (
        "opencode",
        &[
            ".config/opencode/skills",
            ".config/opencode/skill",
            ".opencode/skills",
            ".claude/skills",
        ],
    ),
];

#[test]
fn global_run_checks_each_personal_directory() {
    for (agent, directories) in PERSONAL_DIRECTORIES {
        let sandbox = Sandbox::new();
        for directory in directories {
            sandbox.write_file(&format!("~/{directory}/tea/SKILL.md"), "x");
        }
        let listed = sandbox.get_json(&["list", "-g", "--all", "--agent", agent]);
        assert_eq!(listed["skills"].as_array().unwrap().len(), directories.len(), "{agent}");
        let report = sandbox
            .run(&["validate", "-g", "--agent", agent, "--format", "json"])
            .assert_exit_code(1);
        assert_eq!(report.parse_json()["checked"], directories.len(), "{agent}");
    }
}

#[test]
fn personal_directory_follows_the_layout_of_its_agent() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.config/opencode/skill/drinks/tea");
    sandbox.write_skill("~/.codex/skills/mint").write_skill("~/.codex/skills/.system/bundled");
    for agent in ["opencode", "codex"] {
        assert_eq!(summarize_findings(&sandbox, &["-g", "--agent", agent]), NO_FINDINGS, "{agent}");
    }
}

#[test]
fn project_run_checks_directories_that_the_repository_search_skips() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file(".gitignore", "build/\n")
        .write_file("build/.claude/skills/tea/SKILL.md", "x");
    sandbox
        .run(&["-C", "build", "validate"])
        .assert_exit_code(1)
        .assert_stdout_contains("frontmatter-missing");

    sandbox.write_file("opencode.json", r#"{"skills": {"paths": ["../shared"]}}"#);
    sandbox.write_file("../shared/mint/SKILL.md", "x");
    sandbox
        .run(&["validate", "--agent", "opencode"])
        .assert_exit_code(1)
        .assert_stdout_contains("shared/mint/SKILL.md");
}
