//! The message loop, the lifecycle and the dispatch of requests.

mod diagnostics;
mod notifications;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use gen_lsp_types::{
    CodeActionParams, Diagnostic, MessageType, ShowMessageParams, TextDocumentPositionParams, Uri,
};
use lsp_server::{ErrorCode, Message, Request, Response, ResponseError};
use serde::Deserialize;
use serde_json::{Value, json};
use skills::ops::editor::EditorSession;

use super::capabilities::ClientCapabilities;
use super::document::{Document, parse_file_uri};
use super::requests::DocumentRequest;
use super::transport::{self, Incoming, build_error};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

pub struct Server {
    session: EditorSession,
    phase: Phase,
    client: ClientCapabilities,
    documents: BTreeMap<PathBuf, Document>,
    /// What the client has for each document. An entry is removed when its document changes.
    known_diagnostics: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// When the diagnostics are due to be computed; `None` if they are current.
    check_deadline: Option<Instant>,
    needs_reload: bool,
    /// How long the last check that scanned the disk took.
    scan_duration: Duration,
    sent_request_count: i32,
}

impl Server {
    pub fn new(session: EditorSession) -> Self {
        Self {
            session,
            phase: Phase::Uninitialized,
            client: ClientCapabilities::default(),
            documents: BTreeMap::new(),
            known_diagnostics: BTreeMap::new(),
            check_deadline: None,
            needs_reload: false,
            scan_duration: Duration::ZERO,
            sent_request_count: 0,
        }
    }

    /// Returns whether the client requested a shutdown before it ended the session.
    pub fn run(mut self, messages: &Receiver<Incoming>) -> io::Result<bool> {
        loop {
            // Queued messages come before a timeout, so consecutive edits are checked once.
            match messages.recv_timeout(self.get_timeout()) {
                Ok(Incoming::Message(Message::Notification(exit))) if exit.method == "exit" => {
                    break;
                }
                Ok(Incoming::Message(Message::Notification(notification))) => {
                    self.handle_notification(&notification)?;
                }
                Ok(Incoming::Message(Message::Request(request))) => {
                    self.flush_pushed_diagnostics()?;
                    let response_result = self.handle_request(&request);
                    transport::send_message(Response { id: request.id, response_result })?;
                }
                Ok(Incoming::Message(Message::Response(_))) => {}
                Ok(Incoming::Invalid { id, error }) => transport::send_rejection(&id, &error)?,
                Err(RecvTimeoutError::Timeout) => self.handle_timeout()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            for error in self.session.take_errors() {
                let message = format!("skills: {:#}", anyhow::Error::from(error));
                let params = ShowMessageParams { kind: MessageType::Error, message };
                transport::send_notification("window/showMessage", params)?;
            }
        }
        self.flush_pushed_diagnostics()?;
        Ok(self.phase == Phase::ShutDown)
    }

    fn handle_request(&mut self, request: &Request) -> Result<Value, ResponseError> {
        let Request { method, params, .. } = request;
        let result = match (self.phase, method.as_str()) {
            (Phase::Uninitialized, "initialize") => Ok(self.initialize(params)),
            (Phase::Uninitialized, _) => {
                let message = format!("`{method}` was sent before `initialize`");
                return Err(build_error(ErrorCode::ServerNotInitialized, message));
            }
            (Phase::ShutDown, _) | (_, "initialize") => {
                let previous =
                    if self.phase == Phase::ShutDown { "shutdown" } else { "initialize" };
                let message = format!("`{method}` was sent after `{previous}`");
                return Err(build_error(ErrorCode::InvalidRequest, message));
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.check_deadline = None;
                Ok(Value::Null)
            }
            (_, "textDocument/diagnostic") => self.pull_diagnostics(params),
            (_, "textDocument/codeAction") => CodeActionParams::deserialize(params).map(|params| {
                self.query_document(&params.text_document.uri, |request| {
                    json!(request.list_code_actions(&params))
                })
            }),
            (_, "textDocument/completion" | "textDocument/hover" | "textDocument/definition") => {
                TextDocumentPositionParams::deserialize(params).map(|params| {
                    self.query_document(&params.text_document.uri, |request| {
                        match method.as_str() {
                            "textDocument/completion" => {
                                json!(request.list_completions(params.position))
                            }
                            "textDocument/hover" => json!(request.find_hover(params.position)),
                            _ => json!(request.find_definition(params.position)),
                        }
                    })
                })
            }
            _ => {
                let message = format!("the method `{method}` is not supported");
                return Err(build_error(ErrorCode::MethodNotFound, message));
            }
        };
        result.map_err(|cause| {
            build_error(ErrorCode::InvalidParams, format_params_error(method, &cause))
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Running;
        self.client = ClientCapabilities::from_json(&params["capabilities"]);
        let mut directories = parse_workspace_folders(&params["workspaceFolders"]);
        if directories.is_empty() {
            directories.extend(params["rootUri"].as_str().and_then(parse_file_uri));
        }
        for directory in directories {
            self.session.add_workspace_directory(directory);
        }
        self.client.build_initialize_result()
    }

    /// Null for a document that is not open.
    fn query_document(&mut self, uri: &Uri, query: impl FnOnce(DocumentRequest) -> Value) -> Value {
        self.reload_if_needed();
        let entry = parse_file_uri(&uri.0).and_then(|path| self.documents.get_key_value(&path));
        let Some((path, document)) = entry else { return Value::Null };
        query(DocumentRequest { session: &mut self.session, path, document })
    }

    fn send_request(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.sent_request_count += 1;
        transport::send_message(Request::new(self.sent_request_count.into(), method.into(), params))
    }
}

fn parse_workspace_folders(entries: &Value) -> Vec<PathBuf> {
    let entries = entries.as_array().into_iter().flatten();
    entries.filter_map(|entry| parse_file_uri(entry["uri"].as_str()?)).collect()
}

fn format_params_error(method: &str, cause: &serde_json::Error) -> String {
    format!("the `params` of `{method}` are invalid: {cause}")
}
