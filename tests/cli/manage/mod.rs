//! The commands that change a user's files.

mod activation;
mod activation_conflicts;
#[cfg(unix)]
mod added_agents;
mod adopt;
mod agents;
mod clones;
mod conflicts;
mod declarative_agents;
#[cfg(unix)]
mod disabled_directory;
mod effective_settings;
mod ignored_files;
mod import;
// Only a debug build can be made to stop at a chosen write.
#[cfg(debug_assertions)]
mod crash_recovery;
// The state lock is a lock on the project's directory only on Unix.
#[cfg(unix)]
mod later_edits;
mod manifest;
mod patch;
mod pins;
mod profiles;
mod review_findings;
mod secrets;
mod shared_settings;
mod sync;
// The terminal comes from util-linux's `script`.
#[cfg(target_os = "linux")]
pub mod terminal;
mod undo;
mod update;
mod update_check;
mod worktrees;

use std::fs;
use std::path::PathBuf;

use crate::sandbox::{FileTree, Output, Sandbox, build_skill_text};

const LOCKFILE: &str = ".claude/skills.lock";
const SETTINGS: &str = ".claude/settings.local.json";
const TEA: &str = ".claude/skills/tea/SKILL.md";
const DISABLED_TEA: &str = ".claude/skills-disabled/tea/SKILL.md";

/// Whether any file in the project's backups contains `text`.
fn is_saved(sandbox: &Sandbox, text: &str) -> bool {
    let saved = sandbox.read_tree(".git/skills-state/saved");
    saved.values().any(|(bytes, _)| String::from_utf8_lossy(bytes).contains(text))
}

fn get_status(sandbox: &Sandbox, name: &str, agent: &str) -> String {
    let listed = sandbox.get_json(&["list", "--agent", agent]);
    let row = listed["skills"].as_array().unwrap().iter().find(|row| row["name"] == name);
    row.map_or("absent", |row| row["status"].as_str().unwrap()).into()
}

/// Commits everything in `../up`, and returns that repository's URL.
fn commit_upstream(sandbox: &Sandbox) -> String {
    sandbox.commit_all("../up").get_file_url("../up")
}

/// A project that has imported these skills from the repository `../up`.
fn create_imported_project(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        let text = build_skill_text(name) + "\nWait.\n\nSteep.\n\nStir.\n\nPour.\n";
        sandbox.write_file(&format!("../up/{name}/SKILL.md"), text);
        sandbox.write_file(&format!("../up/{name}/notes.md"), "Notes.\n");
    }
    sandbox
        .run(&["import", &commit_upstream(&sandbox), "--all", "--enable", "--yes"])
        .assert_success();
    sandbox
}

/// The same, with each skill then disabled in Claude Code's settings.
fn create_project_with_settings(names: &[&str]) -> Sandbox {
    let sandbox = create_imported_project(names);
    sandbox.run(&[&["disable"], names].concat()).assert_success();
    sandbox
}
