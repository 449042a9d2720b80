//! `skills lsp`, driven over stdio as an editor drives it.

mod actions;
mod assistance;
mod client;
mod diagnostics;
#[cfg(unix)]
mod neovim;
mod properties;
mod protocol;

const SKILL: &str = ".claude/skills/tea/SKILL.md";

/// A `SKILL.md` with `fields` after its description, each line terminated.
fn build_text(fields: &str, body: &str) -> String {
    format!("---\nname: tea\ndescription: Brews tea. Use when asked for tea.\n{fields}---\n{body}")
}
