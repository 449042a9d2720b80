//! Claude Code's transcripts, and damaged JSON Lines files in general.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::records::*;
use super::{create_sandbox, format_used_skills, list_used_skills};

const TEA: &str = ".claude/skills/tea";
const TRANSCRIPT: &str = "~/.claude/projects/project/session.jsonl";

#[test]
fn call_counts_once_across_forks_and_subagents() {
    let sandbox = create_sandbox(".claude/skills");
    let mut records = build_claude_use(&sandbox, "toolu_1", TEA);
    records.push(build_claude_prompt("u1", &format_claude_command("mint")));
    records.push(build_claude_body(&sandbox, None, ".claude/skills/mint"));
    let mut echo = build_claude_prompt("u2", &format_claude_command("mint"));
    echo["isMeta"] = true.into();
    records.push(echo);
    write_claude_session(&sandbox, "original", "", &records);
    // The second call in a session has no record with the directory.
    records.extend([build_claude_call("toolu_2", "tea"), build_claude_result("toolu_2", false)]);
    write_claude_session(&sandbox, "fork", "", &records);
    let subagent_records = build_claude_use(&sandbox, "toolu_3", TEA);
    write_claude_session(&sandbox, "original/subagents/agent-1", "", &subagent_records);
    assert_eq!(list_used_skills(&sandbox), ["tea 3 model=3 user=0", "mint 1 model=0 user=1"]);
}

#[test]
fn failed_calls_built_in_commands_and_quotations_are_not_uses() {
    let sandbox = create_sandbox(".claude/skills");
    sandbox.write_skill(".claude/skills/clear");
    let command = format_claude_command("idle");
    let quoted_call = build_claude_call("toolu_2", "idle").to_string();
    let records = [
        build_claude_call("toolu_1", "idle"),
        build_claude_result("toolu_1", true),
        build_claude_prompt(
            "u1",
            "<command-name>/clear</command-name>\n<command-args></command-args>",
        ),
        build_claude_prompt("u2", &format!("What does {command} mean?")),
        build_claude_prompt("u3", &format!("{command} is in my log")),
        build_claude_prompt("u4", &quoted_call),
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": command}]}}),
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": command}]}}),
    ];
    write_claude_session(&sandbox, "session", "", &records);
    let report = sandbox.get_json(&["usage"]);
    assert_eq!(format_used_skills(&report), [""; 0]);
    assert_eq!(report["agents"]["claude-code"]["skipped_record_count"], 0);
}

#[test]
fn command_file_and_forked_skill_count_without_directory() {
    let sandbox = create_sandbox(".claude/skills");
    sandbox.write_file(".claude/commands/brew.md", "Brew.\n");
    let mut caveat =
        build_claude_prompt("u2", "<local-command-caveat>Local.</local-command-caveat>");
    caveat["isMeta"] = true.into();
    let reply = "<local-command-stdout>ok</local-command-stdout>";
    let records = [
        build_claude_prompt("u1", &format_claude_command("brew")),
        caveat,
        build_claude_prompt("u3", "/mint fresh"),
        json!({"type": "system", "content": reply, "isForkedSkillReply": true}),
    ];
    write_claude_session(&sandbox, "session", "", &records);
    assert_eq!(list_used_skills(&sandbox), ["mint 1 model=0 user=1", "brew 1 model=0 user=1"]);
}

#[test]
fn invalid_records_are_skipped_and_counted() {
    let sandbox = create_sandbox(".claude/skills");
    let mut unknown_call = build_claude_call("toolu_1", "mint");
    unknown_call["message"]["content"][0]["input"] = json!({"renamed": SECRET});
    let text = [
        "\u{feff}{\"type\":\"future-record\"}\r\n\n\0\0\n".into(),
        format_claude_session(&sandbox, "", &[unknown_call]),
        format_claude_session(&sandbox, "", &build_claude_use(&sandbox, "toolu_2", TEA))
            .replace(SECRET, r"\ud83d"),
        r#"{"type":"assistant","mess"#.into(),
    ];
    sandbox.write_file(TRANSCRIPT, text.concat());
    assert_eq!(list_used_skills(&sandbox), ["tea 1 model=1 user=0"]);
    sandbox.run_line("usage").assert_stderr_contains("skipped 3 truncated or unknown records");
}

#[test]
fn call_in_line_over_size_limit_is_counted() {
    let sandbox = create_sandbox(".claude/skills");
    let text = format_claude_session(&sandbox, "", &build_claude_use(&sandbox, "toolu_1", TEA));
    let unshortenable_line = format!("{{\"numbers\":[{}0]}}\n", "0,".repeat(1 << 20));
    sandbox.write_file(
        TRANSCRIPT,
        unshortenable_line + &text.replace(SECRET, &r#"é\"\n"#.repeat(400_000)),
    );
    let report = sandbox.get_json(&["usage"]);
    assert_eq!(format_used_skills(&report), ["tea 1 model=1 user=0"]);
    assert_eq!(report["agents"]["claude-code"]["skipped_record_count"], 1);
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn truncated_transcript_keeps_every_complete_call(index: prop::sample::Index) {
        let sandbox = create_sandbox(".claude/skills");
        let records = ["a", "b", "c"].map(|id| build_claude_use(&sandbox, &format!("toolu_{id}"), TEA));
        let text = format_claude_session(&sandbox, "", &records.concat());
        let prefix = &text[..text.floor_char_boundary(index.index(text.len()))];
        sandbox.write_file(TRANSCRIPT, prefix);
        let (complete_lines, truncated_lines): (Vec<_>, Vec<_>) =
            prefix.lines().partition(|line| serde_json::from_str::<serde_json::Value>(line).is_ok());
        let report = sandbox.get_json(&["usage", "tea", "--agent", "claude-code"]);
        prop_assert_eq!(&report["skills"][0]["count"], complete_lines.len().div_ceil(3));
        prop_assert_eq!(&report["agents"]["claude-code"]["skipped_record_count"], truncated_lines.len());
    }
}
