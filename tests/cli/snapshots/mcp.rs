//! `serve`: the response to each MCP request.

use serde_json::Value;

use super::*;
use crate::engine::client::Client;

/// One snapshot of a session. Each of `requests` is a method, a space, and the JSON parameters.
fn assert_responses(name: &str, create_sandbox: impl Fn() -> Sandbox, requests: &[&str]) {
    let sandbox = create_sandbox();
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    let mut transcript = String::new();
    for request in requests {
        let (method, params) = request.split_once(' ').unwrap();
        let (kind, body) = match client.send_request(method, params.parse::<Value>().unwrap()) {
            Ok(result) => ("result", result),
            Err(error) => ("error", error),
        };
        writeln!(transcript, "> {request}\n{kind}: {body:#}\n").unwrap();
    }
    assert_transcript(name, &sandbox, &transcript);
}

snapshot_tests!(assert_responses {
    mcp_tools_list: create_project() => ["tools/list {}"];
    mcp_tools_call: create_project() => [
        r#"tools/call {"name": "load_skill", "arguments": {"name": "tea"}}"#,
        r#"tools/call {"name": "read_skill_file", "arguments": {"name": "tea", "path": "references/times.md"}}"#,
        r#"tools/call {"name": "search_skills", "arguments": {"query": "oolong"}}"#,
    ];
    mcp_proposals: create_project() => [
        r#"tools/call {"name": "propose_skill", "arguments": {"name": "tea", "files": [{"path": "cups.md", "content": "Porcelain."}]}}"#,
        r#"tools/call {"name": "propose_skill", "arguments": {"name": "soup", "files": [{"path": "SKILL.md", "content": "Stir."}]}}"#,
        r#"tools/call {"name": "propose_skill", "arguments": {"name": "soup", "files": []}}"#,
    ];
    mcp_prompts: create_project() => [
        "prompts/list {}",
        r#"prompts/get {"name": "bread", "arguments": {"arguments": "rye"}}"#,
    ];
    mcp_resources: create_project() => [
        "resources/list {}",
        r#"resources/read {"uri": "skill://tea/references/times.md"}"#,
        r#"resources/directory/read {"uri": "skill://tea"}"#,
        "skills/list {}",
        r#"skills/get {"uri": "skill://tea/SKILL.md"}"#,
    ];
    mcp_errors: create_project() => [
        r#"tools/call {"name": "load_skill", "arguments": {"name": "bred"}}"#,
        r#"tools/call {"name": "load_skill", "arguments": {}}"#,
        r#"tools/call {"name": "read_skill_file", "arguments": {"name": "tea", "path": "../bread/SKILL.md"}}"#,
        r#"tools/call {"name": "unknown", "arguments": {}}"#,
        r#"prompts/get {"name": "bred"}"#,
        r#"prompts/list {"cursor": "invalid"}"#,
        r#"resources/read {"uri": "skill://tea/missing.md"}"#,
        r#"skills/get {"uri": "skill://soup/SKILL.md"}"#,
        "unknown/method {}",
    ];
});

snapshot_tests!(assert_output {
    serve_without_session: create_project() => ["serve"];
});

#[test]
fn mcp_initialize() {
    let sandbox = create_project();
    let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}"#;
    let notification = r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#;
    sandbox.write_file("../session.jsonl", format!("{request}\n{notification}\n"));
    let transcript = run_line(&sandbox, "serve < ../session.jsonl");
    let transcript = transcript.replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "[VERSION]");
    assert_transcript("mcp_initialize", &sandbox, &transcript);
}
