//! The log that `-v` enables. Events name paths, counts and durations, never a credential or a prompt.

use std::io;

use skills::util::text::escape_invisible;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

use crate::terminal::output;

/// `verbosity` is the number of `-v` flags. At 0 there is no subscriber, so an event costs one load.
pub fn init_logging(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // Dependencies are excluded, since the MCP library logs whole requests.
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let layer =
        tracing_subscriber::fmt::layer().with_timer(Uptime::default()).with_writer(|| LogWriter);
    let _ = tracing_subscriber::registry().with(filter).with(layer).try_init();
}

/// Receives each event in one call, and writes it to stderr as one escaped line.
struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(bytes);
        output::write_stderr_unwrapped(&format!("{}\n", escape_invisible(line.trim())));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
