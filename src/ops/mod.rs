//! One module per operation. An operation takes options and returns a report; it never prints or
//! prompts. One that writes has a `plan_*` function, which returns data and holds no lock.

pub mod adopt;
pub mod agents;
pub mod apply;
pub mod budget;
mod context;
mod diagnostics;
pub mod diff;
pub mod empty_check;
pub mod enable;
mod error;
pub mod explain;
pub mod export;
mod fetch;
mod hint;
pub mod hook;
pub mod hook_install;
pub mod import;
pub mod install;
pub mod lint;
pub mod list;
pub mod lookup;
pub mod new;
pub mod origin;
pub mod overlaps;
pub mod patch;
pub mod prompt;
pub mod propose;
pub mod rank;
pub mod remove;
mod reporter;
pub mod review;
pub mod session;
pub mod show;
pub mod skill_copy;
pub mod skill_row;
pub mod skill_validation;
pub mod sync;
pub mod trigger_check;
pub mod undo;
pub mod update;

pub use context::{ContextError, ContextOptions, InheritedFlags, OpsContext};
pub use error::{Diagnostic, ErrorKind, OpsError};
pub use fetch::NetworkOptions;
pub use hint::Hint;
pub use reporter::{Reporter, SilentReporter};
