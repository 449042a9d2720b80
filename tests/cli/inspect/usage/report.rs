//! The options and the output of `usage`, and the usage in `why` and `budget`.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::records::*;
use super::{create_sandbox, format_used_skills};
use crate::sandbox::Sandbox;

/// The model uses `tea` on 2026-01-05, and the user on 2026-03-10.
fn create_used_sandbox() -> Sandbox {
    let sandbox = create_sandbox(".claude/skills");
    let mut call = build_claude_call("toolu_1", "tea");
    call["timestamp"] = "2026-01-05T12:00:00Z".into();
    let records = [call, build_claude_prompt("u1", &format_claude_command("tea"))];
    write_claude_session(&sandbox, "session", "", &records);
    sandbox
}

#[test]
fn report_includes_unused_skills_and_period() {
    let sandbox = create_used_sandbox();
    let report = sandbox.get_json(&["usage"]);
    let get_fields = |index: usize| {
        Value::from_iter(
            ["count", "last_used", "by_agent"].map(|key| report["skills"][index][key].clone()),
        )
    };
    assert_eq!(get_fields(0), json!([2, TIME, {"claude-code": 2}]));
    assert_eq!(get_fields(2), json!([0, null, {}]));
    sandbox
        .run_line("usage")
        .assert_stdout_contains("unused")
        .assert_stderr_contains("3 skills: 1 used, 2 unused")
        .assert_stderr_contains("Claude Code: 1 transcript from 2026-01-05 to 2026-03-10.");
}

#[test]
fn cost_is_that_of_agent_in_use() {
    let sandbox = create_used_sandbox();
    let tokens = sandbox.get_json(&["usage", "tea"])["skills"][0]["tokens"].take();
    let budget = sandbox.get_json(&["budget"]);
    let skill = budget["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == "tea");
    assert_eq!(tokens, skill.unwrap()["tokens"]["listing"]);
}

#[test]
fn disabled_skill_is_not_called_unused() {
    let sandbox = create_used_sandbox();
    sandbox.write_skill(".claude/skills-disabled/chai");
    let output = sandbox.run_line("usage").assert_stdout_contains("chai 0 0 disabled");
    output.assert_stderr_contains("2 unused").assert_stderr_contains("1 disabled or not loaded");
}

#[test]
fn since_takes_date_time_or_duration() {
    let sandbox = create_used_sandbox();
    let list_skills = |since| format_used_skills(&sandbox.get_json(&["usage", "--since", since]));
    assert_eq!(list_skills("2026-02-01"), ["tea 1 model=0 user=1"]);
    assert_eq!(list_skills("2026-01-05T12:00:01Z"), ["tea 1 model=0 user=1"]);
    assert_eq!(list_skills("100y"), ["tea 2 model=1 user=1"]);
    assert_eq!(list_skills("1d"), [""; 0]);
    sandbox
        .run_line("usage --since 30")
        .assert_exit_code(2)
        .assert_stderr_contains("such as 12h, 30d");
    sandbox
        .run_line("usage --since 2999-01-01")
        .assert_exit_code(2)
        .assert_stderr_contains("future");
}

#[test]
fn name_lists_each_invocation() {
    let sandbox = create_used_sandbox();
    sandbox
        .run_line("usage t*")
        .assert_stdout_contains(
            "Used 2 times from 2026-01-05 to 2026-03-10 (1 by the model, 1 by you)",
        )
        .assert_stdout_contains("claude-code user .");
    assert_eq!(
        sandbox.get_json(&["usage", "tea"])["skills"][0]["invocations"][1]["trigger"],
        "model"
    );
    sandbox.run_line("usage teaa").assert_exit_code(1).assert_stderr_contains("did you mean `tea`");
}

#[test]
fn agent_option_selects_transcripts() {
    let sandbox = create_used_sandbox();
    let report = sandbox.get_json(&["usage", "--agent", "copilot"]);
    assert_eq!(format_used_skills(&report), [""; 0]);
    assert_eq!(report["skills"][0]["period"], Value::Null);
    sandbox
        .run_line("usage --agent cursor")
        .assert_exit_code(2)
        .assert_stderr_contains("transcript format");
}

#[test]
fn output_never_contains_prompt() {
    let sandbox = create_used_sandbox();
    for line in
        ["usage -vv", "usage tea -vv", "usage tea --format json", "why tea -vv", "budget -vv"]
    {
        assert!(
            !format!("{:?}", sandbox.run_line(line).assert_success()).contains(SECRET),
            "{line}"
        );
    }
}

#[test]
fn why_and_budget_show_usage_only_with_transcripts() {
    let sandbox = create_used_sandbox();
    sandbox.run_line("why tea").assert_stdout_contains("Used 2 times");
    sandbox.run_line("why idle").assert_stdout_contains("Not used from 2026-01-05 to 2026-03-10.");
    sandbox
        .run_line("budget")
        .assert_stdout_contains("USES")
        .assert_stdout_contains("2 skills were not used");
    assert_eq!(sandbox.get_json(&["why", "tea"])["copies"][0]["usage"]["count"], 2);
    let sandbox = create_sandbox(".claude/skills");
    for line in ["why tea", "budget", "why tea --format json", "budget --format json"] {
        let stdout = sandbox.run_line(line).stdout.to_lowercase();
        assert!(["used", "uses", "usage"].iter().all(|word| !stdout.contains(word)), "{stdout}");
    }
}

#[test]
fn why_reports_its_size_limit() {
    let sandbox = create_used_sandbox();
    let older_path = sandbox.get_path("~/.claude/projects/project/session.jsonl");
    std::fs::File::options()
        .write(true)
        .open(older_path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    let record =
        format_claude_session(&sandbox, "", &[build_claude_prompt("u2", &"x".repeat(1 << 19))]);
    sandbox.write_file("~/.claude/projects/project/newer.jsonl", record.repeat(128));
    sandbox.run_line("why tea").assert_stdout_contains("Older transcripts were not read");
}
