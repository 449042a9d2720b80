//! Which skills `validate` checks.

use super::{NO_FINDINGS, create_tea_project, summarize_findings};
use crate::sandbox::{Sandbox, build_skill_text};

fn count_checked_skills(sandbox: &Sandbox, args: &[&str]) -> u64 {
    sandbox.get_json(&[&["validate"], args].concat())["checked"].as_u64().unwrap()
}

#[test]
fn validate_honors_gitignore_outside_agent_directories() {
    let sandbox = Sandbox::new();
    sandbox.write_file(".gitignore", ".claude/\n.agents/\nbuild/\n");
    for directory in [
        ".claude/skills/a",
        ".agents/skills/b",
        "deep/down/c",
        "build/d",
        "~/.claude/skills/e",
        ".claude/worktrees/w/f",
    ] {
        sandbox.write_skill(directory);
    }
    assert_eq!(count_checked_skills(&sandbox, &[]), 3);
    assert_eq!(count_checked_skills(&sandbox, &["-C", "deep"]), 3);
    assert_eq!(count_checked_skills(&sandbox, &["build"]), 1);
    assert_eq!(count_checked_skills(&sandbox, &["-g"]), 1);
}

#[test]
fn path_argument_selects_containing_skill_once() {
    let sandbox = create_tea_project("", "");
    sandbox.write_skill(".claude/skills/other").write_file(".claude/skills/tea/refs/a.txt", "");
    let paths = [
        ".claude/skills/tea/refs/a.txt",
        ".claude/skills/tea/refs",
        ".claude/skills/tea/SKILL.md",
        ".claude/skills/tea/",
    ];
    paths.iter().for_each(|path| assert_eq!(count_checked_skills(&sandbox, &[path]), 1, "{path}"));
    assert_eq!(count_checked_skills(&sandbox, &paths), 1);
}

#[test]
fn validate_fails_for_missing_path() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["validate", "nowhere"])
        .assert_exit_code(2)
        .assert_stderr_contains("does not exist");
}

#[test]
fn validate_reports_path_inside_zip() {
    let sandbox = create_tea_project("", "[a](a.md)");
    sandbox.run(&["export", "tea"]).assert_success();
    sandbox
        .run(&["validate", "tea.zip", "--strict"])
        .assert_exit_code(1)
        .assert_stdout_contains("tea.zip/tea/SKILL.md:5:5");
}

#[test]
fn validate_fails_without_skills() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file("docs/skill.md", "# About skills\n")
        .write_file(".claude/skills/README.md", "# Ours\n");
    sandbox.run(&["validate"]).assert_exit_code(1).assert_stderr_contains("no skills to check");
}

#[test]
fn validate_rejects_home_directory_as_root() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["-C", "../home", "validate"])
        .assert_exit_code(2)
        .assert_stderr_contains("too large to search");
}

#[test]
fn loose_file_is_reported_in_nested_directory() {
    let sandbox = Sandbox::new();
    sandbox.write_file(".claude/skills/kit/drinks/tea.md", build_skill_text("tea"));
    assert_eq!(summarize_findings(&sandbox, &[]), ["error loose-file"]);
}

#[test]
fn root_skill_accepts_any_directory_name() {
    let sandbox = Sandbox::new();
    sandbox.write_file("SKILL.md", build_skill_text("tea"));
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[cfg(unix)]
#[test]
fn skill_is_checked_once_when_symlinked_twice() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("skills/tea")
        .create_symlink(".claude/skills/tea", "../../skills/tea")
        .create_symlink(".agents/skills", "../skills");
    assert_eq!(count_checked_skills(&sandbox, &[]), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn validate_checks_every_skill_despite_invalid_ones() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = create_tea_project("", "[a](a.md)");
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)))
        .collect();
    sandbox.write_file(".claude/skills/bomb/SKILL.md", format!("---\na0: &a0 x\n{bomb}---\n"));
    sandbox.write_file(
        ".claude/skills/deep/SKILL.md",
        format!("---\na: {}\n---\n", "[".repeat(30_000)),
    );
    sandbox.write_file(
        ".claude/skills/wide/SKILL.md",
        build_skill_text("wide") + &"[a]( $1 !` /".repeat(80_000),
    );
    sandbox
        .create_symlink(".claude/skills/loop", "loop")
        .create_symlink(".claude/skills/group/up", "..");
    std::fs::File::create(sandbox.create_parent_directories(".claude/skills/huge/SKILL.md"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    std::fs::write(
        sandbox.get_path(".claude/skills/tea").join(std::ffi::OsStr::from_bytes(b"caf\xe9")),
        "",
    )
    .unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(sandbox.create_parent_directories(".claude/skills/fifo/SKILL.md"))
            .status()
            .unwrap()
            .success()
    );

    let findings = summarize_findings(&sandbox, &[]);
    for expected in [
        "error invalid-yaml",
        "error unreadable-skill",
        "error dangling-link",
        "error skill-md-too-large",
        "warning unshippable-file",
        "warning broken-link",
    ] {
        assert!(findings.contains(&expected.into()), "{expected}: {findings:?}");
    }
    assert_eq!(sandbox.get_json(&["list"])["skills"].as_array().unwrap().len(), 7);
}

#[test]
fn template_check_includes_ignored_and_excluded_skills() {
    for (file, text) in [(".gitignore", "hns-*\n"), ("skills.toml", "exclude = [\"tpl/\"]\n")] {
        let sandbox = create_tea_project("", "");
        sandbox.write_skill("tpl/skills/hns-mine").write_file(file, text);
        assert_eq!(
            summarize_findings(&sandbox, &["--template", "tpl"]),
            ["error user-skill-in-template"]
        );
        assert_eq!(summarize_findings(&sandbox, &["--template", "tpl", ".claude"]), NO_FINDINGS);
    }
}

#[test]
fn path_argument_keeps_marketplace_context() {
    let sandbox = Sandbox::new();
    let entry = r#"{"name": "kit", "source": "./", "strict": false, "skills": ["./skills/tea"]}"#;
    sandbox.write_file(
        ".claude-plugin/marketplace.json",
        format!(r#"{{"name": "m", "owner": {{"name": "Ann"}}, "plugins": [{entry}]}}"#),
    );
    sandbox
        .write_skill("skills/tea")
        .write_skill("skills/tea/samples/cup")
        .write_skill("skills/mate");
    for paths in [&[][..], &["skills"], &["skills/mate/SKILL.md"]] {
        assert_eq!(
            summarize_findings(&sandbox, paths),
            ["warning plugin-skill-unlisted"],
            "{paths:?}"
        );
    }
    assert_eq!(summarize_findings(&sandbox, &["skills/tea/samples/cup"]), NO_FINDINGS);
}

#[test]
fn misnamed_skill_file_takes_directory_name() {
    for file in ["SKILL.md.txt", "SKILLS.md", "README.md", "tea.md"] {
        let sandbox = Sandbox::new();
        sandbox.write_file(&format!(".claude/skills/tea/{file}"), build_skill_text("tea"));
        sandbox
            .run(&["validate"])
            .assert_exit_code(1)
            .assert_stdout_contains("move it to `tea/SKILL.md`");
        assert_eq!(sandbox.get_json(&["list"])["skills"][0]["name"], "tea");
        sandbox.run(&["export", "tea"]).assert_exit_code(1).assert_stderr_contains("SKILL.md");
    }
}

#[test]
fn disabled_or_group_file_is_not_misnamed() {
    let sandbox = create_tea_project("", "");
    sandbox.write_file(".claude/skills/mate/SKILL.md.disabled", build_skill_text("mate"));
    sandbox.write_file(".claude/skills/chai/SKILL.disabled.md", build_skill_text("chai"));
    sandbox
        .write_file(".agents/skills/drinks/README.md", build_skill_text("drinks"))
        .write_skill(".agents/skills/drinks/ale");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn nested_worktree_is_skipped_unless_named() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("web/.claude/skills/tea");
    for line in ["init -q", "add -A", "commit -qm first", "worktree add -q .trees/next"] {
        sandbox.run_git("", &line.split(' ').collect::<Vec<_>>());
    }
    assert_eq!(count_checked_skills(&sandbox, &[]), 1);
    assert_eq!(count_checked_skills(&sandbox, &[".trees/next"]), 1);
    sandbox
        .run(&["export", "--all", "-o", "all.zip"])
        .assert_success()
        .assert_output_lacks("excluded")
        .assert_output_lacks(".trees");
    sandbox
        .run(&["list", "--file", ".trees/next/web/a.ts"])
        .assert_success()
        .assert_stderr_contains("1 active");
}
