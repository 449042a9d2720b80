//! A minimal MCP client for the real server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub const INVALID_PARAMS: i32 = -32602;
pub const RESOURCE_NOT_FOUND: i32 = -32002;

pub struct Client {
    server: Child,
    responses: BufReader<ChildStdout>,
    pub capabilities: Value,
}

impl Client {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut command = sandbox.build_command(&[&["serve"], args].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let responses = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, responses, capabilities: Value::Null };
        let handshake = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        client.capabilities = client.get_result("initialize", handshake)["capabilities"].take();
        client.send_message(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send_message(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// The response's `result`, or its JSON-RPC `error`.
    pub fn send_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.send_message(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut response = self.read_message();
        while response.get("id").is_none() {
            response = self.read_message();
        }
        assert_eq!(response["id"], 1, "{response}");
        match response["error"].take() {
            Value::Null => Ok(response["result"].take()),
            error => Err(error),
        }
    }

    /// The next response or notification.
    pub fn read_message(&mut self) -> Value {
        let mut line = String::new();
        self.responses.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn get_result(&mut self, method: &str, params: Value) -> Value {
        self.send_request(method, params).unwrap()
    }

    /// Asserts that a request fails with the JSON-RPC error `code`, and a message that has `reason`.
    #[track_caller]
    pub fn assert_error(&mut self, method: &str, params: Value, code: i32, reason: &str) {
        let error = self.send_request(method, params).unwrap_err();
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(reason), "no {reason:?} in {error}");
    }

    /// One field of each item that `KIND/list` returns.
    pub fn list_field(&mut self, kind: &str, field: &str) -> Vec<String> {
        let result = self.get_result(&format!("{kind}/list"), json!({}));
        result[kind]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].as_str().unwrap().into())
            .collect()
    }

    /// A tool's text, as an error if the tool failed.
    pub fn call_tool(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.get_result("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().into();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    pub fn load_skill(&mut self, name: &str) -> Result<String, String> {
        self.call_tool("load_skill", json!({"name": name}))
    }

    pub fn read_skill_file(&mut self, name: &str, path: &str) -> Result<String, String> {
        self.call_tool("read_skill_file", json!({"name": name, "path": path}))
    }
}

impl Drop for Client {
    /// Closing stdin is how a client ends a session.
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}
