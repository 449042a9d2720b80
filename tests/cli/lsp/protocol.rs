//! The lifecycle, and messages that violate the protocol.

use serde_json::{Value, json};

use super::client::Client;
use super::{SKILL, build_text};
use crate::sandbox::Sandbox;

#[test]
fn lifecycle_rejects_requests_before_initialize_and_after_shutdown() {
    let sandbox = Sandbox::new();
    let mut client = Client::spawn(&sandbox);
    assert_eq!(client.send_request("textDocument/hover", json!({}))["error"]["code"], -32002);
    let result = client.get_result("initialize", json!({"capabilities": {}}));
    assert_eq!(result["capabilities"]["positionEncoding"], "utf-16");
    assert_eq!(result["capabilities"]["textDocumentSync"]["change"], 2);
    assert_eq!(client.send_request("initialize", json!({}))["error"]["code"], -32600);
    assert_eq!(client.get_result("shutdown", Value::Null), Value::Null);
    assert_eq!(client.send_request("textDocument/hover", json!({}))["error"]["code"], -32600);
    client.send_notification("exit", Value::Null);
    assert_eq!(client.wait_for_exit(), Some(0));
}

#[test]
fn exit_status_is_1_without_shutdown() {
    let sandbox = Sandbox::new();
    let mut client = Client::new(&sandbox);
    client.send_notification("exit", Value::Null);
    assert_eq!(client.wait_for_exit(), Some(1));

    let mut client = Client::new(&sandbox);
    client.send_bytes(b"Content-Length: 18446744073709551615\r\n\r\n{");
    assert_eq!(client.wait_for_exit(), Some(1));
}

#[test]
fn session_continues_after_malformed_messages() {
    let sandbox = Sandbox::new();
    let mut client = Client::new(&sandbox);
    for (body, expected_id, expected_code) in [
        (&b"{\"id\": 1,"[..], Value::Null, -32700),
        (b"\"\xff\"", Value::Null, -32700),
        (b"", Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"id": 7}"#, json!(7), -32600),
        (br#"{"id": {}, "method": "shutdown"}"#, Value::Null, -32600),
        (br#"{"id": "a", "method": "tea/brew"}"#, json!("a"), -32601),
        (br#"{"id": 8, "method": "textDocument/hover", "params": 3}"#, json!(8), -32602),
    ] {
        client.send_frame(body);
        let response = client.wait_for_response();
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&expected_id, &json!(expected_code))
        );
    }
    client.send_bytes(b"no header\r\nContent-Length: many\r\n\r\n{}");
    client.send_notification("tea/brew", json!({}));
    client.send_notification("textDocument/didOpen", json!({"textDocument": 1}));
    let log = client.wait_for_method("window/logMessage");
    assert!(log["message"].as_str().unwrap().contains("textDocument/didOpen"), "{log}");
    client.send_changes("unopened.md", json!([{"text": ""}]));
    let position = json!({"line": 0, "character": 0});
    let params = json!({"textDocument": {"uri": "untitled:1"}, "position": position});
    assert_eq!(client.get_result("textDocument/hover", params), Value::Null);

    client.set_text(SKILL, &build_text("", ""));
    let end = json!({"line": u32::MAX, "character": u32::MAX});
    client
        .send_changes(SKILL, json!([{"range": {"start": end, "end": end}, "text": "[a](b.md)\n"}]));
    assert_eq!(client.pull_rules(SKILL), ["broken-link"]);
}
