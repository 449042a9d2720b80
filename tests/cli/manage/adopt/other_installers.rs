use super::*;
use crate::manage::TEA;

pub fn create_gh_project(description: &str) -> Sandbox {
    let sandbox = create_upstream();
    let tree_id = resolve_revision(&sandbox, "HEAD:skills/tea");
    let body = TEA_TEXT.split_once("---\n\n").unwrap().1;
    let text = format!(
        "---\ndescription: {description}\nmetadata:\n    github-path: skills/tea\n    github-repo: https://github.com/acme/skills.git\n    github-tree-sha: {tree_id}\nname: tea\n---\n{body}"
    );
    sandbox.write_file(TEA, text).write_file(".claude/skills/tea/metadata.json", "{}");
    sandbox
}

#[test]
fn adopt_reverts_frontmatter_of_gh_skill() {
    let sandbox = create_gh_project("Brews tea. Use when asked for tea.");
    sandbox.run_line("update --check").assert_exit_code(1).assert_stderr_contains("gh skill");
    let row = adopt_skill(&sandbox);
    assert_eq!((&row["base"], &row["edits"]), (&json!("hash"), &json!([])));
    assert_eq!(sandbox.read_file(TEA), TEA_TEXT);
    assert_current_and_in_sync(&sandbox);
}

#[test]
fn update_merges_edited_frontmatter_of_gh_skill() {
    let sandbox = create_gh_project("Brews green tea. Use when asked.");
    sandbox.replace_text(TEA, "Pour", "Serve");
    commit_replacement(&sandbox, "Wait", "Rest");
    adopt_skill(&sandbox);
    sandbox.run_line("update --yes").assert_success();
    let text = sandbox.read_file(TEA);
    assert!(["# Keep", "green", "Rest", "Serve"].iter().all(|word| text.contains(word)), "{text}");
}

#[test]
fn update_merges_edit_into_every_copy_of_apm() {
    let sandbox = create_upstream();
    let commit = resolve_revision(&sandbox, "HEAD");
    let deployed_text = TEA_TEXT.replace("Stir", "Stir (rewritten)");
    let hash = const_hex::encode(Sha256::digest(&deployed_text));
    let lockfile = format!(
        "lockfile_version: '4'\ndependencies:\n- repo_url: acme/skills\n  resolved_commit: '{commit}'\n  deployed_files: [.agents/skills/tea, {SHARED_TEA}, {TEA}, .github/agents/a.md]\n  deployed_file_hashes: {{{SHARED_TEA}: 'sha256:{hash}'}}\n"
    );
    sandbox.write_file("apm.lock.yaml", lockfile).write_file(SHARED_TEA, &deployed_text);
    sandbox.write_file(TEA, &deployed_text).write_file(".claude/skills/tea/mine.md", "Mine.");
    commit_replacement(&sandbox, "Boil", "Heat");
    assert_eq!(adopt_skill(&sandbox)["edits"], json!([{"path": "mine.md", "kind": "added"}]));
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), TEA_TEXT.replace("Boil", "Heat"));
    assert_eq!(sandbox.read_tree(".agents/skills"), sandbox.read_tree(".claude/skills"));
}

#[test]
fn adopt_keeps_symlinked_directory_of_dotagents() {
    let sandbox = create_upstream();
    sandbox.write_file("../up/shared.md", "Shared.");
    sandbox.create_symlink("../up/skills/tea/shared.md", "../../shared.md").commit_all("../up");
    let commit = resolve_revision(&sandbox, "HEAD");
    let lockfile = format!(
        "version = 1\n[skills.tea]\nsource = 'acme/skills'\nresolved_url = 'https://github.com/acme/skills.git'\nresolved_path = 'skills/tea'\nresolved_commit = '{commit}'\n"
    );
    sandbox.write_file("agents.lock", lockfile).write_file(SHARED_TEA, TEA_TEXT);
    sandbox.write_file(".agents/skills/tea/metadata.json", "{}");
    let cached_file = sandbox.get_path("../up/shared.md");
    sandbox.create_symlink(".agents/skills/tea/shared.md", cached_file.to_str().unwrap());
    sandbox.create_symlink(".claude/skills", "../.agents/skills");
    assert_eq!(adopt_skill(&sandbox)["rewritten"], json!([".agents/skills/tea/shared.md"]));
    assert!(sandbox.get_path(".claude/skills").is_symlink());
    assert_current_and_in_sync(&sandbox);
}

#[test]
fn update_leaves_store_of_skillshare() {
    let sandbox = create_upstream();
    let commit = resolve_revision(&sandbox, "HEAD");
    let entry = json!({"source": "github.com/acme/skills/skills/tea", "commit": commit});
    let lockfile = json!({"version": 1, "skills": {"tea": entry}});
    sandbox.write_file(".skillshare/skills.lock.json", lockfile.to_string());
    sandbox.write_file(".skillshare/skills/tea/SKILL.md", TEA_TEXT.replace("Pour", "Serve"));
    sandbox.write_file(".skillshare/skills/tea/metadata.json", "{}");
    for path in [".claude/skills/tea", ".agents/skills/tea"] {
        sandbox.create_symlink(path, "../../.skillshare/skills/tea");
    }
    let store = sandbox.read_tree(".skillshare");
    commit_replacement(&sandbox, "Boil", "Heat");
    adopt_skill(&sandbox);
    sandbox.run_line("update --yes").assert_success();
    assert_eq!(sandbox.read_file(TEA), TEA_TEXT.replace("Boil", "Heat").replace("Pour", "Serve"));
    assert_eq!(sandbox.read_tree(".skillshare"), store);
}
