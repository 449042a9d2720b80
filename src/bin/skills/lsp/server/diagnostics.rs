//! When diagnostics are computed, and how they reach the client.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gen_lsp_types::{Diagnostic, DocumentDiagnosticParams, PublishDiagnosticsParams};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Phase, Server};
use crate::lsp::document::{Document, parse_file_uri};
use crate::lsp::{convert, transport};

/// How long a check that no keystroke waits for is deferred, so that a burst of events needs one.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(100);
/// The minimum idle time between two scans for a client that does not watch files.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The interval is at least this many times the duration of a scan, which bounds the CPU share.
const POLL_INTERVAL_FACTOR: u32 = 50;
/// The same bound for a stream of file events, such as a build causes.
const RELOAD_DELAY_FACTOR: u32 = 4;

impl Server {
    pub(super) fn get_timeout(&self) -> Duration {
        match self.check_deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None if self.phase == Phase::Running
                && !self.client.watches_files
                && self.session.has_linted_buffers() =>
            {
                MIN_POLL_INTERVAL.max(self.scan_duration * POLL_INTERVAL_FACTOR)
            }
            None => Duration::MAX,
        }
    }

    pub(super) fn schedule_check(&mut self) {
        // A client that pulls requests this document itself, and only the others need the check.
        let delay = if self.client.pulls_diagnostics { DEBOUNCE_DELAY } else { Duration::ZERO };
        self.check_deadline = Some(Instant::now() + delay);
    }

    pub(super) fn schedule_reload(&mut self) {
        self.needs_reload = true;
        let delay = DEBOUNCE_DELAY.max(self.scan_duration * RELOAD_DELAY_FACTOR);
        self.check_deadline.get_or_insert(Instant::now() + delay);
    }

    pub(super) fn reload_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_reload) {
            self.session.reload_from_disk();
        }
    }

    pub(super) fn handle_timeout(&mut self) -> io::Result<()> {
        // Without a deadline, the timeout was the poll interval.
        self.needs_reload |= self.check_deadline.is_none();
        let (is_scan, start) = (self.needs_reload, Instant::now());
        self.update_diagnostics()?;
        if is_scan {
            self.scan_duration = start.elapsed();
        }
        Ok(())
    }

    fn compute_diagnostics(&mut self) -> BTreeMap<PathBuf, Vec<Diagnostic>> {
        self.reload_if_needed();
        let mut findings_by_path = self.session.check_buffers();
        let mut diagnostics = BTreeMap::new();
        for (path, document) in &self.documents {
            let findings = findings_by_path.remove(path).unwrap_or_default();
            diagnostics.insert(path.clone(), convert::build_diagnostics(document, &findings));
        }
        diagnostics
    }

    pub(super) fn pull_diagnostics(&mut self, params: &Value) -> serde_json::Result<Value> {
        let uri = DocumentDiagnosticParams::deserialize(params)?.text_document.uri;
        let entry =
            parse_file_uri(&uri.0).and_then(|path| self.compute_diagnostics().remove_entry(&path));
        let items = entry.as_ref().map_or(&[][..], |(_, diagnostics)| diagnostics);
        let report = json!({ "kind": "full", "items": items });
        self.known_diagnostics.extend(entry);
        Ok(report)
    }

    /// Pushes the pending diagnostics, so that they precede the reaction to the next message.
    pub(super) fn flush_pushed_diagnostics(&mut self) -> io::Result<()> {
        if self.check_deadline.is_some() && !self.client.pulls_diagnostics {
            self.update_diagnostics()?;
        }
        Ok(())
    }

    /// Pushes the diagnostics that changed, or tells a client that pulls to request them again.
    fn update_diagnostics(&mut self) -> io::Result<()> {
        self.check_deadline = None;
        let mut needs_refresh = false;
        for (path, diagnostics) in self.compute_diagnostics() {
            let previous = self.known_diagnostics.insert(path.clone(), diagnostics.clone());
            if previous.as_ref() == Some(&diagnostics) {
                continue;
            }
            if self.client.pulls_diagnostics {
                needs_refresh |= previous.is_some();
            } else if let Some(document) = self.documents.get(&path) {
                push_diagnostics(document, diagnostics)?;
            }
        }
        if needs_refresh && self.client.refreshes_diagnostics {
            self.send_request("workspace/diagnostic/refresh", Value::Null)?;
        }
        Ok(())
    }
}

pub(super) fn push_diagnostics(
    document: &Document,
    diagnostics: Vec<Diagnostic>,
) -> io::Result<()> {
    let (uri, version) = (document.uri.clone(), Some(document.version));
    let params = PublishDiagnosticsParams { uri, version, diagnostics };
    transport::send_notification("textDocument/publishDiagnostics", params)
}
