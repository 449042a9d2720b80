//! References to files, variables and other skills, in `SKILL.md`, bundled files and commands.

use super::{NO_FINDINGS, TEA, create_tea_project, get_findings, summarize_findings};
use crate::sandbox::Sandbox;

const GUIDE: &str = ".claude/skills/tea/references/guide.md";

fn assert_findings(fields: &str, body: &str, expected: &[&str]) {
    assert_eq!(summarize_findings(&create_tea_project(fields, body), &[]), expected, "{body}");
}

#[test]
fn code_span_is_reported_when_it_names_missing_resource() {
    for body in [
        "| Cost | `references/cost.md` |",
        "See `assets/cup.yml`.",
        "```sh\n./scripts/pour-tea.sh\n```\nRun `scripts/a.py`.",
    ] {
        assert_findings("", body, &["warning script-missing"]);
    }
    for body in
        ["Edit `assets/logo.png`.", "Write `references/new.md`.", "Read milk's `references/a.md`."]
    {
        assert_findings("", body, &[]);
    }
}

#[test]
fn reference_file_gets_structure_and_script_findings() {
    for (text, expected) in [
        ("```markdown\n# A\n```sh\nls\n```\n```\n# B\n", "warning unclosed-code-block"),
        ("```sh\nls\n", "warning unclosed-code-block"),
        ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n", "error conflict-marker"),
        ("Open `/home/mkowalski/tea/`.\n", "warning machine-path"),
        ("<img src=\"cup.png\">\n", "warning broken-link"),
        ("See `../milk/references/oat.md`.\n", "warning script-missing"),
    ] {
        let sandbox = create_tea_project("", "");
        sandbox.write_file(GUIDE, text);
        assert_eq!(summarize_findings(&sandbox, &[]), [expected], "{text}");
    }
    assert_findings("", "````markdown\n```sh\n<<<<<<< HEAD\n>>>>>>> a\n```\n````", &[]);
}

#[cfg(unix)]
#[test]
fn script_run_from_two_documents_is_fixed_once() {
    let sandbox = create_tea_project("", "Run `./scripts/pour.sh` now.");
    sandbox
        .write_file(GUIDE, "Run `./scripts/pour.sh` now.\n")
        .write_file(".claude/skills/tea/scripts/pour.sh", "#!/bin/sh\n")
        .write_file(".claude/skills/tea/scripts/rinse", "#!/bin/sh\n");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning script-not-executable"; 2]);
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
}

#[test]
fn link_from_skill_directory_is_rewritten_in_reference_file() {
    let sandbox = create_tea_project("", "");
    sandbox
        .write_file(GUIDE, "[a](references/a.md#a)\n")
        .write_file(".claude/skills/tea/references/a.md", "# A\n");
    assert_eq!(summarize_findings(&sandbox, &["--unsafe-fixes"]), NO_FINDINGS);
    assert_eq!(sandbox.read_file(GUIDE), "[a](a.md#a)\n");
}

#[test]
fn variable_is_reported_unless_substituted_or_defined() {
    for body in ["Run `ls $CLAUDE_SKILL_DIR/a`.", "Open {baseDir}/a.", "Brew ${ARGUMENTS}."] {
        assert_findings("", body, &["warning literal-variable"]);
    }
    for body in ["Run `ls ${CLAUDE_SKILL_DIR}`.", "```sh\nSKILL_DIR=a\nls $SKILL_DIR/b\n```"] {
        assert_findings("", body, &[]);
    }
    let hooks = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ls ${CLAUDE_SKILL_DIR}";
    assert_findings(hooks, "", &["warning literal-variable"]);
}

#[test]
fn inline_command_is_reported_when_permission_check_rejects_it() {
    for command in ["case a in a) echo a;; esac", "echo ${HOME%a}", "(echo a)", "ls && npm test"] {
        let body = format!("!`{command}`");
        assert_findings("allowed-tools: Bash(echo *)", &body, &["warning inline-command-blocked"]);
        assert_findings("allowed-tools: Bash", &body, &[]);
    }
    assert_findings("allowed-tools: Bash(npm test:*)", "!`git status | head && npm test`", &[]);
    let sandbox = create_tea_project("", "!`npm test`");
    sandbox.write_file(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(npm *)"]}}"#);
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn skill_reference_resolves_outside_selection() {
    let body =
        "Use the `milk` skill, then `/pour-cup`.\n\n## Related skills\n\n- **oat-milk**: gone";
    let sandbox = create_tea_project("", body);
    sandbox
        .write_skill("plugins/a/skills/milk")
        .write_file(".claude/commands/pour-cup.md", "Pour.");
    for args in [&[][..], &[TEA]] {
        let findings = get_findings(&sandbox, args);
        let messages: Vec<_> = findings.iter().map(|finding| &finding["message"]).collect();
        assert_eq!(messages, ["the repository has no skill or command `oat-milk`"]);
    }
    sandbox.replace_text(TEA, "gone", "install it separately");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn slash_command_is_reported_after_rename() {
    let sandbox = create_tea_project("", "Run `/deploy`, run `/compact`, and open `/api`.");
    sandbox.write_skill(".claude/skills/deploy-app").write_skill(".claude/skills/api-design");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning skill-reference"]);
    sandbox.run(&["validate"]).assert_stdout_contains("did you mean `deploy-app`?");
}

#[test]
fn command_gets_only_findings_that_affect_it() {
    let sandbox = create_tea_project("", "");
    let path = ".claude/commands/pour.md";
    sandbox.write_file(".claude/commands/rinse.md", "Rinse $1.\n").write_file(
        path,
        "---\nargument-hint: [a] [b]\nallowed-tools: Read Grep\n---\nSee [rinse](rinse.md).\n",
    );
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
    sandbox.write_file(path, "---\ndisable_model_invocation: true\n---\n!`npm test`\n");
    let expected = ["error misspelt-key", "warning inline-command-blocked"];
    assert_eq!(summarize_findings(&sandbox, &[]), expected);
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), expected[1..]);
    assert_eq!(sandbox.get_json(&["validate"])["checked"], 1);
}

#[test]
fn setting_under_metadata_is_reported_unless_default() {
    assert_findings("metadata:\n  user-invocable: \"false\"", "", &["warning ignored-key"]);
    assert_findings("metadata:\n  user-invocable: \"true\"", "", &[]);
}

#[test]
fn codex_invocation_policy_is_created_by_fix() {
    let sandbox = create_tea_project("disable-model-invocation: true", "");
    sandbox.run(&["validate", "--target", "codex"]).assert_stdout_contains("agents/openai.yaml");
    assert_eq!(summarize_findings(&sandbox, &["--target", "codex", "--fix"]), NO_FINDINGS);
}

#[test]
fn unloadable_layout_is_explained_by_every_command() {
    for (path, text, cause) in [
        (".claude/skills/tea", "../../skills/tea", "text file"),
        (TEA, "../../../skills/tea/SKILL.md", "text file"),
        (".claude/skills/tea/skill.json", "{}", "`skill.json`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_file(path, text);
        for args in [&["validate"][..], &["why", "tea"], &["list", "--all", "--format", "json"]] {
            sandbox.run(args).assert_output_contains(cause);
        }
    }
}
