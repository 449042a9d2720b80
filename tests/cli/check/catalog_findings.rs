//! Rules about several skills at once, and about plugins.

use super::{NO_FINDINGS, create_tea_project, summarize_findings};
use crate::sandbox::{Sandbox, build_skill_text};

#[test]
fn subagent_skill_reference_accepts_any_resolvable_name() {
    let sandbox = create_tea_project("", "");
    sandbox.write_file(".claude/skills/milk/SKILL.md", build_skill_text("oat-milk"));
    sandbox.write_file(
        "web/.claude/agents/a.md",
        "---\nname: a\nskills: tea, oat-milk other:thing simplify\n---\n",
    );
    assert_eq!(summarize_findings(&sandbox, &["--ignore", "name-mismatch"]), NO_FINDINGS);
    sandbox
        .write_file("web/.claude/agents/a.md", "---\nname: a\nskills: [teas]\n---\n")
        .run(&["validate"])
        .assert_stdout_contains("did you mean `tea`?");
}

#[test]
fn marketplace_skill_list_excludes_unlisted_skills() {
    let sandbox = Sandbox::new();
    let marketplace = r#"{"name": "m", "owner": {"name": "Ann"}, "plugins": [{"name": "kit", "source": "./", "skills": ["./skills/tea", "./skills/gone"]}]}"#;
    sandbox
        .write_file(".claude-plugin/marketplace.json", marketplace)
        .write_skill("skills/tea")
        .write_skill("skills/milk");
    assert_eq!(
        summarize_findings(&sandbox, &[]),
        ["error plugin-manifest", "warning plugin-skill-unlisted"]
    );
}

#[test]
fn plugin_skill_may_reference_plugin_files() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
        .write_file("kit/lib/pour.py", "");
    let body = "[lib](../../lib/pour.py)\n\nRun `python ${CLAUDE_PLUGIN_ROOT}/lib/pour.py`.\n";
    sandbox.write_file("kit/skills/tea/SKILL.md", build_skill_text("tea") + body);
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
    assert_eq!(summarize_findings(&sandbox, &["kit/skills/tea"]), NO_FINDINGS);
    sandbox.write_file(
        "kit/skills/tea/SKILL.md",
        build_skill_text("tea") + "Run `python ${CLAUDE_PLUGIN_ROOT}/lib/gone.py`.\n",
    );
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning script-missing"]);
}

#[test]
fn template_check_applies_under_any_target() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("tpl/.claude/skills/my-harness-tea")
        .write_skill("tpl/.claude/skills/moai-harness-tea");
    assert_eq!(
        summarize_findings(&sandbox, &["--template", "tpl", "--target", "codex"]),
        ["error user-skill-in-template"]
    );
}

#[test]
fn plugin_manifest_is_error_when_skills_do_not_load() {
    const MANIFEST: &str = ".claude-plugin/plugin.json";
    let sandbox = Sandbox::new();
    sandbox.write_skill("skills/tea");
    for manifest in
        [r#"{"version": "1.0.0"}"#, r#"{"name": "kit", "skills": ["./skills/tea/SKILL.md"]}"#]
    {
        assert_eq!(
            summarize_findings(sandbox.write_file(MANIFEST, manifest), &[MANIFEST]),
            ["error plugin-manifest"]
        );
    }
    sandbox.write_file(MANIFEST, r#"{"name": "kit"}"#).write_skill(".claude-plugin/skills/milk");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning plugin-skill-unlisted"]);
}
