//! What the client supports, and what the server announces.

use serde_json::{Value, json};

use super::document::PositionEncoding;

pub const FIX_ALL_KIND: &str = "source.fixAll.skills";

#[derive(Clone, Copy, Default)]
pub struct ClientCapabilities {
    pub encoding: PositionEncoding,
    pub pulls_diagnostics: bool,
    pub refreshes_diagnostics: bool,
    pub watches_files: bool,
}

impl ClientCapabilities {
    /// Reads only the members that matter, so that a malformed other one does not fail the session.
    pub fn from_json(capabilities: &Value) -> Self {
        let names = capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut encodings = names.filter_map(|name| name.as_str()?.parse().ok());
        let workspace = &capabilities["workspace"];
        Self {
            encoding: encodings.next().unwrap_or_default(),
            pulls_diagnostics: capabilities["textDocument"]["diagnostic"].is_object(),
            refreshes_diagnostics: workspace["diagnostics"]["refreshSupport"] == true,
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
        }
    }

    pub fn build_initialize_result(self) -> Value {
        let mut capabilities = json!({
            "positionEncoding": self.encoding.to_string(),
            "textDocumentSync": {
                "openClose": true,
                "change": gen_lsp_types::TextDocumentSyncKind::Incremental,
                "save": true,
            },
            "codeActionProvider": { "codeActionKinds": ["quickfix", FIX_ALL_KIND] },
            "completionProvider": { "triggerCharacters": ["/", "(", "#", "`"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        if self.pulls_diagnostics {
            capabilities["diagnosticProvider"] = json!({
                "identifier": "skills",
                "interFileDependencies": true,
                "workspaceDiagnostics": false,
            });
        }
        let server_info = json!({ "name": "skills", "version": env!("CARGO_PKG_VERSION") });
        json!({ "capabilities": capabilities, "serverInfo": server_info })
    }
}

/// A link can point to any file, so every file is watched.
pub fn build_watcher_registration() -> Value {
    json!({ "registrations": [{
        "id": "skills-files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": [{ "globPattern": "**/*" }] },
    }] })
}
