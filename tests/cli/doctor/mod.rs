//! `skills doctor` and `skills doctor --fix`.

mod findings;
mod fix;
mod properties;
mod symlinks;

use std::fs::File;
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

const TEA: &str = ".claude/skills/tea";
const SHARED_TEA: &str = ".agents/skills/tea";
const OLD_TIME: &str = "2025-01-01T00:00:00Z";
const SESSION_TIME: &str = "2025-06-01T00:00:00Z";

/// A skill with a description that shares no word with another skill's.
fn write_skill(sandbox: &Sandbox, directory: &str, word_count: usize, fields: &str) {
    let name = directory.rsplit('/').next().unwrap();
    let words: Vec<_> = (0..word_count).map(|index| format!("{name}x{index}")).collect();
    let text = format!("---\nname: {name}\ndescription: {}\n{fields}---\nBody.\n", words.join(" "));
    sandbox.write_file(&format!("{directory}/SKILL.md"), text);
}

/// As [`write_skill`], installed long before [`SESSION_TIME`].
fn write_old_skill(sandbox: &Sandbox, directory: &str, word_count: usize, fields: &str) {
    write_skill(sandbox, directory, word_count, fields);
    set_modified_time(sandbox, directory, OLD_TIME);
}

fn set_modified_time(sandbox: &Sandbox, directory: &str, time: &str) {
    let time = SystemTime::try_from(time.parse::<Timestamp>().unwrap()).unwrap();
    for path in [format!("{directory}/SKILL.md"), directory.into()] {
        File::open(sandbox.get_path(&path)).unwrap().set_modified(time).unwrap();
    }
}

/// A Claude Code session in `directory` at [`SESSION_TIME`], in which the model invokes `names`.
fn write_session(sandbox: &Sandbox, directory: &str, names: &[&str]) {
    let cwd = sandbox.get_path(directory);
    let id = directory.replace(['/', '.'], "-");
    let format_record = |kind: &str, index: usize, content: Value| {
        let message = json!({"role": kind, "content": content});
        let uuid = format!("{id}-{kind}-{index}");
        let record = json!({"type": kind, "uuid": uuid, "timestamp": SESSION_TIME, "cwd": cwd, "message": message});
        format!("{record}\n")
    };
    let mut text = format_record("user", 0, json!("Hello."));
    for (index, name) in (1..).zip(names) {
        let call_id = format!("{id}-{index}");
        let call =
            json!({"type": "tool_use", "id": call_id, "name": "Skill", "input": {"skill": name}});
        text += &format_record("assistant", index, json!([call]));
        text +=
            &format_record("user", index, json!([{"type": "tool_result", "tool_use_id": call_id}]));
    }
    sandbox.write_file(&format!("~/.claude/projects/{id}/session.jsonl"), text);
}

fn read_findings(sandbox: &Sandbox) -> Vec<Value> {
    let output = sandbox.run_line("doctor --format json");
    let findings = output.parse_json()["findings"].as_array().unwrap().clone();
    let has_warning = findings.iter().any(|finding| finding["severity"] == "warning");
    output.assert_exit_code(has_warning.into());
    findings
}

/// Each finding as `kind skill`.
fn list_findings(sandbox: &Sandbox) -> Vec<String> {
    read_findings(sandbox).iter().map(|finding| join_fields(finding, "kind")).collect()
}

/// Applies every fix, and returns each as `change skill`.
fn apply_fixes(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.get_json(&["doctor", "--fix", "--yes"]);
    report["items"].as_array().unwrap().iter().map(|item| join_fields(item, "change")).collect()
}

fn join_fields(row: &Value, key: &str) -> String {
    format!("{} {}", row[key].as_str().unwrap(), row["skill"].as_str().unwrap())
}

fn find_message(sandbox: &Sandbox, kind: &str, skill: &str) -> String {
    let findings = read_findings(sandbox);
    let finding = findings.iter().find(|row| row["kind"] == kind && row["skill"] == skill);
    finding.unwrap_or_else(|| panic!("{findings:#?}"))["message"].as_str().unwrap().into()
}

/// Leaves `character_count` of Claude Code's budget, beside its bundled skills.
fn set_free_budget(sandbox: &Sandbox, character_count: u64) {
    let bundled_size = sandbox.get_json(&["budget"])["listing"]["bundled"].as_u64().unwrap();
    let fraction = (bundled_size + character_count) as f64 / 3e6;
    let settings = json!({"skillListingBudgetFraction": fraction});
    sandbox.write_file("~/.claude/settings.json", settings.to_string());
}

fn assert_within_budget(sandbox: &Sandbox) -> Output {
    sandbox.run_line("budget --check").assert_success()
}
