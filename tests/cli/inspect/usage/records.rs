//! Transcript records in the shapes that the real agents write, reduced to the relevant fields.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub const TIME: &str = "2026-03-10T12:00:00Z";
/// A prompt or an argument, which must never be in any output.
pub const SECRET: &str = "private-words";

pub fn format_lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn format_path(sandbox: &Sandbox, path: &str) -> String {
    sandbox.get_path(path).display().to_string().trim_end_matches('/').into()
}

/// Adds the fields of every Claude Code record, unless a record has its own.
pub fn format_claude_session(sandbox: &Sandbox, cwd: &str, records: &[Value]) -> String {
    let mut records = records.to_vec();
    for record in &mut records {
        let fields = record.as_object_mut().unwrap();
        fields.entry("timestamp").or_insert(TIME.into());
        fields.entry("cwd").or_insert(format_path(sandbox, cwd).into());
    }
    format_lines(&records)
}

pub fn write_claude_session(sandbox: &Sandbox, name: &str, cwd: &str, records: &[Value]) {
    let path = format!("~/.claude/projects/project/{name}.jsonl");
    sandbox.write_file(&path, format_claude_session(sandbox, cwd, records));
}

pub fn build_claude_call(id: &str, skill: &str) -> Value {
    let input = json!({"skill": skill, "args": SECRET});
    let block = json!({"type": "tool_use", "id": id, "name": "Skill", "input": input});
    json!({"type": "assistant", "message": {"content": [block]}})
}

pub fn build_claude_result(id: &str, is_error: bool) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error});
    json!({"type": "user", "message": {"content": [block]}})
}

pub fn build_claude_body(sandbox: &Sandbox, id: Option<&str>, directory: &str) -> Value {
    let text =
        format!("Base directory for this skill: {}\n\n{SECRET}", format_path(sandbox, directory));
    let message = json!({"content": [{"type": "text", "text": text}]});
    json!({"type": "user", "isMeta": true, "sourceToolUseID": id, "message": message})
}

/// The three records of a successful call of the skill in `directory`.
pub fn build_claude_use(sandbox: &Sandbox, id: &str, directory: &str) -> Vec<Value> {
    vec![
        build_claude_call(id, directory.rsplit('/').next().unwrap()),
        build_claude_result(id, false),
        build_claude_body(sandbox, Some(id), directory),
    ]
}

pub fn build_claude_prompt(uuid: &str, text: &str) -> Value {
    json!({"type": "user", "uuid": uuid, "message": {"content": text}})
}

pub fn format_claude_command(name: &str) -> String {
    format!(
        "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n\
         <command-args>{SECRET}</command-args>"
    )
}

pub fn build_codex_record(kind: &str, payload: Value) -> Value {
    json!({"timestamp": TIME, "type": kind, "payload": payload})
}

pub fn build_codex_turn(sandbox: &Sandbox, id: &str) -> Value {
    build_codex_record("turn_context", json!({"turn_id": id, "cwd": format_path(sandbox, "")}))
}

pub fn build_codex_command(id: &str, command: &str) -> Value {
    let arguments = json!({"cmd": command}).to_string();
    build_codex_record(
        "response_item",
        json!({"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": id}),
    )
}

pub fn build_codex_output(id: &str, exit_status: u8, output: &str) -> Value {
    let output = format!("Process exited with code {exit_status}\nOutput:\n{output}");
    build_codex_record(
        "response_item",
        json!({"type": "function_call_output", "call_id": id, "output": output}),
    )
}

/// `kind` is the origin that Codex records for the text.
pub fn build_codex_skill_message(sandbox: &Sandbox, name: &str, kind: &str) -> Value {
    let file = format_path(sandbox, &format!(".agents/skills/{name}/SKILL.md"));
    let text = format!("<skill>\n<name>{name}</name>\n<path>{file}</path>\nBoil.\n</skill>");
    build_codex_record(
        "response_item",
        json!({
            "type": "message",
            "role": "user",
            "content": [{"type": "input_text", "text": text}],
            "internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]},
        }),
    )
}

pub fn build_gemini_call(id: &str, name: &str, status: &str) -> Value {
    let call =
        json!({"id": id, "name": "activate_skill", "args": {"name": name}, "status": status});
    json!({"id": format!("message-{id}"), "timestamp": TIME, "type": "gemini", "toolCalls": [call]})
}

pub fn build_copilot_event(sandbox: &Sandbox, id: &str, kind: &str, trigger: &str) -> Value {
    let path = format_path(sandbox, ".agents/skills/tea/SKILL.md");
    let data = json!({"name": "tea", "path": path, "trigger": trigger});
    json!({"type": kind, "data": data, "id": id, "timestamp": TIME})
}
