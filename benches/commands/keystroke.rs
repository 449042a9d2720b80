//! Times one keystroke in a running language server, from the edit to its diagnostics.

use std::io::{BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use wait4::Wait4;

use crate::workspace::{SKILLS_DIRECTORY, Workspace};

const KEYSTROKE_COUNT: usize = 101;

/// Returns the median latency, and the server's peak memory in bytes.
pub fn measure_keystrokes(workspace: &Workspace) -> anyhow::Result<(Duration, u64)> {
    let directory = workspace.get_project_path().join(SKILLS_DIRECTORY);
    let file = directory.join(&workspace.sample_name).join("SKILL.md");
    let uri = url::Url::from_file_path(&file).ok().context("the skill's path is relative")?;
    let uri = uri.as_str();
    let mut command = workspace.build_command(&workspace.binary, "project");
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = server.stdin.take().context("the server has no stdin")?;
    let mut output = BufReader::new(server.stdout.take().context("the server has no stdout")?);
    let mut exchange_message = |message: Message| {
        let mut frame = Vec::new();
        message.write(&mut frame)?;
        input.write_all(&frame)?;
        Message::read(&mut output)?.context("the server closed its stdout")
    };
    let initialize = Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} }));
    exchange_message(initialize.into())?;
    let mut get_diagnostics = |method: &str, params: Value| match exchange_message(
        Notification::new(method.into(), params).into(),
    )? {
        Message::Notification(published) => Ok(published.params),
        other => anyhow::bail!("the server sent {other:?} instead of diagnostics"),
    };
    let text = fs_err::read_to_string(&file)?;
    let item = json!({ "uri": uri, "languageId": "markdown", "version": 0, "text": text });
    get_diagnostics("textDocument/didOpen", json!({ "textDocument": item }))?;

    // Each keystroke lengthens the first value, which is the `name` that other rules also read.
    let position = json!({ "line": 1, "character": u16::MAX });
    let change = json!({ "range": { "start": position, "end": position }, "text": "X" });
    let mut latencies = Vec::new();
    for version in 1..=KEYSTROKE_COUNT {
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] });
        let start = Instant::now();
        let published = get_diagnostics("textDocument/didChange", params)?;
        latencies.push(start.elapsed());
        ensure!(published["version"] == version, "version {version} got {published}");
    }
    drop(input);
    latencies.sort();
    Ok((latencies[KEYSTROKE_COUNT / 2], server.wait4()?.rusage.maxrss))
}
