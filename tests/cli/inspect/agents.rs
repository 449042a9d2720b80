//! `skills agents`, the values of `--agent`, and agents of which only the directories are known.

use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

fn get_agent_row(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.get_json(&["agents", "--agent", id])["agents"][0].clone()
}

fn run_at_80_columns(sandbox: &Sandbox, args: &[&str]) -> Output {
    let output = Output::from_command(sandbox.build_command(args).env("COLUMNS", "80"));
    for line in output.stdout.lines() {
        assert!(line.chars().count() <= 80 && !line.contains('…'), "{line}");
    }
    output.assert_success()
}

fn create_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill("library/tea");
    sandbox
}

#[test]
fn agents_lists_every_agent_within_80_columns() {
    let output = run_at_80_columns(&Sandbox::new(), &["agents"])
        .assert_stdout_contains("amp .agents ~/.agents directory-only -")
        .assert_stdout_contains("eve agent - directory-only -")
        .assert_stderr_contains("0 detected");
    assert_eq!(output.stdout.lines().count(), skills::agents::AGENTS.len() + 1);
}

#[test]
fn agent_option_resolves_alias_and_suggests_for_unknown_id() {
    let sandbox = Sandbox::new();
    assert_eq!(get_agent_row(&sandbox, "gemini-cli")["id"], "gemini");
    assert_eq!(sandbox.get_json(&["list", "--agent", "github-copilot"])["agent"], "copilot");
    sandbox.write_skill(".gemini/skills/tea");
    sandbox.run_line("validate --target gemini-cli").assert_success();
    for (input, expected) in
        [("cusror", "`cursor`"), ("kiro", "`kiro-cli`"), ("teapot", "`agents`")]
    {
        sandbox
            .run(&["list", "--agent", input])
            .assert_exit_code(2)
            .assert_stderr_contains(expected);
    }
}

#[test]
fn detected_selects_agents_with_marker() {
    let sandbox = Sandbox::new();
    sandbox
        .run_line("list --agent detected")
        .assert_exit_code(2)
        .assert_stderr_contains("no agent was detected");
    sandbox.write_file("~/.config/goose/config.yaml", "").write_file(".replit", "");
    let report = sandbox.get_json(&["list", "--agent", "detected"]);
    assert_eq!(report["agents"], serde_json::json!(["goose", "replit"]));
    assert_eq!(sandbox.get_json(&["list", "--agent", "detected", "-g"])["agent"], "goose");
    sandbox
        .run_line("list --agent replit -g")
        .assert_exit_code(2)
        .assert_stderr_contains("no directory for personal skills");
}

#[cfg(unix)]
#[test]
fn installed_version_is_read_from_package_metadata_or_install_path() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(".agents/skills/tea")
        .write_file(
            "../npm/@openai/codex/package.json",
            r#"{"name":"@openai/codex","version":"99.0.0"}"#,
        )
        .write_file("../npm/@openai/codex/bin/codex.js", "")
        .create_symlink("../bin/codex", "../npm/@openai/codex/bin/codex.js")
        .write_file("../share/claude/versions/1.0.0", "")
        .create_symlink("../bin/claude", "../share/claude/versions/1.0.0")
        .write_file("../venv/bin/vibe", "")
        .write_file("../venv/lib/python3.14/site-packages/mistral_vibe-1.2.3.dist-info/RECORD", "")
        .create_symlink("../bin/vibe", "../venv/bin/vibe")
        .write_file("../versions/node/v26.0.0/bin/gemini", "")
        .create_symlink("../bin/gemini", "../versions/node/v26.0.0/bin/gemini");
    for (id, version, is_newer) in [
        ("codex", Some("99.0.0"), true),
        ("claude-code", Some("1.0.0"), false),
        ("mistral-vibe", Some("1.2.3"), false),
        ("gemini", None, false),
    ] {
        let row = get_agent_row(&sandbox, id);
        assert_eq!(row["installed_version"].as_str(), version, "{id}");
        assert_eq!(row["newer_than_verified"], is_newer, "{id}");
    }
    for line in ["agents", "why tea --agent codex"] {
        sandbox.run_line(line).assert_stderr_contains("Codex 99.0.0 is installed, which is newer");
    }
    assert_eq!(sandbox.get_json(&["why", "tea", "--agent", "codex"])["newer_version"], "99.0.0");
}

#[test]
fn import_for_all_creates_directories_only_for_agents_in_use() {
    let sandbox = create_source();
    sandbox.write_file("~/.trae/settings.json", "").write_skill("data/skills/mint");
    sandbox.run_line("import library/tea --agent all --enable --yes").assert_success();
    assert!(sandbox.get_path(".trae/skills/tea/SKILL.md").exists());
    for path in [".bob", "agent", "data/skills/tea"] {
        assert!(!sandbox.get_path(path).exists(), "{path}");
    }
}

#[test]
fn agents_with_one_directory_share_one_copy_or_link() {
    for agents in ["amp,codex,zed", "claude-code,amp,codex,zed"] {
        let sandbox = create_source();
        sandbox
            .run_line(&format!("import library/tea --agent {agents} --enable --yes"))
            .assert_success();
        let shared = sandbox.get_path(".agents/skills/tea");
        assert_eq!(shared.is_symlink(), cfg!(unix) && agents.starts_with("claude-code"));
        sandbox.run_line("sync --check").assert_success();
        std::fs::remove_dir_all(&shared).unwrap();
        sandbox.run_line("sync --yes").assert_success();
        assert!(shared.join("SKILL.md").exists());
        sandbox.run_line("remove tea --agent zed --yes").assert_success();
        assert!(!shared.exists());
        if agents.starts_with("claude-code") {
            assert!(!sandbox.read_file(".claude/skills.lock").contains("\"amp\""));
        }
    }
}

#[test]
fn unknown_agent_in_lockfile_is_reported_and_kept() {
    let sandbox = create_source();
    sandbox.run_line("import library/tea --agent claude-code,amp --enable --yes").assert_success();
    sandbox.replace_text(".claude/skills.lock", "\"amp\"", "\"teapot\"");
    if sandbox.get_path("skills.toml").exists() {
        sandbox.replace_text("skills.toml", "\"amp\"", "\"teapot\"");
    }
    sandbox.write_file("library/tea/notes.md", "Steep.");
    sandbox
        .run_line("update --yes")
        .assert_success()
        .assert_stderr_contains("unknown agent `teapot`");
    assert!(sandbox.read_file(".claude/skills.lock").contains("teapot"));
}

#[test]
fn custom_agent_installs_beside_published_skills() {
    let sandbox = create_source();
    sandbox
        .write_skill("skills/mint")
        .write_file("skills.toml", "[custom-agents.teapot]\nproject-directory = \"skills\"\n");
    sandbox.commit_all("");
    sandbox.run_line("import library/tea --agent teapot --enable --yes").assert_success();
    assert!(sandbox.get_path("skills/tea/SKILL.md").exists());
    assert!(!sandbox.read_file("skills.lock").contains("mint"));
    sandbox.run_line("sync --check").assert_success();
    assert_eq!(get_agent_row(&sandbox, "teapot")["verification"], "directory-only");
}

#[cfg(unix)]
#[test]
fn custom_agent_is_ignored_when_directory_is_not_confined() {
    let sandbox = create_source();
    sandbox
        .create_symlink(".outside", "..")
        .create_symlink(".inner", ".git")
        .create_symlink(".broken", "../absent");
    for directory in [
        "../skills",
        "/tmp/skills",
        "~/skills",
        ".GIT/skills",
        ".github/workflows",
        ".claude/skills/a/skills",
        ".outside/skills",
        ".inner/skills",
        ".broken/skills",
    ] {
        sandbox.write_file(
            "skills.toml",
            format!("[custom-agents.teapot]\nproject-directory = \"{directory}\"\n"),
        );
        sandbox
            .run_line("list --agent teapot")
            .assert_exit_code(2)
            .assert_stderr_contains(directory);
        sandbox.run_line("list").assert_success();
    }
}

#[test]
fn custom_user_directory_is_accepted_only_from_personal_file() {
    let sandbox = create_source();
    let definition = "[custom-agents.teapot]\nproject-directory = \".teapot/skills\"\nuser-directory = \"~/.teapot/skills\"\n";
    let import = "import library/tea --agent teapot -g --enable --yes";
    sandbox.write_file("skills.toml", definition);
    sandbox.run_line(import).assert_exit_code(2).assert_stderr_contains("only the personal");
    sandbox.write_file("~/.config/skills/skills.toml", definition);
    sandbox.run_line(import).assert_success();
    assert!(sandbox.get_path("~/.teapot/skills/tea/SKILL.md").exists());
}

#[test]
fn matrix_merges_equal_columns_when_too_wide() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/tea");
    let ids: Vec<_> = skills::agents::AGENTS.iter().map(|agent| agent.id()).collect();
    run_at_80_columns(&sandbox, &["list", "--agent", &ids.join(",")])
        .assert_stdout_contains("tea - active not-loaded present");
    for agent in skills::agents::AGENTS {
        sandbox.write_skill(&format!("{}/{}", agent.project_directory(), agent.id()));
    }
    run_at_80_columns(&sandbox, &["list", "--agent", "all"]).assert_stdout_contains("tinycloud");
}

#[test]
fn directory_only_agent_gets_no_claim_about_loading() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".roo/skills/tea").write_file(".roo/skills/mint/skill.md", "Mint.");
    sandbox
        .run_line("list --agent roo")
        .assert_output_lacks("loads only")
        .assert_stdout_contains("not `SKILL.md`; what Roo Code");
    sandbox
        .run_line("why tea --agent amp")
        .assert_stdout_contains("tea is outside the known directories of Amp");
    sandbox.run_line("budget --agent roo").assert_output_lacks("are always loaded");
    sandbox
        .run_line("validate .roo/skills/tea --agent roo")
        .assert_stderr_contains("only the directories of Roo Code are known");
    sandbox.run_line("enable tea --agent roo").assert_success();
}

#[test]
fn why_claims_only_location_for_directory_only_agent() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".roo/skills/tea");
    sandbox
        .run_line("why tea --agent roo")
        .assert_stdout_contains("tea is in a directory of Roo Code")
        .assert_output_lacks("active")
        .assert_output_lacks("is shown");
    let report = sandbox.get_json(&["why", "tea", "--agent", "roo"]);
    assert_eq!(report["verification"], "directory-only");
    assert_eq!(report["copies"][0]["line"], Value::Null);
}

#[test]
fn codex_system_directory_contains_bundled_skills() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.codex/skills/.system/tea").write_skill("vendor/tea");
    let args = ["--agent", "codex", "--all"];
    assert!(super::list_statuses(&sandbox, &args).contains(&"tea bundled active".into()));
    assert_eq!(super::list_statuses(&sandbox, &args[..2]), [""; 0]);
    assert_eq!(sandbox.get_json(&["doctor"])["findings"], serde_json::json!([]));
    // Codex loads every skill of one name, so the name is still available.
    sandbox.run_line("import ./vendor/tea --agent codex --enable --yes").assert_success();

    sandbox.write_file("~/.codex/config.toml", "[skills.bundled]\nenabled = false\n");
    assert!(!super::list_statuses(&sandbox, &args).contains(&"tea bundled active".into()));
}
