//! Tests that run the real binary, each in a home and a repository of its own.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod author;
mod check;
mod docs;
// The fixes create symlinks.
#[cfg(unix)]
mod doctor;
mod engine;
// The scenarios need the TLS server and util-linux's `script`.
#[cfg(target_os = "linux")]
mod hints;
mod inspect;
mod lsp;
mod manage;
mod sandbox;
mod source;
// The snapshots and the stored data hold Unix paths, modes and symlinks.
#[cfg(unix)]
mod snapshots;
#[cfg(unix)]
mod stored_data;
