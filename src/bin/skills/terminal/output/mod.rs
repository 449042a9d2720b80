//! Data goes to stdout and everything else to stderr. Color is only for a terminal.
//!
//! Anything that came from a skill, a path included, passes through [`escape_invisible`] first.
//! All text and JSON is also escaped here, so that a CI runner executes none of it.

pub mod repeats;
pub mod style;
mod table;
mod workflow;
mod wrap;

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use serde::Serialize;
use skills::ops::Hint;
use skills::util::text::escape_invisible;
pub use skills::util::text::wrap_paragraph;
pub use table::{Cell, Table};
pub use workflow::escape_commands;
pub use wrap::wrap_with_gutter;

/// The width that is assumed for a pipe or a file.
const DEFAULT_COLUMNS: usize = 120;
/// The `version` of every JSON document.
pub const JSON_VERSION: u32 = 1;

static IS_QUIET: AtomicBool = AtomicBool::new(false);
/// The messages that `-q` has suppressed since the last prompt.
static SUPPRESSED_MESSAGES: Mutex<String> = Mutex::new(String::new());

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
}

/// Writes `bytes` to stdout as they are. A closed pipe is not an error, so the exit status stays.
pub fn write_bytes(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    ignore_closed_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// As [`write_bytes`], from a reader of any length.
pub fn write_stream(mut reader: impl io::Read) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    ignore_closed_pipe(io::copy(&mut reader, &mut stdout).and_then(|_| stdout.flush()))
}

/// Writes styled text to stdout, without the styles if color is disabled.
pub fn write_stdout(styled: &str) -> io::Result<()> {
    let text = render_text(styled, has_color());
    if has_color() {
        ignore_closed_pipe(anstream::stdout().write_all(text.as_bytes()))
    } else {
        write_bytes(text.as_bytes())
    }
}

/// Removes the styles from `styled` unless `has_color`, and then escapes workflow commands.
fn render_text(styled: &str, has_color: bool) -> Cow<'_, str> {
    if has_color || !styled.contains('\x1b') {
        return escape_commands(styled);
    }
    escape_commands(&anstream::adapter::strip_str(styled).to_string()).into_owned().into()
}

/// Writes `styled` to stderr without wrapping it or ending the line.
pub fn write_stderr_unwrapped(styled: &str) {
    let mut hasher = DefaultHasher::new();
    hasher.write(styled.as_bytes());
    repeats::record_text(hasher.finish());
    if repeats::is_repeated(hasher.finish()) {
        return;
    }
    let has_color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let _ = anstream::stderr().write_all(render_text(styled, has_color).as_bytes());
}

/// Writes `fields` to stdout as a JSON document, after `"version": 1`.
pub fn write_json(fields: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        version: u32,
        #[serde(flatten)]
        fields: T,
    }
    write_unversioned_json(&Document { version: JSON_VERSION, fields })
}

/// Writes JSON whose format is defined elsewhere.
pub fn write_unversioned_json(document: &impl Serialize) -> io::Result<()> {
    let mut stdout = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let result =
        serde_json::to_writer_pretty(JsonEscaper(&mut stdout), document).map_err(io::Error::from);
    ignore_closed_pipe(result.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// Also escapes what JSON allows but a terminal or a CI runner interprets: C1 controls, direction
/// overrides and workflow commands. The parsed values are unchanged.
struct JsonEscaper<W>(W);

impl<W: Write> Write for JsonEscaper<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Such characters occur only inside strings, which arrive here in whole characters.
        if bytes.is_ascii() && !bytes.contains(&b'#') {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        let is_interpreted = |c| matches!(c, '\u{80}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let mut brackets = workflow::find_command_brackets(text).peekable();
        let mut copied_length = 0;
        for (offset, c) in text.char_indices() {
            if is_interpreted(c) || brackets.next_if_eq(&offset).is_some() {
                write!(self.0, "{}\\u{:04x}", &text[copied_length..offset], c as u32)?;
                copied_length = offset + c.len_utf8();
            }
        }
        self.0.write_all(&bytes[copied_length..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

/// Writes a line to stderr, unless `-q` is set. The caller escapes any untrusted text in `styled`.
pub fn write_stderr(styled: impl Display) {
    let line = format_stderr_line(styled);
    if is_quiet() {
        SUPPRESSED_MESSAGES.lock().unwrap_or_else(PoisonError::into_inner).push_str(&line);
    } else {
        write_stderr_unwrapped(&line);
    }
}

/// Writes what `-q` has suppressed, so that the user never answers a prompt without its context.
pub fn write_suppressed_messages() {
    let mut messages = SUPPRESSED_MESSAGES.lock().unwrap_or_else(PoisonError::into_inner);
    write_stderr_unwrapped(&std::mem::take(&mut *messages));
}

fn format_stderr_line(styled: impl Display) -> String {
    wrap_for_stderr(styled.to_string()) + "\n"
}

/// A message for stderr, broken at spaces if that is a terminal. A log keeps whole lines.
pub fn wrap_for_stderr(styled: String) -> String {
    if io::stderr().is_terminal() {
        wrap::wrap_message(&styled, get_terminal_width())
    } else {
        styled
    }
}

/// Plain text on stderr, wrapped to the width.
pub fn write_paragraph(text: &str) {
    let text = escape_invisible(text);
    if io::stderr().is_terminal() {
        write_stderr(text);
    } else {
        write_stderr(wrap_paragraph(&text, 0, get_output_width()));
    }
}

/// Writes `label: message`. With [`style::ERROR`] it is written even if `-q` is set.
pub fn write_labeled(style: Style, label: &str, message: impl Display) {
    let line = format_labeled(style, label, message);
    if style == style::ERROR {
        write_stderr_unwrapped(&format_stderr_line(line));
    } else {
        write_stderr(line);
    }
}

/// Writes a hint that is part of an error, even if `-q` is set.
pub fn write_error_hint(hint: impl Display) {
    let line = format_labeled(style::NOTE, "hint", escape_invisible(&hint.to_string()));
    write_stderr_unwrapped(&format_stderr_line(line));
}

fn format_labeled(style: Style, label: &str, message: impl Display) -> String {
    format!("{style}{label}:{style:#} {message}")
}

pub fn write_warning(message: impl AsRef<str>) {
    write_labeled(style::WARNING, "warning", escape_invisible(message.as_ref()));
}

pub fn write_note(message: impl AsRef<str>) {
    write_labeled(style::NOTE, "note", escape_invisible(message.as_ref()));
}

pub fn write_hint(message: impl AsRef<str>) {
    write_labeled(style::NOTE, "hint", escape_invisible(message.as_ref()));
}

pub fn write_hints(hints: &[Hint]) {
    for hint in hints {
        write_hint(hint.to_string());
    }
}

/// Reports a completed action, as in `Removed tea`.
pub fn write_status(verb: &str, message: impl Display) {
    let style = style::SUCCESS;
    write_stderr(format_args!("{style}{verb}{style:#} {}", escape_invisible(&message.to_string())));
}

pub fn has_color() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// The width to fit: `COLUMNS`, or else the terminal's.
pub fn get_output_width() -> usize {
    resolve_width(terminal_size::terminal_size_of(io::stdout()))
}

/// As [`get_output_width`], for text that reaches the terminal even when stdout does not.
pub fn get_terminal_width() -> usize {
    resolve_width(terminal_size::terminal_size())
}

fn resolve_width(size: Option<(terminal_size::Width, terminal_size::Height)>) -> usize {
    let configured_width = std::env::var("COLUMNS").ok().and_then(|value| value.parse().ok());
    let terminal_width = size.map(|(width, _)| usize::from(width.0));
    configured_width.or(terminal_width).unwrap_or(DEFAULT_COLUMNS).clamp(30, 1000)
}
