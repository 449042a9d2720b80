//! Adding an agent to an installed skill, and removing one, without disturbing the others.

use super::*;

const LINK: &str = ".gemini/skills/tea/SKILL.md";

fn import_tea(sandbox: &Sandbox, flags: &str) -> Output {
    sandbox.run_line(&format!("import vendor/tea --yes {flags}")).assert_success()
}

fn create_project(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    import_tea(sandbox.write_skill("vendor/tea"), flags);
    sandbox
}

#[test]
fn import_links_new_agent_and_keeps_edits() {
    for agents in ["gemini", "claude-code,gemini", "gemini,claude-code"] {
        let sandbox = create_project("--enable --agent claude-code,codex");
        let before = sandbox.replace_text(TEA, "Boil", "Warm").read_tree("");
        import_tea(&sandbox, &format!("--agent {agents}"))
            .assert_stderr_contains("linked for Gemini CLI");
        for path in [TEA, LINK, ".agents/skills/tea/SKILL.md"] {
            assert!(sandbox.read_file(path).contains("Warm"), "{agents}: {path}");
        }
        assert!(sandbox.read_file("skills.toml").contains(r#"["claude-code", "codex", "gemini"]"#));
        sandbox.run_line("undo").assert_success();
        assert_eq!(sandbox.read_tree(""), before);
    }
}

#[test]
fn new_agent_of_disabled_skill_is_disabled() {
    let sandbox = create_project("--agent claude-code");
    import_tea(&sandbox, "--agent gemini")
        .assert_stderr_contains("`skills enable tea --agent gemini`");
    assert_eq!(get_status(&sandbox, "tea", "gemini"), "disabled");
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn import_adds_agent_to_one_skill_and_installs_another() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("vendor/tea")
        .write_skill("vendor/mate")
        .run_line("import vendor -s tea --enable --yes")
        .assert_success();
    sandbox
        .run_line("import vendor --all --enable --yes --agent gemini,claude-code")
        .assert_success();
    assert!(sandbox.get_path(".gemini/skills/tea").is_symlink());
    assert!(sandbox.get_path(".claude/skills/mate").is_symlink());
    sandbox.run_line("sync --check").assert_success().assert_stderr_contains("2 skills");
}

#[test]
fn sync_follows_agents_in_manifest_and_keeps_edits() {
    for (flags, directory) in [("--enable", "skills"), ("--brief", "skills-disabled")] {
        let sandbox = create_project(&format!("{flags} --agent claude-code,codex"));
        sandbox.replace_text(&format!(".claude/{directory}/tea/SKILL.md"), "Boil", "Warm");
        sandbox.run_line("patch tea").assert_success();
        sandbox.replace_text("skills.toml", "codex", "gemini").run_line("sync").assert_success();
        assert!(sandbox.read_file(&format!(".gemini/{directory}/tea/SKILL.md")).contains("Warm"));
        assert_eq!(sandbox.read_tree(".agents"), FileTree::new());
        sandbox.run_line("sync --check").assert_success();
    }
}

#[test]
fn linked_agents_keep_skill_and_patch_when_owner_is_removed() {
    for (flags, directory) in [("--enable", "skills"), ("--brief", "skills-disabled")] {
        let sandbox = create_project(&format!("{flags} --agent claude-code,gemini,kode"));
        sandbox.replace_text(&format!(".claude/{directory}/tea/SKILL.md"), "Boil", "Warm");
        sandbox.run_line("patch tea").assert_success();
        let before = sandbox.read_tree("");
        sandbox
            .run_line("remove tea --agent claude-code --yes")
            .assert_success()
            .assert_output_lacks("removed too");
        assert!(sandbox.read_tree(".claude").keys().all(|path| !path.contains("tea")));
        assert!(sandbox.read_file("skills.toml").contains(r#"["gemini", "kode"]"#));
        sandbox.run_line("sync --check").assert_success();

        sandbox.replace_text("vendor/tea/SKILL.md", "Brews", "Steeps");
        sandbox.run_line("update --yes").assert_success();
        let text = sandbox.read_file(&format!(".kode/{directory}/tea/SKILL.md"));
        assert!(text.contains("Warm") && text.contains("Steeps"), "{text}");
        sandbox.replace_text("vendor/tea/SKILL.md", "Steeps", "Brews");
        for _ in 0..2 {
            sandbox.run_line("undo").assert_success();
        }
        assert_eq!(sandbox.read_tree(""), before);
    }
}

#[test]
fn remove_takes_only_the_link_of_an_agent_that_reads_both_directories() {
    let sandbox = create_project("--enable --agent codex,gemini");
    sandbox
        .run_line("remove tea --agent gemini --yes")
        .assert_success()
        .assert_stderr_contains("Gemini CLI still loads the skill from .agents/skills/tea");
    assert!(sandbox.get_path(".agents/skills/tea").is_dir() && !sandbox.get_path(LINK).exists());
    sandbox.run_line("sync --check").assert_success();
}

#[test]
fn remove_names_agent_that_shares_the_directory() {
    let sandbox = create_project("--enable --agent codex,amp,claude-code");
    sandbox
        .run_line("remove tea --agent codex --yes")
        .assert_success()
        .assert_stderr_contains("Amp loses .agents/skills/tea too");
    assert!(sandbox.get_path(TEA).exists());
    sandbox.run_line("sync --check").assert_success();
}
