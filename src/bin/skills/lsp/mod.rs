//! The language server: protocol code over [`EditorSession`].

mod capabilities;
mod convert;
mod document;
mod hover;
mod requests;
mod server;
mod transport;

use std::io;

use skills::ops::editor::EditorSession;

/// Serves until `exit` or the end of stdin. Returns whether the client requested a shutdown first.
pub fn run_on_stdio(session: EditorSession) -> io::Result<bool> {
    match server::Server::new(session).run(&transport::spawn_reader()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result,
    }
}
