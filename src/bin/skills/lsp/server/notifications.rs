//! The client's notifications: changes to documents, files and workspace folders.

use std::io;
use std::path::PathBuf;

use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, MessageType, TextDocumentItem, Uri,
};
use lsp_server::Notification;
use serde::Deserialize;
use serde_json::{Value, json};

use super::diagnostics::push_diagnostics;
use super::{Phase, Server, format_params_error, parse_workspace_folders};
use crate::lsp::document::{Document, parse_file_uri};
use crate::lsp::{capabilities, transport};

impl Server {
    pub(super) fn handle_notification(&mut self, notification: &Notification) -> io::Result<()> {
        let Notification { method, params } = notification;
        if self.phase != Phase::Running {
            return Ok(());
        }
        let result = match method.as_str() {
            "initialized" if self.client.watches_files => {
                return self.send_request(
                    "client/registerCapability",
                    capabilities::build_watcher_registration(),
                );
            }
            "textDocument/didOpen" => self.open_document(params),
            "textDocument/didChange" => self.change_document(params),
            "textDocument/didClose" => match DidCloseTextDocumentParams::deserialize(params) {
                Ok(params) => return self.close_document(&params.text_document.uri),
                Err(cause) => Err(cause),
            },
            "workspace/didChangeWorkspaceFolders" => {
                for directory in parse_workspace_folders(&params["event"]["removed"]) {
                    self.session.remove_workspace_directory(&directory);
                }
                for directory in parse_workspace_folders(&params["event"]["added"]) {
                    self.session.add_workspace_directory(directory);
                }
                self.schedule_reload();
                Ok(())
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.schedule_reload();
                Ok(())
            }
            _ => Ok(()),
        };
        let Err(cause) = result else { return Ok(()) };
        let message = format_params_error(method, &cause);
        transport::send_notification(
            "window/logMessage",
            json!({ "type": MessageType::Error, "message": message }),
        )
    }

    fn open_document(&mut self, params: &Value) -> serde_json::Result<()> {
        let item = TextDocumentItem::deserialize(&params["textDocument"])?;
        if let Some(path) = parse_file_uri(&item.uri.0) {
            let document = Document::new(item.uri, item.version, item.text, self.client.encoding);
            self.store_document(path, document);
        }
        Ok(())
    }

    fn change_document(&mut self, params: &Value) -> serde_json::Result<()> {
        let params = DidChangeTextDocumentParams::deserialize(params)?;
        let path = parse_file_uri(&params.text_document.text_document_identifier.uri.0);
        if let Some((path, mut document)) = path.and_then(|path| self.documents.remove_entry(&path))
        {
            params.content_changes.into_iter().for_each(|change| document.apply_change(change));
            document.version = params.text_document.version;
            self.store_document(path, document);
        }
        Ok(())
    }

    fn store_document(&mut self, path: PathBuf, document: Document) {
        self.session.set_buffer(&path, document.text());
        self.known_diagnostics.remove(&path);
        self.documents.insert(path, document);
        self.schedule_check();
    }

    fn close_document(&mut self, uri: &Uri) -> io::Result<()> {
        self.flush_pushed_diagnostics()?;
        let entry = parse_file_uri(&uri.0).and_then(|path| self.documents.remove_entry(&path));
        let Some((path, document)) = entry else { return Ok(()) };
        self.session.close_buffer(&path);
        self.known_diagnostics.remove(&path);
        self.schedule_check();
        if self.client.pulls_diagnostics { Ok(()) } else { push_diagnostics(&document, Vec::new()) }
    }
}
