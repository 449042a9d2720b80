//! A minimal LSP client for the real server.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Client<'a> {
    sandbox: &'a Sandbox,
    server: Child,
    messages: Receiver<Value>,
    /// The server's notifications and requests that no test has taken yet.
    backlog: VecDeque<Value>,
    texts: BTreeMap<String, String>,
    version: i32,
    pub capabilities: Value,
}

impl<'a> Client<'a> {
    /// Starts the server outside the repository, and sends nothing.
    pub fn spawn(sandbox: &'a Sandbox) -> Self {
        let mut command = sandbox.build_command(&["lsp", "--stdio"]);
        command.current_dir(sandbox.get_path("~/"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                let _ = sender.send(message);
            }
        });
        let (backlog, texts) = Default::default();
        Self { sandbox, server, messages, backlog, texts, version: 0, capabilities: Value::Null }
    }

    pub fn start(sandbox: &'a Sandbox, params: Value) -> Self {
        let mut client = Self::spawn(sandbox);
        client.capabilities = client.get_result("initialize", params)["capabilities"].take();
        client.send_notification("initialized", json!({}));
        client
    }

    /// A client that pulls diagnostics, and has no workspace.
    pub fn with_encoding(sandbox: &'a Sandbox, encoding: &str) -> Self {
        let general = json!({"positionEncodings": ["utf-7", encoding]});
        let capabilities = json!({"general": general, "textDocument": {"diagnostic": {}}});
        Self::start(sandbox, json!({"capabilities": capabilities}))
    }

    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self::with_encoding(sandbox, "utf-8")
    }

    pub fn get_uri(&self, path: &str) -> String {
        url::Url::from_file_path(self.sandbox.get_path(path)).unwrap().into()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_frame(&mut self, body: impl AsRef<[u8]>) {
        let body = body.as_ref();
        self.send_bytes(
            &[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
    }

    pub fn send_notification(&mut self, method: &str, params: Value) {
        self.send_frame(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Returns the whole response.
    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.send_frame(
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        self.wait_for_response()
    }

    #[track_caller]
    pub fn get_result(&mut self, method: &str, params: Value) -> Value {
        let response = self.send_request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn wait_for_response(&mut self) -> Value {
        self.wait_for_message(|message| message.get("method").is_none())
    }

    /// Returns the `params` of the next notification or request with `method`.
    pub fn wait_for_method(&mut self, method: &str) -> Value {
        self.wait_for_message(|message| message["method"] == method)["params"].take()
    }

    fn wait_for_message(&mut self, is_expected: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.backlog.iter().position(&is_expected) {
                return self.backlog.remove(index).unwrap();
            }
            self.backlog.push_back(self.messages.recv_timeout(TIMEOUT).unwrap());
        }
    }

    /// Opens the document, or replaces its text.
    pub fn set_text(&mut self, path: &str, text: &str) {
        if self.texts.insert(path.into(), text.into()).is_some() {
            return self.send_changes(path, json!([{"text": text}]));
        }
        let item = json!({"uri": self.get_uri(path), "languageId": "markdown", "version": 0, "text": text});
        self.send_notification("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub fn send_changes(&mut self, path: &str, changes: Value) {
        self.version += 1;
        let document = json!({"uri": self.get_uri(path), "version": self.version});
        let params = json!({"textDocument": document, "contentChanges": changes});
        self.send_notification("textDocument/didChange", params);
    }

    pub fn close_document(&mut self, path: &str) {
        self.texts.remove(path);
        let params = json!({"textDocument": {"uri": self.get_uri(path)}});
        self.send_notification("textDocument/didClose", params);
    }

    /// Sends `textDocument/METHOD` with `params` and the document's identifier.
    #[track_caller]
    pub fn query_document(&mut self, method: &str, path: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.get_uri(path)});
        self.get_result(&format!("textDocument/{method}"), params)
    }

    pub fn pull_diagnostics(&mut self, path: &str) -> Value {
        self.query_document("diagnostic", path, json!({}))["items"].take()
    }

    pub fn pull_rules(&mut self, path: &str) -> Vec<String> {
        collect_strings(&self.pull_diagnostics(path), "code")
    }

    /// Sets the text to `marked_text` without its `|`, and sends a request at that position.
    #[track_caller]
    pub fn query_cursor(&mut self, method: &str, path: &str, marked_text: &str) -> Value {
        let (before, after) = marked_text.split_once('|').unwrap();
        self.set_text(path, &format!("{before}{after}"));
        let position = compute_position(before, "utf-8");
        self.query_document(method, path, json!({"position": position}))
    }

    /// Closes stdin, and returns the exit code.
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.wait_for_exit();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    let length = header.strip_prefix("Content-Length: ")?.trim().parse().ok()?;
    output.read_line(&mut header).ok()?;
    serde_json::from_reader(output.take(length)).ok()
}

/// The member `key` of each of `items`.
pub fn collect_strings(items: &Value, key: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().into()).collect()
}

/// The position of the end of `prefix`.
pub fn compute_position(prefix: &str, encoding: &str) -> Value {
    let prefix = prefix.replace("\r\n", "\n").replace('\r', "\n");
    let line = prefix.rsplit('\n').next().unwrap();
    let character = match encoding {
        "utf-8" => line.len(),
        "utf-16" => line.encode_utf16().count(),
        _ => line.chars().count(),
    };
    json!({"line": prefix.matches('\n').count(), "character": character})
}

/// Applies `edits`, which are in ascending order and have UTF-8 positions.
pub fn apply_edits(text: &str, edits: &[Value]) -> String {
    let find_offset = |position: &Value| {
        let mut offsets = (0..=text.len()).filter(|&offset| text.is_char_boundary(offset));
        offsets.rfind(|&offset| compute_position(&text[..offset], "utf-8") == *position).unwrap()
    };
    let mut edited = text.to_owned();
    for edit in edits.iter().rev() {
        let span = find_offset(&edit["range"]["start"])..find_offset(&edit["range"]["end"]);
        edited.replace_range(span, edit["newText"].as_str().unwrap());
    }
    edited
}
