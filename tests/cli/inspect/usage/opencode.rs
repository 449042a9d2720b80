//! OpenCode's database, in each state of its write-ahead log.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::records::{SECRET, format_path};
use super::{create_sandbox, format_used_skills, list_used_skills};
use crate::sandbox::{Output, Sandbox};

const DATABASE: &str = "~/.local/share/opencode/opencode.db";
const MILLISECONDS: i64 = 1_773_144_000_000;
const EXPECTED: [&str; 1] = ["tea 2 model=1 user=1"];

/// A session and its fork. The rows stay in the log until the connection closes.
fn create_database(sandbox: &Sandbox, path: &str) -> Connection {
    let connection = Connection::open(sandbox.create_parent_directories(path)).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id text PRIMARY KEY, directory text);
        CREATE TABLE message (id text PRIMARY KEY, time_created integer, data text);
        CREATE TABLE part (message_id text, session_id text, time_created integer, data text);";
    connection.execute_batch(schema).unwrap();
    let format_directory = |name| format_path(sandbox, &format!(".opencode/skills/{name}"));
    let build_call = |name, status: &str| {
        let (input, metadata) = (json!({"name": name}), json!({"dir": format_directory(name)}));
        let time = json!({"start": MILLISECONDS});
        let state = json!({"status": status, "input": input, "metadata": metadata, "time": time});
        json!({"type": "tool", "tool": "skill", "callID": name, "state": state})
    };
    let build_text = |name, suffix: &str| {
        let text =
            format!("Boil.\n\nBase directory for this skill: {}\n{suffix}", format_directory(name));
        json!({"type": "text", "text": text})
    };
    let footer = format!("Relative paths in this skill are relative to it.\n\n{SECRET}");
    let parts: [(&str, Value); 5] = [
        ("assistant", build_call("tea", "completed")),
        ("assistant", build_call("idle", "error")),
        ("user", build_text("tea", &footer)),
        ("user", build_text("idle", "What does that mean?")),
        ("assistant", build_text("idle", &footer)),
    ];
    for (session_id, delay) in [("original", 0), ("fork", 9_000)] {
        let session = (session_id, format_path(sandbox, ""));
        connection.execute("INSERT INTO session VALUES (?, ?)", session).unwrap();
        for (index, (role, data)) in parts.iter().enumerate() {
            let id = format!("{session_id}-{index}");
            let message = (&id, MILLISECONDS, json!({"role": role}).to_string());
            connection.execute("INSERT INTO message VALUES (?, ?, ?)", message).unwrap();
            let part = (&id, session_id, MILLISECONDS + delay, data.to_string());
            connection.execute("INSERT INTO part VALUES (?, ?, ?, ?)", part).unwrap();
        }
    }
    connection
}

#[track_caller]
fn assert_read_without_changes(sandbox: &Sandbox) {
    let files = sandbox.read_tree("~/");
    assert_eq!(list_used_skills(sandbox), EXPECTED);
    assert!(sandbox.read_tree("~/") == files, "`usage` changed or created a file");
}

#[test]
fn database_is_unchanged_with_live_log_and_without_log() {
    let sandbox = create_sandbox(".opencode/skills");
    let connection = create_database(&sandbox, DATABASE);
    assert_eq!(list_used_skills(&sandbox), EXPECTED);
    assert_read_without_changes(&sandbox);
    drop(connection);
    assert!(!sandbox.get_path(&format!("{DATABASE}-wal")).exists());
    assert_read_without_changes(&sandbox);
}

#[test]
fn log_of_crashed_process_is_read_with_or_without_its_index() {
    let sandbox = create_sandbox(".opencode/skills");
    let _connection = create_database(&sandbox, "../live.db");
    for suffixes in [&["", "-wal"][..], &["-shm"]] {
        for suffix in suffixes {
            let bytes = std::fs::read(sandbox.get_path(&format!("../live.db{suffix}"))).unwrap();
            sandbox.write_file(&format!("{DATABASE}{suffix}"), bytes);
        }
        assert_read_without_changes(&sandbox);
    }
}

#[test]
fn variables_relocate_database() {
    let sandbox = create_sandbox(".opencode/skills");
    create_database(&sandbox, "../my data#1/opencode/opencode.db");
    for (variable, path) in
        [("XDG_DATA_HOME", "../my data#1"), ("OPENCODE_DB", "../my data#1/opencode/opencode.db")]
    {
        let mut command = sandbox.build_command(&["usage", "--format", "json"]);
        let report =
            Output::from_command(command.env(variable, sandbox.get_path(path))).parse_json();
        assert_eq!(format_used_skills(&report), EXPECTED);
    }
}

#[test]
fn invalid_database_is_a_warning() {
    let sandbox = create_sandbox(".opencode/skills");
    sandbox.write_file(DATABASE, "not SQLite ".repeat(100));
    sandbox
        .run_line("usage")
        .assert_success()
        .assert_stderr_contains("opencode.db`: file is not a database");
}
