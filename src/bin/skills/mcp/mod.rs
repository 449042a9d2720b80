//! Serves the catalog to any model over the Model Context Protocol.
//!
//! Every request reads the disk again, and nothing in a skill is ever executed.

mod changes;
mod error;
mod listing;
mod prompts;
mod render;
mod resources;
mod server;
mod tools;

pub use server::Server;
pub use tools::ToolOptions;
