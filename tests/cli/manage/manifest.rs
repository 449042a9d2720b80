//! `skills.toml` as the record of requests, and as an input of `sync`.

use super::*;

const MANIFEST: &str = "skills.toml";

/// A repository, and the URL of a source with these skills.
fn create_project(names: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::without_git();
    sandbox.run_git("", &["init", "-q"]);
    for name in names {
        sandbox.write_skill(&format!("../up/{name}"));
    }
    let url = commit_upstream(&sandbox);
    (sandbox, url)
}

fn import_skill(sandbox: &Sandbox, url: &str, options: &str) {
    sandbox.run_line(&format!("import {url} --enable --yes --skill {options}")).assert_success();
}

/// Commits each change on its own branch, and merges them. Returns whether git merged cleanly.
fn merge_branches(sandbox: &Sandbox, style: &str, ours: impl Fn(), theirs: impl Fn()) -> bool {
    sandbox.commit_all("").run_git("", &["checkout", "-qb", "topic"]);
    theirs();
    sandbox.commit_all("").run_git("", &["checkout", "-q", "main"]);
    ours();
    sandbox.commit_all("").run_git("", &["config", "merge.conflictStyle", style]);
    // A conflict is not a failure here.
    sandbox.run_git("", &["-c", "alias.try=!git merge -q --no-edit topic; true", "try"]);
    sandbox.run_git("", &["ls-files", "--unmerged"]).is_empty()
}

#[test]
fn commands_preserve_manifest_formatting() {
    let (sandbox, url) = create_project(&["chai", "tea"]);
    let original = "\u{feff}# Ours.\r\nagents = [\"claude-code\", \"codex\"] # Both.\r\n";
    sandbox.write_file(MANIFEST, original);
    import_skill(&sandbox, &url, "tea");
    import_skill(&sandbox, &url, "chai --agent codex");
    let tea = format!("\r\n[skills.tea]\r\nsource = \"{url}\"\r\npath = \"tea\"\r\n");
    let chai = tea.replace("tea", "chai") + "agents = [\"codex\"]\r\n";
    assert_eq!(sandbox.read_file(MANIFEST), format!("{original}\r\n[skills]\r\n{chai}{tea}"));
    assert!(sandbox.get_path(".agents/skills/tea/SKILL.md").exists());
    sandbox.run_line("sync --check").assert_success();
    sandbox.run_line("remove chai --agent codex --yes").assert_success();
    assert_eq!(sandbox.read_file(MANIFEST), format!("{original}\r\n[skills]\r\n{tea}"));
    sandbox.run_line("undo").assert_success();
    assert!(sandbox.read_file(MANIFEST).contains(&chai));
}

#[test]
fn sync_resolves_hand_written_entry_after_review() {
    let (sandbox, url) = create_project(&["tea", "mate"]);
    let text = format!(
        "[skills]\ntea = {{ source = '{url}' }}\n'tea@web' = {{ source = '{url}', path = 'mate', directory = 'web' }}\n"
    );
    sandbox.write_file(MANIFEST, &text);
    sandbox
        .run_line("sync --check")
        .assert_exit_code(1)
        .assert_stdout_contains("not in the lockfile");
    sandbox.run_line("sync --locked --yes").assert_exit_code(1);
    sandbox.run_line("sync").assert_exit_code(2).assert_stdout_contains("Boil water");
    assert_eq!(sandbox.read_tree("").len(), 1);
    sandbox.run_line("sync --yes").assert_success();
    assert!(sandbox.read_file("web/.claude/skills/tea/SKILL.md").contains("Brews mate"));
    assert_eq!(sandbox.read_file(MANIFEST), text);
    fs::remove_dir_all(sandbox.get_path("../up")).unwrap();
    sandbox.run_line("sync --locked").assert_success();
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree("").len(), 1);
}

#[test]
fn sync_applies_hand_edits_without_losing_local_edits() {
    let (sandbox, url) = create_project(&["tea"]);
    sandbox.run_git("../up", &["tag", "v1"]);
    import_skill(&sandbox, &url, "tea --ref v1");
    commit_upstream(sandbox.write_file("../up/tea/new.md", "New.\n"));
    sandbox
        .write_file(".claude/skills/tea/mine.md", "Mine.\n")
        .run_line("patch tea --yes")
        .assert_success();
    sandbox.replace_text(MANIFEST, "\"v1\"", "\"main\"").run_line("sync --yes").assert_success();
    assert_eq!(sandbox.read_tree(".claude/skills/tea").len(), 3);
    for (agents, is_linked) in [("'claude-code', 'codex'", true), ("'claude-code'", false)] {
        sandbox.write_file(
            MANIFEST,
            format!("agents = [{agents}]\n[skills.tea]\nsource = '{url}#main'\n"),
        );
        sandbox.run_line("sync --check").assert_exit_code(1);
        sandbox.run_line("sync --yes").assert_success();
        assert_eq!(sandbox.get_path(".agents/skills/tea").exists(), is_linked);
        sandbox.run_line("sync --check").assert_success();
    }
    sandbox.write_file(MANIFEST, "[skills]\n").run_line("sync --yes").assert_success();
    assert!(!sandbox.get_path(TEA).exists() && is_saved(&sandbox, "Mine."));
}

#[test]
fn first_change_migrates_every_version_1_lockfile() {
    let (sandbox, url) = create_project(&["tea", "mate", "chai"]);
    import_skill(&sandbox, &url, "tea");
    import_skill(&sandbox, &url, "mate --agent codex");
    for lockfile in [LOCKFILE, ".agents/skills.lock"] {
        sandbox.replace_text(lockfile, "version = 2", "version = 1");
    }
    for text in ["pedantic = true\n", "[skills]\n"] {
        let before = sandbox.write_file(MANIFEST, text).read_tree("");
        sandbox.run_line("sync --yes").assert_success();
        assert_eq!(sandbox.read_tree(""), before);
    }
    import_skill(&sandbox, &url, "chai");
    assert_eq!(sandbox.read_file(MANIFEST).matches("[skills.").count(), 3);
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn personal_manifest_reproduces_skills() {
    let (sandbox, url) = create_project(&["tea"]);
    import_skill(&sandbox, &url, "tea -g");
    let path = "~/.config/skills/skills.toml";
    let other = Sandbox::new();
    other.write_file(path, sandbox.read_file(path)).run_line("sync -g --yes").assert_success();
    assert_eq!(other.read_tree("~/.claude/skills"), sandbox.read_tree("~/.claude/skills"));
    assert!(sandbox.read_tree("").is_empty());
}

#[cfg(unix)]
#[test]
fn invalid_entry_names_its_line_and_hides_no_other() {
    for (field, cause) in [
        ("directory = '../outside'", "outside the project"),
        ("directory = 'escape'", "outside the project"),
        ("directory = '.git/hooks'", "outside the project"),
        ("source = 'ext::true'", "not a transport"),
        ("agents = ['nobody']", "not a known agent"),
        ("sorce = './vendor'", "unknown field"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write_skill("vendor/mate")
            .write_skill("../outside/tea")
            .create_symlink("escape", "../outside");
        sandbox.write_file(
            MANIFEST,
            format!("[skills.tea]\n{field}\n[skills.mate]\nsource = './vendor'\n"),
        );
        sandbox
            .run_line("sync --yes")
            .assert_exit_code(2)
            .assert_stderr_contains("line 2")
            .assert_stderr_contains(cause);
        assert_eq!(
            Vec::from_iter(sandbox.read_tree(".claude/skills").into_keys()),
            ["mate/SKILL.md"]
        );
        assert_eq!(sandbox.read_tree("../outside").len(), 1);
    }
}

#[test]
fn updates_of_different_skills_of_one_source_merge_cleanly() {
    let (sandbox, url) = create_project(&["mate", "tea"]);
    import_skill(&sandbox, &url, "mate,tea");
    let update_skill = |name: &str| {
        commit_upstream(sandbox.replace_text(&format!("../up/{name}/SKILL.md"), "Boil", "Heat"));
        sandbox.run_line("update --yes").assert_success();
        commit_upstream(sandbox.replace_text(&format!("../up/{name}/SKILL.md"), "Heat", "Boil"));
    };
    assert!(merge_branches(&sandbox, "merge", || update_skill("mate"), || update_skill("tea")));
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn sync_repairs_conflict_between_adjacent_imports() {
    for style in ["merge", "diff3"] {
        let (sandbox, url) = create_project(&["chai", "mate", "tea"]);
        let import = |name| import_skill(&sandbox, &url, name);
        import("chai");
        assert!(!merge_branches(&sandbox, style, || import("mate"), || import("tea")));
        sandbox
            .run_line("update --check")
            .assert_exit_code(2)
            .assert_stderr_contains("skills sync");
        sandbox.run_line("sync --locked").assert_exit_code(1);
        sandbox.run_line("sync").assert_success();
        assert_eq!(sandbox.run_json(&["sync", "--check"], 0)["locked"], 3);
    }
}

#[test]
fn sync_rejects_conflict_within_one_entry() {
    let (sandbox, url) = create_project(&["tea"]);
    import_skill(&sandbox, &url, "tea --ref main");
    let set_ref = |name| _ = sandbox.replace_text(MANIFEST, "\"main\"", name);
    merge_branches(&sandbox, "merge", || set_ref("'v1'"), || set_ref("'v2'"));
    sandbox.run_line("sync --yes").assert_exit_code(2).assert_stderr_contains("line 5");
}

#[test]
fn sync_and_update_fetch_several_sources() {
    let (sandbox, url) = create_project(&["tea"]);
    let other_url =
        sandbox.write_skill("../other/mate").commit_all("../other").get_file_url("../other");
    import_skill(&sandbox, &url, "tea");
    import_skill(&sandbox, &other_url, "mate");
    fs::remove_dir_all(sandbox.get_path(".claude/skills")).unwrap();
    sandbox
        .run_line("sync")
        .assert_success()
        .assert_stderr_contains(&url)
        .assert_stderr_contains(&other_url);
    fs::remove_dir_all(sandbox.get_path("../other")).unwrap();
    commit_upstream(sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat"));
    sandbox.run_line("update --yes").assert_exit_code(2).assert_stderr_contains("mate");
    assert!(sandbox.read_file(TEA).contains("Heat"));
}

#[test]
fn team_shares_disabled_and_patched_skills() {
    let names: Vec<_> = (0..10).map(|index| format!("tea-{index}")).collect();
    let (lead, url) = create_project(&names.iter().map(String::as_str).collect::<Vec<_>>());
    import_skill(&lead, &url, "tea-* --agent claude-code,codex");
    lead.run_line("disable --shared tea-6 tea-7 tea-8 tea-9 --yes").assert_success();
    lead.replace_text(".claude/skills/tea-0/SKILL.md", "Boil", "Filter");
    lead.run_line("patch tea-0 --yes").assert_success();
    lead.commit_all("").run_line("sync --check").assert_success();

    let clone = Sandbox::without_git();
    clone.run_git("", &["clone", "-q", &lead.get_file_url(""), "."]);
    let assert_synced = || {
        clone.run_line("sync --locked").assert_success();
        clone.run_line("sync --check").assert_success();
        for (index, name) in names.iter().enumerate() {
            for agent in ["claude-code", "codex"] {
                assert_eq!(
                    get_status(&clone, name, agent) == "active",
                    index < 6,
                    "{name} in {agent}"
                );
            }
        }
        assert!(clone.read_file(".agents/skills/tea-0/SKILL.md").contains("Filter"));
    };
    assert_synced();
    commit_upstream(lead.replace_text("../up/tea-0/SKILL.md", "Brews", "Steeps"));
    lead.run_line("update --yes").assert_success();
    lead.commit_all("").run_line("sync --check").assert_success();
    clone.run_git("", &["pull", "-q"]);
    assert_synced();
    assert!(clone.read_file(".claude/skills/tea-0/SKILL.md").contains("Steeps"));
}

#[test]
fn update_follows_ownership_and_remembered_oversize_answer() {
    let (sandbox, url) = create_project(&["tea"]);
    sandbox.write_file(MANIFEST, "ownership = { 't*' = 'manual' }\nlimits.skill-md-bytes = 8\n");
    import_skill(&sandbox, &url, "tea --allow-oversize");
    commit_upstream(sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat"));
    sandbox.run_line("update --yes").assert_success();
    assert!(sandbox.read_file(TEA).contains("Boil"));
    sandbox.run_line("update tea --yes").assert_success();
    assert!(sandbox.read_file(TEA).contains("Heat"));
}

#[test]
fn sync_changes_several_lockfiles_at_once() {
    let (sandbox, url) = create_project(&["chai", "mate", "tea"]);
    import_skill(&sandbox, &url, "mate,tea");
    let entries = [
        "chai = { enabled = true }",
        "'mate' = { agents = ['codex'] }",
        "tea = { enabled = true }",
        "'tea@2' = { agents = ['codex'] }",
    ];
    let entries = entries.map(|entry| entry.replace('{', &format!("{{ source = '{url}',")));
    sandbox.write_file(MANIFEST, format!("[skills]\n{}\n", entries.join("\n")));
    sandbox.run_line("sync --yes").assert_success();
    assert_eq!(sandbox.run_json(&["sync", "--check"], 0)["locked"], 4);
}

#[test]
fn sync_reviews_hand_written_source_outside_project() {
    for field in ["source = '../up'", "source = '../up/tea'", "source = '../up'\nref = 'main'"] {
        let (sandbox, _) = create_project(&["tea"]);
        let text = format!("[skills.tea]\n{field}\n");
        sandbox.write_file(MANIFEST, &text);
        sandbox.run_line("sync").assert_exit_code(2).assert_stdout_contains("Boil water");
        sandbox.run_line("sync --yes").assert_success();
        sandbox.run_line("sync --check").assert_success();
        assert_eq!(sandbox.read_file(MANIFEST), text);
        fs::remove_dir_all(sandbox.get_path("../up")).unwrap();
        sandbox.run_line("sync --check").assert_success();
    }
}

#[test]
fn list_follows_ownership_table() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea").write_skill(".claude/skills/moai-mint");
    sandbox.write_file(MANIFEST, "[ownership]\n'te*' = 'overwrite'\n");
    sandbox
        .run_line("list --owner template")
        .assert_stdout_contains("tea")
        .assert_output_lacks("mint");
}

#[test]
fn clone_uses_repository_outside_project() {
    let (sandbox, _) = create_project(&["tea"]);
    sandbox.run_git("../up", &["tag", "v1"]);
    import_skill(sandbox.write_file(".gitignore", ".claude/skills/\n"), "../up", "tea --ref v1");
    assert!(sandbox.read_file(MANIFEST).contains("source = \"../up\""));
    sandbox.commit_all("").run_git("", &["clone", "-q", ".", "../clone"]);
    sandbox.run_line("-C ../clone sync").assert_success();
    sandbox.write_file("../clone/.claude/skills/tea/mine.md", "Mine.\n");
    commit_upstream(sandbox.write_file("../up/tea/new.md", "New.\n"));
    for command in ["patch tea", "update --ref main --yes", "sync --check"] {
        sandbox.run_line(&format!("-C ../clone {command}")).assert_success();
    }
    assert_eq!(sandbox.read_tree("../clone/.claude/skills/tea").len(), 3);
    let expected = sandbox.read_file(MANIFEST).replace("v1", "main");
    assert_eq!(sandbox.read_file("../clone/skills.toml"), expected);
}

#[test]
fn sync_moves_edits_and_patch_to_requested_directory() {
    let (sandbox, url) = create_project(&["tea"]);
    import_skill(&sandbox, &url, "tea --agent claude-code,codex");
    sandbox.replace_text(TEA, "Boil", "Warm").run_line("patch tea").assert_success();
    let expected = sandbox.read_tree(".claude/skills/tea");
    fs::remove_dir_all(sandbox.get_path("../up")).unwrap();
    for (fields, base) in [
        ("agents = ['codex']", ".agents"),
        ("agents = ['claude-code', 'codex']\ndirectory = 'web'", "web/.claude"),
        ("", ".claude"),
    ] {
        sandbox.write_file(MANIFEST, format!("[skills.tea]\nsource = '{url}'\n{fields}\n"));
        let before = sandbox.read_tree("");
        sandbox.run_line("sync").assert_success();
        sandbox.run_line("undo").assert_success();
        assert_eq!(sandbox.read_tree(""), before);
        sandbox.run_line("sync").assert_success().assert_stdout_contains("moved from");
        assert_eq!(sandbox.read_tree(&format!("{base}/skills/tea")), expected);
        assert_eq!(sandbox.read_tree(&format!("{base}/skills-patches")).len(), 2);
        sandbox.run_line("sync --check").assert_success();
    }
    assert_eq!(sandbox.read_tree("web").len(), 1, "only the empty lockfile remains");
}

#[test]
fn unknown_agent_is_preserved_and_reported() {
    let (sandbox, url) = create_project(&["tea"]);
    let text = format!("[skills.tea]\nsource = '{url}'\nagents = ['newer', 'claude-code']\n");
    sandbox.write_file(MANIFEST, text);
    sandbox.run_line("sync --yes").assert_success().assert_stderr_contains("unknown agent `newer`");
    import_skill(&sandbox, &url, "tea --agent claude-code,codex --replace");
    assert!(["newer", "codex"].iter().all(|id| sandbox.read_file(MANIFEST).contains(id)));
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn invalid_lock_entry_hides_no_other_from_reading_commands() {
    let (sandbox, url) = create_project(&["mate", "tea"]);
    import_skill(&sandbox, &url, "mate --skill tea");
    sandbox.replace_text(LOCKFILE, "[skills.mate]\n", "[skills.mate]\ncolor = 1\n");
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.run_line("why tea").assert_stdout_contains("Imported from");
    let output = sandbox.run_line("sync --check").assert_exit_code(2);
    output.assert_stdout_contains("edited").assert_stderr_contains("color");
    let before = sandbox.read_tree("");
    sandbox.run_line("sync --force").assert_exit_code(2);
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
fn new_skill_reaches_default_agents() {
    let sandbox = Sandbox::new();
    sandbox.write_file(MANIFEST, "agents = ['codex', 'claude-code']\n");
    sandbox.run_line("new tea").assert_success();
    assert!(sandbox.get_path(TEA).exists() && !sandbox.get_path(".agents/skills/tea").is_symlink());
}

#[test]
fn validate_and_export_follow_allow_oversize() {
    let sandbox = Sandbox::new();
    sandbox.write_file(TEA, build_skill_text("tea") + &"leaf ".repeat(14_000));
    for (text, code) in [("", 1), ("[skills.'tea@web']\nallow-oversize = true\n", 0)] {
        sandbox.write_file(MANIFEST, text).run_line("validate").assert_exit_code(code);
        sandbox.run_line("export tea -o ../tea.zip").assert_exit_code(code);
    }
}

#[test]
fn sync_restores_from_history_of_directory_outside_project() {
    let (sandbox, _) = create_project(&["tea"]);
    import_skill(&sandbox, "../up", "tea");
    commit_upstream(sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat"));
    fs::remove_dir_all(sandbox.get_path(".claude/skills")).unwrap();
    sandbox.run_line("sync").assert_success();
    assert!(sandbox.read_file(TEA).contains("Boil"));
}

#[test]
fn sync_removes_unedited_skill_after_pulled_removal() {
    let (sandbox, url) = create_project(&["mate", "tea"]);
    import_skill(sandbox.write_file(".gitignore", ".claude/skills/\n"), &url, "mate --skill tea");
    sandbox.commit_all("").run_git("", &["clone", "-q", ".", "../clone"]);
    sandbox.run_line("-C ../clone sync").assert_success();
    sandbox.replace_text("../clone/.claude/skills/mate/SKILL.md", "Boil", "Warm");
    sandbox.run_line("remove mate tea --yes").assert_success();
    sandbox.commit_all("").run_git("../clone", &["pull", "-q"]);
    sandbox.run_line("-C ../clone sync --yes").assert_success().assert_stdout_contains("removed");
    assert_eq!(
        Vec::from_iter(sandbox.read_tree("../clone/.claude/skills").into_keys()),
        ["mate/SKILL.md"]
    );
}
