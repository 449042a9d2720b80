//! Which copy of a skill a call belongs to.

use super::records::*;
use super::{create_sandbox, list_used_skills};

#[test]
fn same_name_in_other_project_is_not_a_use() {
    let sandbox = create_sandbox(".claude/skills");
    sandbox.write_skill("../other/.claude/skills/tea").write_skill("~/.claude/skills/mine");
    let records = [
        build_claude_use(&sandbox, "toolu_1", "../other/.claude/skills/tea"),
        build_claude_use(&sandbox, "toolu_2", "../deleted/.claude/skills/mint"),
        build_claude_use(&sandbox, "toolu_3", "~/.claude/skills/mine"),
        vec![build_claude_call("toolu_4", "idle")],
    ];
    write_claude_session(&sandbox, "session", "../other", &records.concat());
    assert_eq!(list_used_skills(&sandbox), ["mine 1 model=1 user=0"]);
    sandbox.run_line("usage").assert_stderr_contains("4 skills: 1 used, 3 without data.");
}

#[test]
fn report_names_the_copy_that_ran() {
    let sandbox = create_sandbox(".claude/skills");
    sandbox.write_skill("~/.claude/skills/tea");
    write_claude_session(
        &sandbox,
        "session",
        "",
        &build_claude_use(&sandbox, "toolu_1", ".claude/skills/tea"),
    );
    let copies = sandbox.get_json(&["usage", "tea"])["skills"][0]["copies"].take();
    assert_eq!((&copies[0]["count"], &copies[1]["count"]), (&0.into(), &1.into()));
    assert_eq!(copies[1]["path"], format_path(&sandbox, ".claude/skills/tea/SKILL.md"));
    sandbox
        .run_line("usage")
        .assert_stdout_contains("claude-code 1 from .claude/skills/tea/SKILL.md");
}

#[test]
fn use_follows_skill_to_worktree_and_disabled_directory() {
    let sandbox = create_sandbox(".claude/skills");
    sandbox.commit_all("").run_git("", &["worktree", "add", "-q", "../worktree"]);
    sandbox.write_skill(".claude/skills-disabled/chai");
    let records = [
        build_claude_use(&sandbox, "toolu_1", "../worktree/.claude/skills/tea"),
        build_claude_use(&sandbox, "toolu_2", ".claude/worktrees/deleted/.claude/skills/tea"),
        build_claude_use(&sandbox, "toolu_3", ".claude/skills/chai"),
    ];
    write_claude_session(&sandbox, "session", "../worktree", &records.concat());
    assert_eq!(list_used_skills(&sandbox), ["tea 2 model=2 user=0", "chai 1 model=1 user=0"]);
}

#[cfg(unix)]
#[test]
fn symlinks_to_one_file_are_one_copy() {
    let sandbox = create_sandbox(".agents/skills");
    sandbox.create_symlink(".claude/skills/tea", "../../.agents/skills/tea");
    write_claude_session(
        &sandbox,
        "session",
        "",
        &build_claude_use(&sandbox, "toolu_1", ".claude/skills/tea"),
    );
    let event = build_copilot_event(&sandbox, "e1", "skill.invoked", "user-invoked");
    sandbox.write_file("~/.copilot/session-state/s/events.jsonl", format_lines(&[event]));
    let skill = sandbox.get_json(&["usage"])["skills"][0].take();
    assert_eq!(skill["by_agent"], serde_json::json!({"claude-code": 1, "copilot": 1}));
    assert_eq!(skill["copies"].as_array().unwrap().len(), 1);
}
