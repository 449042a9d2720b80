//! Writes long text through the user's pager on a terminal, and directly otherwise.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::io::{BufWriter, IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::AutoStream;
use skills::config::Environment;
use skills::util::{platform, text};

use super::output::{OutputFormat, repeats, wrap_with_gutter};
use super::{interrupt, output, prompt};

/// Starts the continuation of a wrapped line, which could otherwise be mistaken for our own output.
const CONTINUATION_GUTTER: &str = "│ ";

/// Dropping it waits until the pager exits.
pub struct Pager {
    writer: BufWriter<Box<dyn Write>>,
    /// The pager and its whole input, which is buffered in case the pager fails.
    paged: Option<(Command, Vec<u8>)>,
    /// In a retry, the whole text, which is written only if the previous attempt's was different.
    deferred_text: Option<String>,
    hasher: DefaultHasher,
    has_color: bool,
    /// The width of the terminal, if the text goes to one.
    columns: Option<usize>,
}

impl Pager {
    /// Pages only if a prompt will follow. With JSON, the text goes to stderr.
    pub fn open(environment: &Environment, format: OutputFormat, will_ask: bool) -> Self {
        let uses_pager = will_ask && prompt::is_interactive() && output::is_terminal();
        let (writer, is_terminal): (Box<dyn Write>, _) = match format {
            OutputFormat::Json => {
                (Box::new(AutoStream::auto(io::stderr())), io::stderr().is_terminal())
            }
            _ if output::has_color() => {
                (Box::new(AutoStream::auto(io::stdout())), output::is_terminal())
            }
            _ => (Box::new(io::stdout()), output::is_terminal()),
        };
        Self {
            writer: BufWriter::with_capacity(1 << 16, writer),
            paged: uses_pager.then(|| (build_pager_command(environment), Vec::new())),
            deferred_text: repeats::is_retry().then(String::new),
            hasher: DefaultHasher::new(),
            has_color: output::has_color(),
            columns: is_terminal.then(output::get_terminal_width),
        }
    }

    pub fn write_styled(&mut self, styled: &str) {
        let plain = (!self.has_color).then(|| anstream::adapter::strip_str(styled).to_string());
        let text = plain.as_deref().unwrap_or(styled);
        let Some(columns) = self.columns else { return self.write(text) };
        let lines =
            text.split('\n').map(|line| wrap_with_gutter(line, columns, CONTINUATION_GUTTER));
        self.write(&lines.collect::<Vec<_>>().join("\n"));
    }

    /// Shows text that has no styles, with `gutter` before each line of the screen.
    pub fn write_quoted(&mut self, gutter: &str, text: &str) {
        let columns = self.columns.filter(|&columns| columns > text::measure_width(gutter));
        let mut quoted = String::with_capacity(text.len() * 2);
        for line in text.lines() {
            match columns {
                Some(columns) => {
                    quoted += &wrap_with_gutter(&format!("{gutter}{line}"), columns, gutter);
                }
                None => quoted.extend([gutter, line]),
            }
            quoted.push('\n');
        }
        self.write(&quoted);
    }

    /// A closed pipe is not an error.
    fn write(&mut self, text: &str) {
        self.hasher.write(text.as_bytes());
        match (&mut self.paged, &mut self.deferred_text) {
            (Some((_, buffer)), _) => buffer.extend(text.as_bytes()),
            (None, Some(buffer)) => buffer.push_str(&output::escape_commands(text)),
            (None, None) => drop(self.writer.write_all(output::escape_commands(text).as_bytes())),
        }
    }
}

fn build_pager_command(environment: &Environment) -> Command {
    let mut pager = environment
        .get_variable("PAGER")
        .map_or_else(|| Command::new("less"), platform::build_shell_command);
    // Exit if the text fits one screen, pass colors through, and keep the text for the prompt.
    let options = format!("{} -FRX", environment.get_variable("LESS").unwrap_or_default());
    pager.env("LESS", options).stdin(Stdio::piped());
    pager
}

/// Whether the pager started and exited successfully.
fn run_pager(mut command: Command, text: &[u8]) -> bool {
    let Ok(mut pager) = command.spawn() else { return false };
    // Quitting early is not an error. Closing stdin signals the end of the text.
    let _ = pager.stdin.take().map(|mut input| input.write_all(text));
    pager.wait().is_ok_and(|status| status.success())
}

impl Drop for Pager {
    fn drop(&mut self) {
        let hash = self.hasher.finish();
        repeats::record_text(hash);
        if let Some(text) = self.deferred_text.take()
            && !text.is_empty()
            && !repeats::is_repeated(hash)
        {
            output::write_note("files changed during planning; this review replaces the last one");
            let _ = self.writer.write_all(text.as_bytes());
        }
        if let Some((command, text)) = self.paged.take().filter(|(_, text)| !text.is_empty())
            && !interrupt::ignore_interrupts(|| run_pager(command, &text))
        {
            // The prompt that follows assumes that the user has seen the text.
            let _ = self.writer.write_all(&text);
        }
        let _ = self.writer.flush();
    }
}
