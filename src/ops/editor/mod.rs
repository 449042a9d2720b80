//! What an editor shows for its open buffers: findings, fixes, completions, hovers and definitions.
//!
//! Offsets are bytes of a buffer's text, after any byte-order mark.

mod actions;
mod completion;
mod field_docs;
mod hover;
mod listing;
mod project;
mod reference;
mod session;
mod view;

pub use actions::{EditAction, iter_locations};
pub use completion::{Completion, CompletionKind, Completions};
pub use field_docs::FieldDocs;
pub use hover::HoverFacts;
pub use listing::AgentListing;
pub use reference::Definition;
pub use session::{BYTE_ORDER_MARK, EditorSession};
pub use view::BufferView;
