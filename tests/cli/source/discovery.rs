//! Which skills of a source are listed and selected: nested, variant and internal ones, and globs.

use std::fs;

use super::build_stored_zip;
use crate::sandbox::{Output, Sandbox, build_skill_text};

const INTERNAL: &str =
    "---\nname: tea-lab\ndescription: Tests tea.\nmetadata:\n  internal: true\n---\nx\n";

pub fn run_import(sandbox: &Sandbox, source: &str, args: &[&str]) -> Output {
    sandbox.run(&[&["import", source, "--yes", "--enable"], args].concat())
}

pub fn list_installed(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.get_path(".claude/skills")).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub fn list_available(sandbox: &Sandbox, source: &str, args: &[&str]) -> Vec<String> {
    let listing = sandbox.get_json(&[&["import", source, "--list"], args].concat());
    let skills = listing["skills"].as_array().unwrap();
    skills.iter().map(|skill| skill["name"].as_str().unwrap().into()).collect()
}

/// Commits everything in `directory`, and returns the repository's URL.
pub fn commit_repository(sandbox: &Sandbox, directory: &str) -> String {
    sandbox.commit_all(directory).get_file_url(directory)
}

#[test]
fn root_skill_does_not_hide_nested_skills() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("../kit")
        .write_skill("../kit/skills/tea")
        .write_skill("../kit/examples/sample");
    let url = commit_repository(&sandbox, "../kit");
    let (kit, tea) = (build_skill_text("kit"), build_skill_text("tea"));
    sandbox.write_file(
        "kit.zip",
        build_stored_zip(&[("kit/SKILL.md", &kit), ("kit/skills/tea/SKILL.md", &tea)]),
    );
    for source in ["../kit", &url, "kit.zip"] {
        assert_eq!(list_available(&sandbox, source, &[]), ["kit", "tea"], "{source}");
        run_import(&sandbox, source, &["--dry-run"])
            .assert_success()
            .assert_stderr_contains("also contains 1 other skill (tea)");
    }
    run_import(&sandbox, &url, &[]).assert_success();
    assert_eq!(list_installed(&sandbox), ["kit"]);
    assert_eq!(sandbox.read_file(".claude/skills/kit/skills/tea/SKILL.md"), tea);
    run_import(&sandbox, &url, &["--skill", "tea,sample"]).assert_success();
    assert_eq!(list_installed(&sandbox), ["kit", "sample", "tea"]);

    sandbox
        .write_file("../kit/skills/tea/new.md", "a")
        .write_file("../kit/examples/sample/new.md", "b");
    commit_repository(&sandbox, "../kit");
    sandbox.run(&["update", "--yes"]).assert_success();
    for path in ["kit/skills/tea/new.md", "tea/new.md", "sample/new.md"] {
        assert!(sandbox.get_path(&format!(".claude/skills/{path}")).exists(), "{path}");
    }
}

#[test]
fn variant_matches_target_agents() {
    let sandbox = Sandbox::new();
    for directory in [".claude/skills", ".gemini/skills", ".agents/skills", "dist/opencode"] {
        sandbox.write_skill(&format!("../up/{directory}/tea"));
    }
    sandbox.write_skill("../up/examples/.github/skills/tea");
    for (agents, expected) in [
        ("claude-code", ".claude/skills/tea"),
        ("gemini", ".gemini/skills/tea"),
        ("opencode", "dist/opencode/tea"),
        ("codex", ".agents/skills/tea"),
        ("copilot", ".agents/skills/tea"),
        ("gemini,claude-code", ".agents/skills/tea"),
    ] {
        let listing = sandbox.get_json(&["import", "../up", "--list", "--agent", agents]);
        assert_eq!(listing["skills"][0]["path"], expected, "{agents}");
    }
}

#[test]
fn update_stays_on_imported_variant() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("../up/.claude/skills/tea").write_skill("../up/.gemini/skills/tea");
    let url = commit_repository(&sandbox, "../up");
    run_import(&sandbox, &url, &["--agent", "gemini"]).assert_success();
    sandbox
        .write_file("../up/.claude/skills/tea/v", "claude")
        .write_file("../up/.gemini/skills/tea/v", "gemini");
    commit_repository(&sandbox, "../up");
    sandbox.run(&["update", "--yes", "--agent", "gemini"]).assert_success();
    assert_eq!(sandbox.read_file(".gemini/skills/tea/v"), "gemini");

    fs::remove_dir_all(sandbox.get_path("../up/.gemini")).unwrap();
    commit_repository(&sandbox, "../up");
    sandbox
        .run(&["update", "--yes", "--agent", "gemini"])
        .assert_stdout_contains("no longer contains the skill");
    assert_eq!(sandbox.read_file(".gemini/skills/tea/v"), "gemini");
}

#[test]
fn internal_skill_is_skipped_unless_named() {
    let marketplace = r#"{"plugins": [{"name": "kit", "source": "./"}]}"#;
    for args in [&[][..], &["--all"], &["--pack", "kit"], &["--skill", "tea*"]] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("up/skills/tea").write_file("up/skills/tea-lab/SKILL.md", INTERNAL);
        sandbox.write_file("up/.claude-plugin/marketplace.json", marketplace);
        assert_eq!(list_available(&sandbox, "up", &[]), ["tea"]);
        run_import(&sandbox, "up", args)
            .assert_success()
            .assert_stderr_contains("skipped 1 internal skill (tea-lab)");
        assert_eq!(list_installed(&sandbox), ["tea"]);
        run_import(&sandbox, "up", &["--skill", "tea-lab"])
            .assert_success()
            .assert_output_lacks("skipped");
        run_import(&sandbox, "up/skills/tea-lab", &["--replace"]).assert_success();
    }
}

#[test]
fn update_check_omits_new_internal_skills() {
    let sandbox = Sandbox::new();
    let url = commit_repository(sandbox.write_skill("../up/skills/tea"), "../up");
    run_import(&sandbox, &url, &[]).assert_success();
    sandbox.write_skill("../up/skills/mint").write_file("../up/skills/tea-lab/SKILL.md", INTERNAL);
    commit_repository(&sandbox, "../up");
    sandbox
        .run(&["update", "--check"])
        .assert_stdout_contains("mint")
        .assert_output_lacks("tea-lab");
}

#[test]
fn skill_glob_matches_names_and_paths() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("up/a/tea-green")
        .write_skill("up/a/tea-black")
        .write_skill("up/b/mint")
        .write_skill("up/c/sage");
    run_import(&sandbox, "up", &["--skill", "coffee-*"])
        .assert_exit_code(1)
        .assert_stderr_contains("`coffee-*`");
    run_import(&sandbox, "up", &["--skill", "tea-["])
        .assert_exit_code(2)
        .assert_stderr_contains("tea-[");
    run_import(&sandbox, "up", &["--skill", "tea-*"]).assert_success();
    assert_eq!(list_installed(&sandbox), ["tea-black", "tea-green"]);
    run_import(&sandbox, "up", &["--skill", "[ab]/*"])
        .assert_success()
        .assert_stderr_contains("already installed");
    assert_eq!(list_installed(&sandbox), ["mint", "tea-black", "tea-green"]);
}
