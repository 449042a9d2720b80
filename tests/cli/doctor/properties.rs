//! `doctor --fix` on generated layouts, checked against each agent's catalog.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const DIRECTORIES: &[&str] = &[
    ".claude/skills",
    ".agents/skills",
    ".agents/skills/group",
    ".codex/skills",
    ".gemini/skills",
    ".github/skills",
    ".opencode/skills",
    "~/.claude/skills",
    "~/.agents/skills",
    "~/.copilot/skills",
];
const NAMES: &[&str] = &["tea", "mint", "sage"];
const AGENTS: &[&str] = &["claude-code", "codex", "gemini", "copilot", "opencode"];

/// The agent, the name and the content of each skill that loads.
fn list_loaded_skills(sandbox: &Sandbox) -> BTreeSet<[String; 3]> {
    let report = sandbox.get_json(&["list", "--agent", "all"]);
    let mut skills = BTreeSet::new();
    for row in report["skills"].as_array().unwrap() {
        if let (Some(path), Some("active")) = (row["path"].as_str(), row["status"].as_str()) {
            let [agent, name] = ["agent", "name"].map(|key| row[key].as_str().unwrap().into());
            skills.insert([agent, name, std::fs::read_to_string(path).unwrap()]);
        }
    }
    skills
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fix_changes_only_skills_that_plan_disables(
        copies in vec((select(DIRECTORIES), select(NAMES), select(&[3, 3, 3, 4][..])), 4..14),
        used_names in vec(select(NAMES), 0..3),
        disabled in proptest::option::of((select(AGENTS), select(NAMES))),
        has_openclaw: bool,
    ) {
        let sandbox = Sandbox::new();
        for (directory, name, word_count) in copies {
            write_old_skill(&sandbox, &format!("{directory}/{name}"), word_count, "");
        }
        write_session(&sandbox, "", &used_names);
        if let Some((agent, name)) = disabled {
            // It fails, harmlessly, if the agent has no such skill.
            sandbox.run(&["disable", name, "--agent", agent]);
        }
        if has_openclaw {
            sandbox.write_file("~/.openclaw/x", "");
        }
        let read_files = || {
            let mut files = sandbox.read_tree("../");
            files.retain(|path, _| !path.starts_with("home/.local/"));
            files
        };
        let (start_files, mut expected) = (read_files(), list_loaded_skills(&sandbox));

        let report = sandbox.get_json(&["doctor", "--fix", "--yes"]);
        let items = report["items"].as_array().unwrap();
        for item in items.iter().filter(|item| item["change"] == "disable") {
            let agents = item["agents"].as_array().unwrap();
            prop_assert!(used_names.iter().all(|name| item["skill"] != *name));
            expected.retain(|[agent, name, _]| item["skill"] != *name || !agents.contains(&json!(agent)));
        }
        prop_assert_eq!(list_loaded_skills(&sandbox), expected);
        prop_assert_eq!(apply_fixes(&sandbox), [""; 0]);
        if !items.is_empty() {
            sandbox.run_line("undo").assert_success();
        }
        prop_assert_eq!(read_files(), start_files);
    }
}
