//! Reads and writes frames. Unlike the transport of `lsp-server`, it continues after a bad message.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message, Notification, ResponseError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const LENGTH_HEADER: &str = "content-length:";

pub enum Incoming {
    Message(Message),
    /// `id` is null where the message has none that can be read.
    Invalid {
        id: Value,
        error: ResponseError,
    },
}

/// The channel closes at the end of stdin.
pub fn spawn_reader() -> Receiver<Incoming> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(body) = read_frame(&mut input) {
            if sender.send(parse_message(&body)).is_err() {
                break;
            }
        }
    });
    receiver
}

/// Skips whatever precedes the next valid length header. `None` at the end of `input`.
fn read_frame(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut content_length = None;
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|byte_count| *byte_count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            content_length = value.trim().parse().ok();
        } else if let Some(length) = content_length.filter(|_| line.trim().is_empty()) {
            // The body grows as it arrives, so a wrong length allocates nothing.
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body).ok()?;
            return Some(body);
        }
    }
}

fn parse_message(body: &[u8]) -> Incoming {
    let value: Value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(cause) => {
            let error = build_error(
                ErrorCode::ParseError,
                format!("the message is not valid JSON: {cause}"),
            );
            return Incoming::Invalid { id: Value::Null, error };
        }
    };
    let id = &value["id"];
    match Message::deserialize(&value) {
        // A request whose `id` has the wrong type also has the shape of a notification.
        Ok(Message::Notification(_)) if !id.is_null() => {}
        Ok(message) if value.is_object() => return Incoming::Message(message),
        _ => {}
    }
    let message =
        "the message needs a string `method`, and an integer or string `id` if it has one";
    let id = if id.is_string() || id.is_number() { id.clone() } else { Value::Null };
    Incoming::Invalid { id, error: build_error(ErrorCode::InvalidRequest, message) }
}

pub fn build_error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

pub fn send_message(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

pub fn send_notification(method: &str, params: impl Serialize) -> io::Result<()> {
    send_message(Notification::new(method.into(), params))
}

/// Answers an [`Incoming::Invalid`]. A [`Message`] cannot have a null `id`.
pub fn send_rejection(id: &Value, error: &ResponseError) -> io::Result<()> {
    let body = json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
