//! `profile use`, `profile reset` and `profile list`.

use serde_json::json;

use super::*;

const AGENTS: [&str; 5] = ["claude-code", "codex", "gemini", "opencode", "copilot"];
const SKILLS: [&str; 4] = ["react-forms", "sql", "tea", "always"];
const STATE: &str = ".git/skills-state/profile.json";

/// A committed project whose skills every agent loads, in a directory that Copilot CLI trusts.
fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in SKILLS {
        sandbox.write_skill(&format!(".agents/skills/{name}"));
        sandbox.create_symlink(
            &format!(".claude/skills/{name}"),
            &format!("../../.agents/skills/{name}"),
        );
    }
    let profiles = "[profiles.frontend]\nskills = ['react-*', 'tea']\n\n[profiles.backend]\nskills = ['sql', 'tea']\n";
    let trust = json!({ "trustedFolders": [sandbox.root] });
    sandbox
        .write_file("skills.toml", profiles)
        .write_file("../home/.copilot/config.json", trust.to_string());
    sandbox.commit_all("");
    sandbox
}

fn list_disabled(sandbox: &Sandbox, agent: &str) -> Vec<&'static str> {
    let report = sandbox.get_json(&["list", "--agent", agent]);
    let rows = report["skills"].as_array().unwrap();
    let is_active =
        |name: &str| rows.iter().any(|row| row["name"] == name && row["status"] == "active");
    SKILLS.into_iter().filter(|name| !is_active(name)).collect()
}

#[test]
fn profile_switches_and_resets_for_every_agent_with_clean_git_status() {
    let sandbox = create_project();
    let (project, home) = (sandbox.read_tree(""), sandbox.read_tree("../home"));
    for (line, expected) in [
        ("profile use frontend", &["sql"][..]),
        ("profile use backend", &["react-forms"]),
        ("profile use backend frontend", &[]),
        ("profile use frontend", &["sql"]),
        ("profile reset", &[]),
    ] {
        sandbox.run_line(line).assert_success();
        for agent in AGENTS {
            assert_eq!(list_disabled(&sandbox, agent), expected, "{line}, {agent}");
        }
        assert_eq!(sandbox.run_git("", &["status", "--porcelain"]), "", "{line}");
    }
    assert_eq!((sandbox.read_tree(""), sandbox.read_tree("../home")), (project, home));
    assert!(!sandbox.get_path(STATE).exists());
}

#[test]
fn profile_reports_saved_tokens_and_dry_run_writes_nothing() {
    let sandbox = create_project();
    let report = sandbox.get_json(&["profile", "use", "frontend", "--dry-run"]);
    assert_eq!(report["agents"].as_array().unwrap().len(), AGENTS.len());
    for agent in report["agents"].as_array().unwrap() {
        assert_eq!(agent["disabled"], json!(["sql"]));
        assert!(agent["tokens_saved"].as_u64().unwrap() > 0, "{agent}");
    }
    assert!(!sandbox.get_path(STATE).exists() && !sandbox.get_path(SETTINGS).exists());

    assert_eq!(sandbox.get_json(&["profile", "use", "frontend"])["changed"], true);
    assert_eq!(sandbox.get_json(&["profile", "use", "frontend"])["changed"], false);
    let report = sandbox.get_json(&["profile", "list"]);
    assert_eq!(report["active"], json!(["frontend"]));
    assert_eq!(report["profiles"][1]["skills"], json!(["react-forms", "tea"]));
}

#[test]
fn reset_restores_earlier_choices_byte_for_byte() {
    let sandbox = create_project();
    sandbox.write_file(SETTINGS, r#"{"skillOverrides": {"sql": "name-only", "tea": "off"}}"#);
    sandbox.write_file(
        ".opencode/opencode.jsonc",
        "// Mine.\n{\"permission\": {\"skill\": {\"sql\": \"ask\"}}}",
    );
    sandbox.write_file(
        "../home/.codex/config.toml",
        "[[skills.config]]\nname = 'react-forms'\nenabled = false\n",
    );
    let trees = (sandbox.read_tree(""), sandbox.read_tree("../home"));
    sandbox
        .run_line("profile use frontend")
        .assert_success()
        .assert_stderr_contains("Claude Code does not load tea");
    assert_eq!(list_disabled(&sandbox, "claude-code"), ["sql", "tea"]);
    sandbox.run_line("profile use backend").assert_success();
    sandbox.run_line("profile reset").assert_success();
    assert_eq!((sandbox.read_tree(""), sandbox.read_tree("../home")), trees);
}

#[test]
fn reset_keeps_choices_made_since() {
    for agent in AGENTS {
        let sandbox = create_project();
        sandbox.run_line("profile use frontend").assert_success();
        sandbox.run(&["disable", "sql", "always", "--agent", agent]).assert_success();
        sandbox.run_line("profile reset").assert_success();
        assert_eq!(list_disabled(&sandbox, agent), ["sql", "always"], "{agent}");
    }
    let sandbox = create_project();
    sandbox.run_line("profile use frontend").assert_success();
    sandbox.replace_text(SETTINGS, "off", "name-only");
    sandbox.run_line("profile reset").assert_success();
    assert!(sandbox.read_file(SETTINGS).contains("name-only"));
}

#[test]
fn enable_overrides_active_profile() {
    let sandbox = create_project();
    sandbox.run_line("profile use frontend").assert_success();
    for agent in AGENTS {
        sandbox.run(&["enable", "sql", "--agent", agent]).assert_success();
        assert_eq!(list_disabled(&sandbox, agent), [""; 0], "{agent}");
    }
}

#[test]
fn profile_names_each_agent_that_it_cannot_apply_to() {
    let sandbox = create_project();
    sandbox.write_file(".gemini/settings.json", "{}").commit_all("");
    sandbox
        .write_file("../home/.copilot/config.json", "{}")
        .write_skill("../home/.agents/skills/react-hooks");
    sandbox
        .run_line("profile use backend")
        .assert_success()
        .assert_stderr_contains(".gemini/settings.json, which git tracks")
        .assert_stderr_contains("check that it trusts this directory")
        .assert_stderr_contains(
            "Codex still loads react-hooks: its setting in ~/.codex/config.toml would apply",
        );
    assert_eq!(sandbox.run_git("", &["status", "--porcelain"]), "");
    sandbox.run_line("profile use backend --agent gemini").assert_exit_code(1);
}

#[test]
fn profile_of_linked_worktree_leaves_main_checkout_unchanged() {
    let sandbox = create_project();
    sandbox.run_git("", &["worktree", "add", "-q", "../second"]);
    sandbox.run_line("-C ../second profile use frontend").assert_success();
    assert_eq!(sandbox.run_git("../second", &["status", "--porcelain"]), "");
    assert_eq!(sandbox.get_json(&["profile", "list"])["active"], json!([]));
    for agent in AGENTS {
        assert_eq!(list_disabled(&sandbox, agent), [""; 0], "{agent}");
        sandbox
            .run(&["-C", "../second", "why", "sql", "--agent", agent])
            .assert_output_contains("is disabled");
    }
    sandbox.run_line("profile use backend").assert_stderr_contains("in linked worktrees");
}

#[test]
fn undo_reverts_profile_changes() {
    let sandbox = create_project();
    let project = sandbox.read_tree("");
    for line in ["profile use frontend", "profile use backend", "profile reset", "undo", "undo"] {
        sandbox.run_line(line).assert_success();
    }
    assert_eq!(sandbox.get_json(&["profile", "list"])["active"], json!(["frontend"]));
    assert_eq!(list_disabled(&sandbox, "codex"), ["sql"]);
    sandbox.run_line("undo").assert_success();
    assert_eq!(sandbox.read_tree(""), project);
    assert!(!sandbox.get_path(STATE).exists());
}

#[test]
fn profile_rejects_invalid_input() {
    let sandbox = create_project();
    sandbox
        .run_line("profile use frontent")
        .assert_exit_code(1)
        .assert_stderr_contains("did you mean `frontend`");
    sandbox.run_line("profile use frontend -g").assert_exit_code(2);
    sandbox.replace_text("skills.toml", "'sql'", "'[sql'");
    sandbox
        .run_line("profile use frontend")
        .assert_exit_code(2)
        .assert_stderr_contains("profiles.backend.skills");
    sandbox.write_file(STATE, r#"{"version": 2, "settings": {}}"#);
    sandbox
        .run_line("profile reset")
        .assert_exit_code(2)
        .assert_stderr_contains("format version 2");
}

#[cfg(debug_assertions)]
#[test]
fn profile_switch_recovers_from_fault_at_every_write() {
    for variable in ["SKILLS_TEST_DIE_AT_WRITE", "SKILLS_TEST_FAIL_AT_WRITE"] {
        let sandbox = create_project();
        let project = sandbox.read_tree("");
        let faults = (1..).take_while(|write: &u32| {
            sandbox.run_line("profile use frontend --agent claude-code,gemini").assert_success();
            let mut command = sandbox.build_command(&[
                "profile",
                "use",
                "backend",
                "--agent",
                "claude-code,codex",
            ]);
            let code = Output::from_command(command.env(variable, write.to_string())).code;
            sandbox.run_line("profile reset").assert_success();
            assert_eq!(sandbox.read_tree(""), project, "{variable}={write}");
            assert!(!sandbox.get_path("../home/.codex/config.toml").exists(), "{variable}={write}");
            code != Some(0)
        });
        assert!(faults.count() > 5, "{variable} stopped too few writes");
    }
}
