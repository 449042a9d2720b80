//! The global `-q` and `-v` flags.

use std::fs::File;

use serde_json::json;

use super::create_two_skill_project;
use crate::sandbox::Output;

#[test]
fn quiet_suppresses_messages_but_not_data() {
    let sandbox = create_two_skill_project();
    sandbox.write_file("skills.toml", "[triggers.tee]\nterms = ['chai']");
    let normal = sandbox.run(&["match", "tea"]).assert_success();
    assert!(normal.stderr.contains("warning: "));
    let quiet = sandbox.run(&["match", "tea", "-q"]).assert_success();
    assert_eq!((quiet.stdout, quiet.stderr), (normal.stdout, String::new()));
    assert_eq!(sandbox.run(&["-q", "disable", "tea"]).assert_success().stderr, "");
}

#[test]
fn quiet_keeps_errors_with_hints() {
    let output = create_two_skill_project().run(&["-q", "show", "bred"]).assert_exit_code(1);
    assert!(output.stderr.starts_with("error: "), "{}", output.stderr);
    assert!(output.stderr.contains("hint: did you mean `bread`?"), "{}", output.stderr);
}

#[test]
fn verbose_logs_escaped_events_to_stderr() {
    let sandbox = create_two_skill_project();
    sandbox.write_described_skill("a\u{202e}b", "Reverses text.", "");
    let normal = sandbox.run(&["match", "tea"]).assert_success();
    let debug = sandbox.run(&["match", "tea", "-v"]).assert_success();
    assert_eq!(debug.stdout, normal.stdout);
    assert!(debug.stderr.contains("loaded the catalog") && !debug.stderr.contains("TRACE"));
    let trace = sandbox.run(&["match", "tea", "-vv"]).assert_success();
    assert!(trace.stderr.contains("202e") && !trace.stderr.contains('\u{202e}'));
}

#[test]
fn verbose_omits_prompts() {
    let sandbox = create_two_skill_project();
    let session = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "search_skills", "arguments": {"query": "confidential"}}}),
    ];
    let event = [json!({"prompt": "brew confidential tea"})];
    for (command, messages) in [("serve", &session[..]), ("hook", &event[..])] {
        let lines: Vec<_> = messages.iter().map(ToString::to_string).collect();
        sandbox.write_file("../input", lines.join("\n") + "\n");
        let input = File::open(sandbox.get_path("../input")).unwrap();
        Output::from_command(sandbox.build_command(&["-vv", command]).stdin(input))
            .assert_success()
            .assert_stderr_contains("loaded the catalog")
            .assert_output_lacks("confidential");
    }
}
