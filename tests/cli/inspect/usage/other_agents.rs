//! The transcripts of Codex, Gemini CLI and Copilot CLI.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;
use skills::util::hash::Hash;

use super::records::*;
use super::{create_sandbox, format_used_skills, list_used_skills};
use crate::sandbox::Output;

const ROLLOUT: &str = "~/.codex/sessions/2026/03/10/rollout-1.jsonl";

#[test]
fn codex_skill_counts_once_per_turn() {
    let sandbox = create_sandbox(".agents/skills");
    let records = [
        build_codex_turn(&sandbox, "t1"),
        build_codex_command("c1", "sed -n '1,20p' .agents/skills/tea/SKILL.md"),
        build_codex_command("c2", "sed -n '21,90p' .agents/skills/tea/SKILL.md"),
        build_codex_turn(&sandbox, "t2"),
        build_codex_skill_message(&sandbox, "tea", "skills.selected_skill_instructions"),
        build_codex_command("c3", "cat .agents/skills/tea/SKILL.md"),
        build_codex_skill_message(&sandbox, "idle", "user.text"),
    ];
    sandbox.write_file(ROLLOUT, format_lines(&records));
    sandbox.write_file("~/.codex/archived_sessions/rollout-fork.jsonl", format_lines(&records));
    let report = sandbox.get_json(&["usage"]);
    assert_eq!(format_used_skills(&report), ["tea 2 model=1 user=1"]);
    assert_eq!(report["skills"][0]["inferred"], 1);
    sandbox.run_line("usage").assert_stdout_contains("tea ~2");
}

#[test]
fn codex_use_is_inferred_only_from_reads_and_script_runs() {
    let sandbox = create_sandbox(".agents/skills");
    sandbox.write_skill("~/.agents/skills/mine");
    let commands = [
        ("cd .agents/skills/tea && nl -ba SKILL.md | head", 0),
        ("uv run .agents/skills/tea/scripts/brew.py --hot", 1),
        ("cat '.agents/skills/tea/SKILL.md' && npm test", 1),
        ("cat \"$HOME/.agents/skills/mine/SKILL.md\" ~/.agents/skills/mine/SKILL.md", 0),
        ("cat .agents/skills/idle/SKILL.md", 1),
        ("echo 'cat .agents/skills/idle/SKILL.md'; git add .agents/skills/idle/SKILL.md", 0),
        ("sed -i s/a/b/ .agents/skills/idle/SKILL.md", 0),
        ("cat > .agents/skills/idle/SKILL.md <<EOF\ncat .agents/skills/idle/SKILL.md\nEOF", 0),
        ("ls .agents/skills/idle/scripts/", 0),
    ];
    let mut records = Vec::new();
    for (index, (command, exit_status)) in commands.into_iter().enumerate() {
        let id = format!("call_{index}");
        records.push(build_codex_turn(&sandbox, &id));
        records
            .extend([build_codex_command(&id, command), build_codex_output(&id, exit_status, "")]);
    }
    let source =
        r#"await tools.exec_command({cmd: "cat SKILL.md", workdir: '.agents/skills/tea'})"#;
    let arguments =
        json!({"command": ["bash", "-lc", "cat .agents/skills/mint/SKILL.md"]}).to_string();
    records.extend(
        [
            json!({"type": "custom_tool_call", "name": "exec", "input": source}),
            json!({"type": "function_call", "name": "shell", "arguments": arguments}),
        ]
        .map(|payload| build_codex_record("response_item", payload)),
    );
    sandbox.write_file(ROLLOUT, format_lines(&records));
    let mut skills = list_used_skills(&sandbox);
    skills.sort();
    assert_eq!(skills, ["mine 1 model=1 user=0", "mint 1 model=1 user=0", "tea 4 model=4 user=0"]);
}

#[test]
fn codex_compressed_rollout_is_read_up_to_damage() {
    let sandbox = create_sandbox(".agents/skills");
    let frames = ["t1", "t2", "t3"].map(|id| {
        let records = [
            build_codex_turn(&sandbox, id),
            build_codex_command(id, "cat .agents/skills/tea/SKILL.md"),
        ];
        compress_to_vec(format_lines(&records).as_bytes(), CompressionLevel::Fastest)
    });
    let (path, bytes) = (format!("{ROLLOUT}.zst"), frames.concat());
    sandbox.write_file(&path, &bytes);
    assert_eq!(list_used_skills(&sandbox), ["tea 3 model=3 user=0"]);
    sandbox.write_file(&path, &bytes[..bytes.len() - 20]);
    assert_eq!(list_used_skills(&sandbox), ["tea 2 model=2 user=0"]);
    sandbox.run_line("usage").assert_success().assert_stderr_contains("cannot read the transcript");
}

#[test]
fn gemini_call_counts_once_despite_updates_and_rewinds() {
    let sandbox = create_sandbox(".gemini/skills");
    let call = build_gemini_call("c1", "tea", "success");
    let records = [
        build_gemini_call("c1", "tea", "scheduled"),
        call.clone(),
        json!({"$set": {"messages": [call]}}),
        json!({"$rewindTo": "message-c1"}),
        build_gemini_call("c2", "idle", "error"),
        build_gemini_call("c3", "tea", "success"),
        json!({"type": "user", "content": [{"text": SECRET}], "displayContent": [{"text": "/tea x"}]}),
    ];
    sandbox.write_file("~/.gemini/tmp/repo/chats/session-1.jsonl", format_lines(&records));
    sandbox.write_file("~/.gemini/tmp/repo/.project_root", format_path(&sandbox, ""));
    let other_records = format_lines(&[build_gemini_call("c4", "idle", "success")]);
    sandbox.write_file("~/.gemini/tmp/other/chats/session-2.jsonl", other_records);
    let registry = json!({"projects": {format_path(&sandbox, "../other"): "other"}});
    sandbox.write_file("~/.gemini/projects.json", registry.to_string());
    assert_eq!(list_used_skills(&sandbox), ["tea 2 model=1 user=1"]);
}

#[test]
fn gemini_json_document_belongs_to_project_with_its_hash() {
    let sandbox = create_sandbox(".gemini/skills");
    for (root, name) in [("", "tea"), ("../other", "idle")] {
        let hash = String::from(Hash::from_bytes(format_path(&sandbox, root)));
        let session =
            json!({"startTime": TIME, "messages": [build_gemini_call(name, name, "success")]});
        sandbox.write_file(
            &format!("~/.gemini/tmp/{hash}/chats/session-1.json"),
            format!("{session:#}"),
        );
    }
    assert_eq!(list_used_skills(&sandbox), ["tea 1 model=1 user=0"]);
}

#[test]
fn gemini_json_document_without_calls_gives_period() {
    let sandbox = create_sandbox(".gemini/skills");
    let end = "2026-03-12T12:00:00Z";
    let text = format!("{:#}", json!({"startTime": TIME, "lastUpdated": end, "messages": []}));
    sandbox.write_file("~/.gemini/tmp/repo/chats/session-1.json", &text);
    sandbox.write_file("~/.gemini/tmp/repo/chats/session-2.json", &text[..text.len() - 5]);
    let summary = sandbox.get_json(&["usage"])["agents"]["gemini"].take();
    assert_eq!(summary["period"], json!({"start": TIME, "end": end}));
    assert_eq!(summary["skipped_record_count"], 1);
}

#[test]
fn copilot_counts_first_and_repeated_invocations() {
    let sandbox = create_sandbox(".agents/skills");
    let events = [
        ("e1", "skill.invoked", "user-invoked"),
        ("e2", "skill.invoked_ref", "agent-invoked"),
        ("e3", "skill.invoked", "context-load"),
        ("e4", "skill.context_delivered_ref", "agent-invoked"),
    ];
    let events = events.map(|(id, kind, trigger)| build_copilot_event(&sandbox, id, kind, trigger));
    sandbox.write_file("~/.copilot/session-state/s/events.jsonl", format_lines(&events));
    assert_eq!(list_used_skills(&sandbox), ["tea 3 model=1 user=1"]);
}

#[test]
fn variables_relocate_transcripts() {
    let sandbox = create_sandbox(".agents/skills");
    sandbox.write_skill(".claude/skills/tea");
    let claude_text = format_claude_session(&sandbox, "", &[build_claude_call("toolu_1", "tea")]);
    let codex_record = build_codex_skill_message(&sandbox, "tea", "skills.selected");
    let copilot_event = build_copilot_event(&sandbox, "e1", "skill.invoked", "user-invoked");
    let mut command = sandbox.build_command(&["usage", "--format", "json"]);
    for (variable, path, text) in [
        ("CLAUDE_CONFIG_DIR", "projects/p/s.jsonl", claude_text),
        ("CODEX_HOME", "sessions/rollout.jsonl", format_lines(&[codex_record])),
        ("COPILOT_HOME", "session-state/s/events.jsonl", format_lines(&[copilot_event])),
        (
            "GEMINI_CLI_HOME",
            ".gemini/tmp/p/chats/s.jsonl",
            format_lines(&[build_gemini_call("c", "tea", "success")]),
        ),
    ] {
        sandbox.write_file(&format!("../{variable}/{path}"), text);
        command.env(variable, sandbox.get_path(&format!("../{variable}")));
    }
    let report = Output::from_command(&mut command).parse_json();
    let expected = json!({"claude-code": 1, "codex": 1, "copilot": 1, "gemini": 1});
    assert_eq!(report["skills"][0]["by_agent"], expected);
}
