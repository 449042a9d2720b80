//! `skills list`.

use super::{list_rows, list_statuses};
use crate::sandbox::{Output, Sandbox};

fn create_monorepo() -> Sandbox {
    let sandbox = Sandbox::new();
    for directory in [
        ".claude/skills/deploy",
        ".claude/skills/moai-core",
        "web/.claude/skills/deploy",
        "~/.claude/skills/notes",
        "docs/stray",
    ] {
        sandbox.write_skill(directory);
    }
    sandbox.write_file(
        ".claude/skills/hns-api/SKILL.md",
        "---\ndescription: d\npaths: \"*.go\"\nmetadata:\n  category: harness\n---\n",
    );
    sandbox
}

#[test]
fn list_shadows_parent_skill_from_subdirectory() {
    let sandbox = create_monorepo();
    assert_eq!(list_statuses(&sandbox, &["web", "--name", "deploy"]), ["deploy project active"]);
    assert_eq!(
        list_statuses(&sandbox, &["web", "--name", "deploy", "--all"]),
        ["deploy project active", "deploy project shadowed"]
    );
    sandbox
        .run(&["-C", "web", "ls"])
        .assert_success()
        .assert_stdout_contains("It shadows ../.claude/skills/deploy.");
}

#[test]
fn list_marks_skill_conditional_until_file_is_opened() {
    let sandbox = create_monorepo();
    assert_eq!(
        list_statuses(&sandbox, &["--status", "conditional"]),
        ["hns-api project conditional", "web:deploy nested conditional"]
    );
    assert!(list_statuses(&sandbox, &["--status", "conditional", "--file", "web/a.go"]).is_empty());
    sandbox
        .run(&["list"])
        .assert_stdout_contains("It loads once a file that matches `*.go` is opened.");
}

#[test]
fn list_filters_select_rows() {
    let sandbox = create_monorepo();
    let list_names = |args| {
        list_rows(&sandbox, args)
            .iter()
            .map(|row| row["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(list_names(&["--owner", "template"]), ["moai-core"]);
    assert_eq!(list_names(&["--category", "harness"]), ["hns-api"]);
    assert_eq!(list_names(&["hns-*"]), ["hns-api"]);
    assert_eq!(list_names(&["-g"]), ["notes"]);
    assert_eq!(list_names(&["--scope", "elsewhere"]), ["stray"]);
    sandbox.run(&["list", "deploy"]).assert_exit_code(2).assert_stderr_contains("not a directory");
}

#[cfg(target_os = "linux")]
#[test]
fn list_reports_reason_for_misplaced_skill() {
    use crate::sandbox::build_skill_text;
    let sandbox = Sandbox::new();
    sandbox
        .write_file(".claude/skills/a/skill.md", build_skill_text("a"))
        .write_file(".claude/skills/b.md", build_skill_text("b"));
    sandbox
        .create_symlink(".claude/skills/c", "gone")
        .write_skill(".claude/skills/my-skills/d")
        .write_skill(".claude/skill/e");
    let rows = list_rows(&sandbox, &[]);
    let causes =
        ["`skill.md`", "standalone Markdown", "broken symlink", "grouping directory", "`skill/`"];
    assert_eq!(rows.len(), causes.len());
    for ((row, name), cause) in rows.iter().zip(["a", "b", "c", "d", "e"]).zip(causes) {
        assert_eq!([&row["name"], &row["status"]], [name, "not-loaded"]);
        assert!(row["reason"].as_str().unwrap().contains(cause), "{row}");
    }
}

#[test]
fn list_names_search_roots_and_unread_directories_when_empty() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("skills/tea").write_skill("skills/milk");
    let output = sandbox
        .run(&["list"])
        .assert_success()
        .assert_stderr_contains("~/.claude/skills")
        .assert_stderr_contains("skills (2)");
    assert_eq!(output.stdout, "");
}

#[test]
fn list_skips_scan_from_home_directory() {
    let sandbox = Sandbox::without_git();
    sandbox.write_skill("~/.claude/skills/notes").write_skill("~/code/app/.claude/skills/deep");
    let rows = list_statuses(&sandbox, &["-C", "../home", "--all"]);
    assert!(rows.iter().any(|row| row.starts_with("notes ")), "{rows:?}");
    assert!(rows.iter().all(|row| !row.starts_with("deep ")), "{rows:?}");
    assert_eq!(
        list_statuses(&sandbox, &["-C", "../home/code"]),
        ["notes personal active", "deep nested conditional"]
    );
}

#[test]
fn list_marks_bundled_skill_disabled_by_setting() {
    let sandbox = Sandbox::new();
    assert_eq!(
        list_statuses(&sandbox, &["--all", "--name", "simplify"]),
        ["simplify bundled active"]
    );
    sandbox.write_file(".claude/settings.json", r#"{"disableBundledSkills": true}"#);
    assert_eq!(
        list_statuses(&sandbox, &["--all", "--name", "simplify"]),
        ["simplify bundled disabled"]
    );
}

#[test]
fn list_warns_about_invalid_settings_file() {
    let sandbox = create_monorepo();
    sandbox.write_file(".claude/settings.json", r#"{"skillOverrides": {"deploy": false}}"#);
    sandbox
        .run(&["list"])
        .assert_success()
        .assert_stderr_contains("Claude Code ignores all of .claude/settings.json");
}

#[test]
fn list_table_fits_width_and_escapes_control_characters() {
    let sandbox = create_monorepo();
    let description = format!("\"\\e[2J{}\"", "語 word ".repeat(40));
    sandbox.write_file(
        &format!(".claude/skills/{}/SKILL.md", "long-".repeat(12)),
        format!("---\ndescription: {description}\n---\n"),
    );
    for columns in [40, 60, 80, 160] {
        let stdout = Output::from_command(
            sandbox.build_command(&["list"]).env("COLUMNS", columns.to_string()),
        )
        .assert_output_lacks("\x1b")
        .stdout;
        assert!(
            stdout.lines().all(|line| skills::util::text::measure_width(line) <= columns),
            "{stdout}"
        );
    }
}

#[test]
fn list_prints_matrix_for_all_agents() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/shared").write_file(
        ".claude/skills/hint/SKILL.md",
        "---\nname: hint\ndescription: d\nargument-hint: [a]\n---\n",
    );
    sandbox
        .run(&["list", "--agent", "all"])
        .assert_success()
        .assert_stdout_contains("hint active - - not-loaded active")
        .assert_stdout_contains("shared - active active active active");
}

#[test]
fn list_applies_each_agents_disable_setting() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/tea");
    sandbox
        .write_file("~/.codex/config.toml", "[[skills.config]]\nname = \"tea\"\nenabled = false\n");
    sandbox
        .write_file(".gemini/settings.json", "{ // mine\n\"skills\": {\"disabled\": [\"TEA\"]}}");
    sandbox.write_file("~/.copilot/settings.json", r#"{"disabledSkills": ["tea"]}"#);
    sandbox.write_file("opencode.json", r#"{"permission": {"skill": {"t*": "deny"}}}"#);
    for agent in ["codex", "gemini", "copilot", "opencode"] {
        assert_eq!(
            list_statuses(&sandbox, &["--agent", agent]),
            ["tea project disabled"],
            "{agent}"
        );
    }
}

#[test]
fn list_warns_about_name_race_in_opencode() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".agents/skills/tea").write_skill(".claude/skills/tea");
    sandbox
        .run(&["list", "--agent", "opencode"])
        .assert_stdout_contains("picks either from run to run");
}

#[test]
fn list_applies_git_exclude_file_in_linked_worktree() {
    let sandbox = Sandbox::without_git();
    sandbox.write_file("main/README.md", "").commit_all("main");
    sandbox.run_git("main", &["worktree", "add", "../linked"]);
    sandbox
        .write_file("main/.git/info/exclude", "scratch/\n")
        .write_skill("linked/scratch/.claude/skills/mint")
        .write_skill("linked/web/.claude/skills/tea");
    assert_eq!(list_statuses(&sandbox, &["linked"]), ["tea nested conditional"]);
}
