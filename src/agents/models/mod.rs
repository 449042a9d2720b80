//! The observed behaviour of individual agents.

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod declarative;
pub mod gemini;
pub mod opencode;
