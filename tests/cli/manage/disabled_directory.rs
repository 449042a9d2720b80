//! Skills that are disabled for every agent and teammate.

use super::*;

const LINK: &str = ".gemini/skills/tea/SKILL.md";
const DISABLED_LINK: &str = ".gemini/skills-disabled/tea/SKILL.md";

/// `tea`, imported from `../up` with `flags` for Claude Code and Gemini CLI.
fn import_tea(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let url = commit_upstream(sandbox.write_skill("../up/tea"));
    let line = format!("import {url} --agent claude-code,gemini --yes {flags}");
    sandbox.run_line(line.trim_end()).assert_success();
    sandbox
}

/// Asserts that the skill and its link are in the selected directories only, and as locked.
#[track_caller]
fn assert_location(sandbox: &Sandbox, is_enabled: bool) {
    let existing =
        [TEA, LINK, DISABLED_TEA, DISABLED_LINK].map(|path| sandbox.get_path(path).exists());
    assert_eq!(existing, [is_enabled, is_enabled, !is_enabled, !is_enabled]);
    assert_eq!(sandbox.read_file("skills.toml").contains("enabled = false"), !is_enabled);
    sandbox.run_line("sync --check").assert_success();
}

/// Copies the manifest and the lockfile, as a pull does where git ignores the skills.
fn pull_records(clone: &Sandbox, origin: &Sandbox) {
    for path in ["skills.toml", LOCKFILE] {
        clone.write_file(path, origin.read_file(path));
    }
}

#[test]
fn skill_moves_with_its_links_when_enabled_and_disabled() {
    let sandbox = import_tea("");
    assert_location(&sandbox, false);
    let report = sandbox.get_json(&["enable", "tea"]);
    assert!(report["moved"][0]["path"].as_str().unwrap().ends_with(".claude/skills/tea"));
    assert_location(&sandbox, true);
    sandbox.run_line("disable tea --shared").assert_success();
    assert_location(&sandbox, false);
    let before = sandbox.read_tree("");
    for line in ["disable tea --shared", "disable tea"] {
        sandbox.run_line(line).assert_success().assert_stderr_contains("Already off: tea");
    }
    assert_eq!(sandbox.read_tree(""), before);
    sandbox.run_line("undo").assert_success();
    assert_location(&sandbox, true);
}

#[test]
fn clone_loads_disabled_skill_in_no_agent() {
    let (origin, clone) = (import_tea(""), Sandbox::new());
    pull_records(&clone, &origin);
    clone.run_line("sync").assert_success();
    assert_location(&clone, false);
    for agent in ["claude-code", "gemini", "copilot", "opencode"] {
        assert_eq!(get_status(&clone, "tea", agent), "disabled", "{agent}");
    }
    clone.run_line("enable tea").assert_exit_code(2).assert_stdout_contains("Boil water.");
    assert_location(&clone, false);
}

#[test]
fn disabled_skill_works_with_every_command() {
    let sandbox = import_tea("");
    sandbox.run_line("show tea").assert_success().assert_stdout_contains("Boil water.");
    for args in [&["validate"][..], &["validate", DISABLED_TEA]] {
        let report = sandbox.get_json(args);
        assert!(report["checked"] == 1 && report["findings"] == serde_json::json!([]), "{report}");
    }
    sandbox.run_line("export tea -o ../tea.zip").assert_success();
    sandbox
        .run_line("new tea --description Brews.")
        .assert_exit_code(1)
        .assert_stderr_contains("skills-disabled/tea");
    sandbox.replace_text(DISABLED_TEA, "Boil", "Warm");
    sandbox.run_line("diff tea").assert_stdout_contains("+Warm water.");
    sandbox.run_line("patch tea").assert_success();
    commit_upstream(sandbox.write_file("../up/tea/cups.md", "Porcelain.\n"));
    sandbox.run_line("update tea --yes").assert_success();
    assert_eq!(sandbox.read_file(".gemini/skills-disabled/tea/cups.md"), "Porcelain.\n");
    assert!(sandbox.read_file(DISABLED_TEA).contains("Warm"));
    assert_location(&sandbox, false);
    sandbox.run_line("remove tea --yes").assert_success();
    assert!(sandbox.read_tree("").keys().all(|path| !path.contains("tea")));
}

#[test]
fn sync_moves_and_restores_in_one_run() {
    let (origin, clone) = (import_tea("--enable"), Sandbox::new());
    pull_records(&clone, &origin);
    clone.run_line("sync").assert_success();
    commit_upstream(origin.replace_text("../up/tea/SKILL.md", "Boil", "Heat"));
    origin.run_line("update --yes").assert_success();
    origin.run_line("disable tea --shared").assert_success();
    pull_records(&clone, &origin);
    clone
        .run_line("sync --check")
        .assert_exit_code(1)
        .assert_stdout_contains("misplaced .claude/skills/tea");
    clone.run_line("sync").assert_success();
    assert!(clone.read_file(DISABLED_TEA).contains("Heat"));
    assert_location(&clone, false);
}

#[test]
fn sync_moves_edits_and_reports_them() {
    let sandbox = import_tea("--enable");
    sandbox.replace_text(TEA, "Boil", "Warm");
    sandbox.replace_text("skills.toml", "[skills.tea]", "[skills.tea]\nenabled = false");
    sandbox.run_line("sync --locked").assert_exit_code(1);
    assert!(sandbox.get_path(TEA).exists());
    sandbox
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("edited .claude/skills-disabled/tea");
    assert!(sandbox.read_file(DISABLED_LINK).contains("Warm") && !sandbox.get_path(TEA).exists());
}

#[test]
fn sync_removes_enabled_copy_that_a_pull_left() {
    let sandbox = import_tea("");
    sandbox.write_file(TEA, build_skill_text("tea") + "Mine.");
    sandbox
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("misplaced .claude/skills/tea");
    sandbox.run_line("sync --force").assert_success();
    assert!(is_saved(&sandbox, "Mine."));
    sandbox
        .write_skill(".claude/skills/tea")
        .create_symlink(".gemini/skills/tea", "../../.claude/skills/tea");
    sandbox.run_line("sync").assert_success();
    assert_location(&sandbox, false);
}

#[test]
fn sync_shows_review_when_manifest_enables_skill() {
    for is_installed in [true, false] {
        let sandbox = import_tea("--brief");
        if !is_installed {
            fs::remove_dir_all(sandbox.get_path(".claude/skills-disabled")).unwrap();
        }
        sandbox.replace_text("skills.toml", "enabled = false", "enabled = true");
        sandbox.run_line("sync").assert_exit_code(2).assert_stdout_contains("Boil water.");
        assert!(!sandbox.get_path(TEA).exists());
        sandbox.run_line("sync --yes").assert_success();
        assert_location(&sandbox, true);
    }
}

#[test]
fn sync_applies_ref_agents_and_enabled_together() {
    let sandbox = import_tea("--enable");
    commit_upstream(sandbox.replace_text("../up/tea/SKILL.md", "Boil", "Heat"));
    sandbox.run_git("../up", &["tag", "v2"]);
    sandbox.replace_text(
        "skills.toml",
        "[skills.tea]",
        "[skills.tea]\nenabled = false\nref = 'v2'",
    );
    sandbox.replace_text("skills.toml", "gemini", "codex");
    sandbox.run_line("sync --yes").assert_success();
    assert!(sandbox.read_file(".agents/skills-disabled/tea/SKILL.md").contains("Heat"));
    assert_eq!(sandbox.read_tree(".gemini"), FileTree::new());
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn sync_rejects_disabled_directory_that_leaves_project() {
    let (origin, clone) = (import_tea(""), Sandbox::new());
    pull_records(&clone, &origin);
    clone
        .write_file("../outside/file", "")
        .create_symlink(".claude/skills-disabled", "../../outside");
    clone
        .commit_all("")
        .run_line("sync")
        .assert_exit_code(1)
        .assert_stdout_contains("leaves the project");
    assert_eq!(clone.read_tree("../outside").len(), 1);
}

#[test]
fn copy_that_replaces_link_moves_too() {
    let sandbox = import_tea("--enable");
    fs::remove_file(sandbox.get_path(".gemini/skills/tea")).unwrap();
    sandbox.write_skill(".gemini/skills/tea").run_line("disable tea --shared").assert_success();
    assert_location(&sandbox, false);
    sandbox.run_line("enable tea").assert_success();
    assert_location(&sandbox, true);
    assert!(!sandbox.get_path(".gemini/skills/tea").is_symlink());
}

#[test]
fn skill_moves_when_skills_directory_is_a_symlink() {
    for agents in ["claude-code", "codex", "claude-code,codex", "codex,claude-code"] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("vendor/tea").write_skill(".agents/skills/mate");
        sandbox.create_symlink(".claude/skills", "../.agents/skills").commit_all("");
        sandbox.run_line(&format!("import vendor/tea --yes --agent {agents}")).assert_success();
        for (line, is_enabled) in
            [("enable tea", true), ("disable tea --shared", false), ("enable tea", true)]
        {
            sandbox.run_line(line).assert_success();
            assert_eq!(sandbox.get_path(TEA).exists(), is_enabled, "{agents}: {line}");
            sandbox.run_line("sync --check").assert_success();
        }
    }
}

#[test]
fn every_kind_of_skill_returns_to_its_path() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/own").write_skill(".agents/skills/group/soup");
    sandbox.write_skill("vendor/live").write_skill("../source/personal");
    for line in
        ["vendor/live --link", "../source/personal -g", "vendor/live --as plain --agent kode"]
    {
        sandbox.run_line(&format!("import {line} --enable --yes")).assert_success();
    }
    let read_files = || (sandbox.read_tree(""), sandbox.read_tree("~/.claude/skills"));
    let before = read_files();
    for (arguments, path) in [
        ("own", ".claude/skills/own"),
        ("soup --agent codex", ".agents/skills/group/soup"),
        ("live", ".claude/skills/live"),
        ("personal -g", "~/.claude/skills/personal"),
        ("plain", ".kode/skills/plain"),
    ] {
        sandbox.run_line(&format!("disable {arguments} --shared")).assert_success();
        assert!(!sandbox.get_path(path).exists(), "{path}");
        assert!(
            sandbox.get_path(&path.replace("/skills/", "/skills-disabled/")).is_dir(),
            "{path}"
        );
        sandbox.run_line(&format!("enable {arguments} --yes")).assert_success();
        assert_eq!(read_files(), before, "{arguments}");
    }
    sandbox
        .run_line("disable personal --shared")
        .assert_exit_code(1)
        .assert_stderr_contains("`-g`");
    sandbox
        .run_line("disable simplify --shared")
        .assert_exit_code(1)
        .assert_stderr_contains("omit `--shared`");
}

#[test]
fn inner_skill_moves_only_with_outer_skill() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/tea").write_skill(".agents/skills/tea/inner");
    sandbox
        .run_line("disable inner --shared --agent codex")
        .assert_exit_code(1)
        .assert_stderr_contains("inside the skill `tea`");
    sandbox.run_line("disable * --shared --agent codex").assert_success();
    assert!(sandbox.get_path(".agents/skills-disabled/tea/inner").is_dir());
}

#[test]
fn shared_disable_selects_closest_skill_of_a_name() {
    let sandbox = Sandbox::new();
    let [root, api, web] =
        ["", "services/api/", "apps/web/"].map(|base| format!("{base}.claude/skills/tdd"));
    let find_existing = || [&root, &api, &web].map(|path| sandbox.get_path(path).exists());
    sandbox.write_skill(&api).write_skill(&web);
    sandbox
        .run_line("disable tdd --shared")
        .assert_exit_code(1)
        .assert_stderr_contains("by its path");
    sandbox.write_skill(&root);
    for _ in 0..2 {
        sandbox.run_line("-C services/api disable tdd --shared").assert_success();
        assert_eq!(find_existing(), [true, false, true]);
    }
    sandbox.run_line("-C services/api enable tdd").assert_success();
    assert_eq!(find_existing(), [true; 3]);
}

#[test]
fn enable_clears_settings_and_moves_skills_of_one_glob() {
    let sandbox = create_project_with_settings(&["tea", "mate"]);
    sandbox.run_line("disable tea --shared").assert_success();
    sandbox.run_line("enable *").assert_success();
    assert_eq!(
        ["tea", "mate"].map(|name| get_status(&sandbox, name, "claude-code")),
        ["active"; 2]
    );
}

#[test]
fn enable_keeps_both_skills_when_name_is_taken() {
    let sandbox = import_tea("");
    let before = sandbox.write_file(TEA, build_skill_text("tea") + "Mine.").read_tree("");
    sandbox
        .run_line("enable tea --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("already exists");
    assert_eq!(sandbox.read_tree(""), before);
}

#[test]
fn replacement_from_another_source_is_disabled_with_every_symlink() {
    let sandbox = import_tea("--enable");
    sandbox.create_symlink(".agents/skills/tea", "../../.claude/skills/tea");
    sandbox.run(&["import", &sandbox.get_file_url("../up"), "--replace", "--yes"]).assert_success();
    assert_location(&sandbox, true);
    sandbox
        .write_skill("vendor/tea")
        .run_line("import vendor/tea --replace --yes")
        .assert_success();
    assert_location(&sandbox, false);
    assert!(!sandbox.get_path(".agents/skills/tea").is_symlink());
    sandbox.run_line("enable tea").assert_success();
    assert!(sandbox.get_path(".agents/skills/tea/SKILL.md").exists());
}

#[test]
fn replacement_with_enable_resets_manual_mode() {
    let sandbox = import_tea("--enable");
    sandbox.run_line("disable tea --mode manual").assert_success();
    sandbox
        .write_skill("vendor/tea")
        .run_line("import vendor/tea --replace --enable --yes")
        .assert_success();
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "active");
}

#[test]
fn draft_enables_disabled_skill_only_with_flag() {
    let sandbox = import_tea("");
    let draft = ".git/skills-state/drafts/tea";
    for (flags, word, path) in [("--yes", "Warm", DISABLED_LINK), ("--yes --enable", "Chill", LINK)]
    {
        sandbox.write_file(
            &format!("{draft}/SKILL.md"),
            build_skill_text("tea").replace("Boil", word),
        );
        sandbox.run_line(&format!("import {draft} {flags}")).assert_success();
        assert!(sandbox.read_file(path).contains(word));
    }
    sandbox.run_line("patch tea").assert_success();
    assert_location(&sandbox, true);
}

#[test]
fn source_omits_its_disabled_skills() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("../up/.claude/skills/tea")
        .write_skill("../up/.claude/skills-disabled/mate");
    sandbox
        .run_line("import ../up --list")
        .assert_success()
        .assert_stdout_contains("tea")
        .assert_output_lacks("mate");
}
