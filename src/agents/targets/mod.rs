//! The targets that are not agents: the specification and upload formats.

pub mod claude_ai;
pub mod mosael;
pub mod spec;
