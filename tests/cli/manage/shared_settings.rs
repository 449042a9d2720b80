//! Settings files that several projects edit.

use std::process::Stdio;

use super::*;

const PROJECT_COUNT: usize = 8;
const CODEX_CONFIG: &str = "~/.codex/config.toml";
const COPILOT_SETTINGS: &str = "~/.copilot/settings.json";

/// Runs `line` in every project at once, with `#` replaced by the project's index. Each process has
/// its own `XDG_STATE_HOME`.
fn run_concurrently(sandbox: &Sandbox, line: &str) {
    let spawn_process = |index: usize| {
        let line = format!("-C ../project{index} {}", line.replace('#', &index.to_string()));
        let mut command = sandbox.build_command(&line.split(' ').collect::<Vec<_>>());
        command.env("XDG_STATE_HOME", sandbox.get_path(&format!("../state{index}")));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for process in (0..PROJECT_COUNT).map(spawn_process).collect::<Vec<_>>() {
        Output::from(process.wait_with_output().unwrap()).assert_success();
    }
}

#[test]
fn concurrent_projects_lose_no_setting() {
    let sandbox = Sandbox::new();
    for index in 0..PROJECT_COUNT {
        sandbox.write_skill(&format!("../project{index}/.agents/skills/tea{index}"));
        sandbox.write_skill(&format!("../project{index}/.agents/skills/mate{index}"));
    }
    let assert_entry_count = |name: &str, expected: usize| {
        for file in [CODEX_CONFIG, COPILOT_SETTINGS] {
            let text = fs::read_to_string(sandbox.get_path(file)).unwrap_or_default();
            let entry_count =
                ["/", "\""].map(|prefix| text.matches(&format!("{prefix}{name}")).count());
            assert_eq!(entry_count.iter().sum::<usize>(), expected, "{text}");
        }
    };
    for _ in 0..3 {
        run_concurrently(&sandbox, "disable mate# --agent codex,copilot");
        assert_entry_count("mate", PROJECT_COUNT);
        run_concurrently(&sandbox, "disable tea# --agent copilot,codex");
        assert_entry_count("tea", PROJECT_COUNT);
        run_concurrently(&sandbox, "undo");
        assert_entry_count("tea", 0);
        assert_entry_count("mate", PROJECT_COUNT);
        run_concurrently(&sandbox, "undo");
        assert_entry_count("mate", 0);
    }
    for entry in walkdir::WalkDir::new(&sandbox.root) {
        let path = entry.unwrap().into_path();
        assert!(!path.to_string_lossy().ends_with("skills-lock"), "{path:?}");
    }
}

#[cfg(debug_assertions)]
#[test]
fn recovery_keeps_a_setting_that_another_project_added() {
    for write_number in 1.. {
        let sandbox = Sandbox::new();
        sandbox.write_skill(".agents/skills/tea").write_skill("../other/.agents/skills/mate");
        sandbox.run_line("disable tea --agent copilot").assert_success();
        let mut undo = sandbox.build_command(&["undo"]);
        undo.env("SKILLS_TEST_DIE_AT_WRITE", write_number.to_string());
        if Output::from_command(&mut undo).code == Some(0) {
            assert!(write_number > 2);
            return;
        }
        sandbox.run_line("-C ../other disable mate --agent copilot").assert_success();
        sandbox.run_line("disable nothing").assert_exit_code(1);
        assert!(sandbox.read_file(COPILOT_SETTINGS).contains("mate"), "write {write_number}");
    }
}

#[cfg(unix)]
#[test]
fn settings_edit_creates_the_target_of_a_broken_symlink() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill(".agents/skills/tea")
        .create_symlink(CODEX_CONFIG, "../dotfiles/codex.toml");
    sandbox.run_line("disable tea --agent codex").assert_success();
    assert!(sandbox.read_file("~/dotfiles/codex.toml").contains("enabled = false"));
}

#[test]
fn disable_then_enable_restores_every_byte() {
    for (agent, file, text) in [
        ("codex", CODEX_CONFIG, "\u{feff}a = 1\r\nb = 2\n# end"),
        ("codex", CODEX_CONFIG, "skills = { max_context_tokens = 9000 }\n"),
        ("codex", CODEX_CONFIG, "[skills]\nconfig = []\n"),
        ("copilot", COPILOT_SETTINGS, "{\n  \"disabledSkills\": [ ] // none\r\n}"),
        ("copilot", COPILOT_SETTINGS, r#"{"disabledSkills": ["Tea"]}"#),
        ("gemini", ".gemini/settings.json", r#"{"skills": {}}"#),
        ("opencode", "opencode.json", r#"{"permission": "ask"}"#),
        ("claude-code", SETTINGS, "{\n  \"skillOverrides\": {}\n}\n"),
        ("claude-code", SETTINGS, "\n"),
    ] {
        let sandbox = Sandbox::new();
        let directory = if agent == "claude-code" { ".claude" } else { ".agents" };
        sandbox.write_file(file, text);
        for name in ["tea", "mate"] {
            sandbox.write_skill(&format!("{directory}/skills/{name}"));
            sandbox.run(&["disable", name, "--agent", agent]).assert_success();
            assert_eq!(get_status(&sandbox, name, agent), "disabled", "{text}");
        }
        for name in ["tea", "mate"] {
            sandbox.run(&["enable", name, "--agent", agent]).assert_success();
        }
        assert_eq!(sandbox.read_file(file), text);
    }
}

#[test]
fn name_is_never_written_as_a_pattern() {
    for name in ["*", "te?", "{env:HOME}"] {
        let sandbox = Sandbox::new();
        let text = build_skill_text("odd").replace("name: odd", &format!("name: \"{name}\""));
        sandbox.write_file("../source/odd/SKILL.md", &text).write_skill(".opencode/skills/tea");
        sandbox.run_line("import ../source/odd --yes --agent opencode").assert_success();
        assert!(!sandbox.get_path("opencode.json").exists());
        sandbox.run_line("undo").assert_success();

        sandbox.write_file(".opencode/skills/odd/SKILL.md", &text);
        sandbox
            .run_line("disable .opencode/skills/odd --agent opencode")
            .assert_exit_code(1)
            .assert_stderr_contains("interprets");
        assert!(!sandbox.get_path("opencode.json").exists());
        sandbox
            .run_line("disable ** --agent opencode")
            .assert_exit_code(1)
            .assert_stderr_contains("Disabled tea");

        let config = format!(r#"{{"permission": {{"skill": {{"{name}": "deny"}}}}}}"#);
        sandbox.write_file("opencode.json", &config);
        sandbox.run_line("enable .opencode/skills/odd --agent opencode").assert_exit_code(1);
        sandbox.run_line("remove .opencode/skills/odd --yes --agent opencode").assert_success();
        assert_eq!(sandbox.read_file("opencode.json"), config);
    }
}

#[test]
fn project_setting_is_rejected_outside_a_project() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("~/.claude/skills/tea")
        .write_skill("~/.agents/skills/chai")
        .write_skill("../source/mate");
    let source = sandbox.get_path("../source/mate");
    let before = sandbox.read_tree("~/");
    for directory in ["../home", "../home/.claude", "../home/.claude/skills/tea"] {
        for args in [
            &["disable", "tea"][..],
            &["enable", "tea"],
            &["hook", "install"],
            &["hook", "install", "--shared", "--dry-run"],
            &["import", source.to_str().unwrap(), "--yes"],
        ] {
            // In the home directory, the shared settings file is the personal one.
            if directory != "../home" || !args.contains(&"--shared") {
                sandbox
                    .run(&[&["-C", directory], args].concat())
                    .assert_exit_code(1)
                    .assert_stderr_contains("`-g`");
            }
        }
    }
    sandbox
        .run_line("-C ../home disable tea --agent opencode")
        .assert_exit_code(1)
        .assert_stderr_contains("`-g`");
    assert_eq!(sandbox.read_tree("~/"), before);
    for agent in ["codex", "copilot", "gemini"] {
        sandbox.run_line(&format!("-C ../home disable chai --agent {agent}")).assert_success();
        assert_eq!(get_status(&sandbox, "chai", agent), "disabled");
    }
}

#[test]
fn enable_removes_an_existing_setting_in_the_home_directory() {
    let sandbox = Sandbox::new();
    let file = "~/.claude/settings.local.json";
    sandbox
        .write_skill("~/.claude/skills/tea")
        .write_file(file, r#"{"skillOverrides": {"tea": "off"}}"#);
    sandbox.run_line("-C ../home enable tea").assert_success();
    assert_eq!(sandbox.read_file(file), "{}");
}

#[test]
fn import_from_a_subdirectory_is_disabled_at_the_root_without_git() {
    let sandbox = Sandbox::without_git();
    sandbox
        .write_skill(".claude/skills/tea")
        .write_skill("../source/mate")
        .write_file("sub/file", "");
    sandbox.run_line("-C sub import ../../source/mate --yes").assert_success();
    assert_eq!(get_status(&sandbox, "mate", "claude-code"), "disabled");
    sandbox.run_line("-C sub disable mate").assert_success().assert_stderr_contains("Already");
    sandbox.run_line("-C sub disable tea").assert_success();
    assert_eq!(get_status(&sandbox, "tea", "claude-code"), "disabled");
}
