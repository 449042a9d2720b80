use super::*;

#[test]
fn doctor_reports_nothing_for_tidy_setup() {
    let sandbox = Sandbox::new();
    sandbox.run_line("doctor").assert_success().assert_stderr_contains("no findings");
    for directory in [SHARED_TEA, "~/.claude/skills/mint", "~/.claude/skills/.archive/sage"] {
        write_old_skill(&sandbox, directory, 5, "");
    }
    write_skill(&sandbox, "examples/tea", 9, "");
    write_skill(&sandbox, "web/.claude/skills/tea", 9, "");
    write_skill(&sandbox, ".claude/skills-disabled/mint", 9, "");
    sandbox.create_symlink(TEA, "../../.agents/skills/tea").write_file("~/.copilot/x", "");
    assert_eq!(list_findings(&sandbox), [""; 0]);
    sandbox.run_line("doctor").assert_stderr_contains("there are no transcripts");
    sandbox.run_line("doctor --fix").assert_success().assert_stderr_contains("there is nothing");
}

#[test]
fn doctor_reports_each_kind_worst_first() {
    let sandbox = Sandbox::new();
    for directory in [TEA, SHARED_TEA, ".claude/skills/mint", ".claude/skills/group/sage"] {
        write_skill(&sandbox, directory, 5, "");
    }
    write_skill(&sandbox, "~/.claude/skills/mint", 6, "");
    let expected = ["not-loaded sage", "shadowed mint", "diverged mint", "duplicate tea"];
    assert_eq!(list_findings(&sandbox), expected);
    assert_eq!(read_findings(&sandbox)[2]["action"], "skills doctor mint --diff");
    sandbox.run_line("doctor m* --diff").assert_stdout_contains("+description: mintx0");
    sandbox.run_line("doctor tea --diff").assert_exit_code(1);
    sandbox.run_line("doctor -g").assert_success();
}

#[test]
fn doctor_omits_undetected_agent_unless_it_has_own_skill() {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, SHARED_TEA, 5, "");
    sandbox.create_symlink(TEA, "../../.agents/skills/tea");
    assert_eq!(sandbox.get_json(&["doctor"])["agents"], json!(["claude-code"]));
    sandbox.write_file(".agents/skills/mint/SKILL.md", "No frontmatter.");
    assert_eq!(list_findings(&sandbox), ["not-loaded mint"]);
}

#[test]
fn doctor_fits_one_screen_unless_all_is_set() {
    let sandbox = Sandbox::new();
    for index in 0..30 {
        let name = format!("a-skill-with-a-long-name-{index}");
        for directory in ["~/.claude/skills", "~/.agents/skills", "~/.claude/skills/group"] {
            write_old_skill(&sandbox, &format!("{directory}/{name}"), 9, "");
        }
        write_skill(&sandbox, &format!(".claude/skills/{name}"), 10, "");
    }
    write_session(&sandbox, "", &[]);
    set_free_budget(&sandbox, 2000);
    let output = sandbox.run_line("doctor").assert_exit_code(1);
    let lines: Vec<_> = output.stdout.lines().chain(output.stderr.lines()).collect();
    assert!(lines.len() < 24 && lines.iter().all(|line| line.chars().count() <= 80), "{lines:#?}");
    let output = sandbox.run_line("doctor --all");
    let findings = list_findings(&sandbox);
    let expected_count = findings.iter().filter(|finding| finding.ends_with("name-29")).count();
    assert!(expected_count > 4, "{findings:#?}");
    assert_eq!(output.stdout.matches("name-29: ").count(), expected_count);
}

#[test]
fn unused_requires_transcripts_that_cover_skill() {
    let sandbox = Sandbox::new();
    for directory in [TEA, "~/.claude/skills/mint", "~/.claude/skills/used", "~/.agents/skills/x"] {
        write_old_skill(&sandbox, directory, 5, "");
    }
    write_skill(&sandbox, "~/.claude/skills/new", 5, "");
    write_skill(&sandbox, "~/.claude/skills/recent", 5, "");
    set_modified_time(&sandbox, "~/.claude/skills/recent", "2025-05-29T00:00:00Z");
    assert_eq!(list_findings(&sandbox), [""; 0]);
    write_session(&sandbox, "../other", &["used"]);
    assert_eq!(list_findings(&sandbox), ["unused mint"]);
    write_session(&sandbox, "", &[]);
    assert_eq!(list_findings(&sandbox), ["unused mint", "unused tea"]);
    sandbox.write_file(".claude/agents/a.md", "---\nname: a\nskills: tea\n---\n");
    sandbox.write_file("~/.claude.json", r#"{"skillUsage": {"mint": {"usageCount": 2}}}"#);
    assert_eq!(list_findings(&sandbox), [""; 0]);
}

#[test]
fn unused_counts_other_project_only_for_personal_skill() {
    let sandbox = Sandbox::new();
    write_old_skill(&sandbox, "~/.claude/skills/tea", 5, "");
    write_old_skill(&sandbox, ".claude/skills/mint", 5, "");
    write_session(&sandbox, "", &[]);
    write_session(&sandbox, "../other", &["tea", "mint"]);
    assert_eq!(list_findings(&sandbox), ["unused mint"]);
}

#[test]
fn unused_names_likely_cause() {
    let sandbox = Sandbox::new();
    write_old_skill(&sandbox, ".claude/skills/manual", 5, "disable-model-invocation: true\n");
    write_old_skill(&sandbox, ".claude/skills/go", 5, "paths: '*.go'\n");
    for name in ["loser", "winner"] {
        let directory = format!(".claude/skills/{name}");
        let text = "---\ndescription: Steeps oolong leaves in porcelain kettles.\n---\n";
        sandbox.write_file(&format!("{directory}/SKILL.md"), text);
        set_modified_time(&sandbox, &directory, OLD_TIME);
    }
    write_old_skill(&sandbox, TEA, 100, "");
    write_session(&sandbox, "", &["winner"]);
    set_free_budget(&sandbox, 400);
    for (kind, skill, expected) in [
        ("unused", "manual", "only the user can invoke it"),
        ("unused", "go", "matches `*.go`"),
        ("unused", "loser", "never chosen: the similar `winner` is used instead"),
        ("unused", "tea", "never chosen: its description is cut to"),
        ("competing", "loser", "competes with `winner`"),
        ("over-budget", "tea", "Claude Code needs"),
    ] {
        let message = find_message(&sandbox, kind, skill);
        assert!(message.contains(expected), "{message}");
    }
}
