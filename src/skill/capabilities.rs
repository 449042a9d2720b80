//! The files through which a skill runs code.

/// The file that makes a skill's directory a plugin.
pub const PLUGIN_MANIFEST: &str = ".claude-plugin/plugin.json";

const SCRIPT_EXTENSIONS: [&str; 12] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1", "bat"];

/// Whether `path` has the extension of a script.
pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        SCRIPT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}
