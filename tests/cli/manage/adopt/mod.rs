//! `adopt`, on projects that are laid out as each installer leaves them.

// Only a debug build can be made to stop at a chosen write.
#[cfg(debug_assertions)]
mod crash_recovery;
mod invalid_records;
mod npx_skills;
mod other_installers;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::Sandbox;

const UPSTREAM_TEA: &str = "../up/skills/tea/SKILL.md";
const SHARED_TEA: &str = ".agents/skills/tea/SKILL.md";
const NPX_LOCKFILE: &str = "skills-lock.json";
const TEA_TEXT: &str = "---\n# Keep this short.\nname: tea\ndescription: \"Brews tea. Use when asked for tea.\"\n---\n\nBoil.\n\nWait.\n\nSteep.\n\nStir.\n\nPour.\n";

/// A project, and the repository `../up` with the skill `tea`, which `acme/skills` on GitHub names.
fn create_upstream() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file(UPSTREAM_TEA, TEA_TEXT).write_file("../up/skills/tea/metadata.json", "{}");
    let url = sandbox.commit_all("../up").get_file_url("../up");
    let config = format!("[url \"{url}\"]\ninsteadOf = https://github.com/acme/skills.git\n");
    sandbox.write_file("~/.gitconfig", config);
    sandbox
}

fn resolve_revision(sandbox: &Sandbox, revision: &str) -> String {
    sandbox.run_git("../up", &["rev-parse", revision]).trim().into()
}

fn commit_replacement(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.replace_text(UPSTREAM_TEA, old, new).commit_all("../up");
}

/// The entry of lockfile version 1 for the first version of `tea`.
fn build_npx_entry() -> Value {
    let hash = const_hex::encode(Sha256::digest(format!("metadata.json{{}}SKILL.md{TEA_TEXT}")));
    json!({
        "source": "acme/skills",
        "sourceType": "github",
        "skillPath": "skills/tea/SKILL.md",
        "computedHash": hash,
    })
}

fn write_npx_lockfile(sandbox: &Sandbox, version: u32, skills: Value) {
    sandbox.write_file(NPX_LOCKFILE, json!({"version": version, "skills": skills}).to_string());
}

fn create_npx_project() -> Sandbox {
    let sandbox = create_upstream();
    sandbox.write_file(SHARED_TEA, TEA_TEXT);
    sandbox.create_symlink(".claude/skills/tea", "../../.agents/skills/tea");
    write_npx_lockfile(&sandbox, 1, json!({"tea": build_npx_entry()}));
    sandbox
}

/// Returns the first row of the report.
fn adopt_skill(sandbox: &Sandbox) -> Value {
    sandbox.get_json(&["adopt", "--yes"])["skills"][0].take()
}

fn assert_current_and_in_sync(sandbox: &Sandbox) {
    sandbox.run_line("sync --check").assert_success().assert_output_lacks("adopt");
    sandbox.run_line("update --check").assert_success();
}
