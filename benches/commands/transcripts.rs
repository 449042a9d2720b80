//! Times `usage` on generated Claude Code transcripts, beside `grep -F` over the same files.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::cases::{Case, find_program, split_arguments};
use crate::workspace::{SKILLS_DIRECTORY, Workspace};

pub const SKILL_COUNT: u32 = 200;
pub const TOTAL_BYTES: usize = 1_000_000_000;
const PROJECT_COUNT: usize = 12;
const TURNS_PER_SKILL_USE: usize = 40;
/// Most tool results are short, and a few are whole files.
const RESULT_BYTES: [usize; 7] = [80, 300, 700, 1_500, 4_000, 9_000, 30_000];
const SOURCE_LINE: &str =
    "    let value = parse(\"command-line\", &input[1..])?; // Skips the name.\n";

pub fn build_cases(workspace: &Workspace) -> Vec<Case> {
    let build_case =
        |name, line: &str| Case { name, args: split_arguments(line), ..Case::default() };
    let mut cases = vec![build_case("usage", "usage")];
    if let Some(grep) = find_program("grep") {
        let case = build_case("grep -F", r#"-rFc "name":"Skill" ../home/.claude/projects"#);
        cases.push(Case { program: Some(grep), compared_with: Some("usage"), ..case });
    }
    cases.push(build_case("why NAME, with usage", &format!("why {}", workspace.sample_name)));
    cases.push(build_case("budget, with usage", "budget"));
    cases
}

/// Writes sessions of 20 to 700 turns, with `TOTAL_BYTES` in all.
pub fn write_transcripts(workspace: &Workspace) -> io::Result<()> {
    let project = workspace.get_project_path();
    let mut total_bytes = 0;
    for session_index in 0.. {
        if total_bytes >= TOTAL_BYTES {
            break;
        }
        let directory = workspace
            .get_path(&format!("home/.claude/projects/project-{}", session_index % PROJECT_COUNT));
        fs_err::create_dir_all(&directory)?;
        let mut file =
            BufWriter::new(fs_err::File::create(directory.join(format!("{session_index}.jsonl")))?);
        for turn_index in 0..20 + session_index * 37 % 680 {
            for record in build_turn(&project, session_index, turn_index) {
                let line = format!("{record}\n");
                total_bytes += line.len();
                file.write_all(line.as_bytes())?;
            }
        }
        file.flush()?;
    }
    Ok(())
}

/// A tool call and its result, and for a skill also its body.
fn build_turn(project: &Path, session_index: usize, turn_index: usize) -> Vec<Value> {
    let id = format!("toolu_{session_index:012}{turn_index:012}");
    let timestamp =
        format!("2026-03-{:02}T12:{:02}:00.000Z", 1 + session_index % 28, turn_index / 12);
    let build_record = |role: &str, block: Value| {
        let usage =
            json!({"input_tokens": 4, "cache_read_input_tokens": 81_250, "output_tokens": 310});
        json!({
            "parentUuid": id, "isSidechain": false, "type": role,
            "message": {"role": role, "content": [block], "usage": usage},
            "uuid": format!("{role}-{id}"), "timestamp": timestamp, "userType": "external",
            "cwd": project, "sessionId": session_index.to_string(), "gitBranch": "main",
        })
    };
    let build_exchange = |tool: &str, input: Value, output: &str| {
        vec![
            build_record(
                "assistant",
                json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
            ),
            build_record(
                "user",
                json!({"type": "tool_result", "tool_use_id": id, "content": output}),
            ),
        ]
    };
    let mut text =
        SOURCE_LINE.repeat(RESULT_BYTES[turn_index % RESULT_BYTES.len()] / SOURCE_LINE.len());
    // Some unrelated records pass the reader's prefilter.
    if !turn_index.is_multiple_of(20) {
        text = text.replace("command-line", "configuration");
    }
    if !turn_index.is_multiple_of(TURNS_PER_SKILL_USE) {
        return build_exchange("Read", json!({"file_path": project.join("src/main.rs")}), &text);
    }
    let name = format!("task-{:05}", (session_index + turn_index) % (SKILL_COUNT as usize / 2));
    let directory = project.join(SKILLS_DIRECTORY).join(&name);
    let text = format!("Base directory for this skill: {}\n\n{text}", directory.display());
    let mut body = build_record("user", json!({"type": "text", "text": text}));
    body["isMeta"] = true.into();
    body["sourceToolUseID"] = id.as_str().into();
    let mut records = build_exchange("Skill", json!({"skill": name}), "Launching skill");
    records.push(body);
    records
}
