//! Inputs that look like defects, and that a maintainer would not change.

use super::{NO_FINDINGS, TEA, create_tea_project, get_findings, summarize_findings};
use crate::sandbox::Sandbox;

/// Writes a skill that is named after `directory`, with more frontmatter `fields` and a `body`.
pub fn write_skill(sandbox: &Sandbox, directory: &str, fields: &str, body: &str) {
    let name = directory.rsplit('/').next().unwrap();
    let text = format!("---\nname: {name}\ndescription: Brews tea.\n{fields}---\n{body}\n");
    sandbox.write_file(&format!("{directory}/SKILL.md"), text);
}

#[test]
fn allowed_tools_style_is_one_note_without_a_fix_outside_the_convention() {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, "skills/mint", "allowed-tools: Read Write\n", "");
    write_skill(&sandbox, "skills/tea", "allowed-tools: [Read, Write]\n", "");
    let files = sandbox.read_tree("skills");
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), ["note allowed-tools-style"]);
    assert_eq!(sandbox.read_tree("skills"), files);

    sandbox.write_file("skills.toml", "allowed-tools-style = 'comma'");
    assert_eq!(summarize_findings(&sandbox, &[]), ["error allowed-tools-style"; 2]);
}

#[test]
fn allowed_tools_style_is_an_error_where_commas_are_the_convention() {
    for directory in ["web/.claude/skills/tea", "skills/hns-tea", "skills/moai-tea"] {
        let sandbox = Sandbox::new();
        write_skill(&sandbox, directory, "allowed-tools: Read Write\n", "");
        assert_eq!(summarize_findings(&sandbox, &[]), ["error allowed-tools-style"]);
        assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
    }
}

#[test]
fn fix_skips_generated_file() {
    for (comment, body) in [
        ("", "<!-- AUTO-GENERATED from SKILL.md.tmpl -->"),
        ("\n# @generated", ""),
        ("", "# Tea\n\nThis file is generated.\nDo not edit it."),
    ] {
        let sandbox = create_tea_project(&format!("allowed-tools: Read Write{comment}"), body);
        let original = sandbox.read_file(TEA);
        let findings = get_findings(&sandbox, &["--unsafe-fixes"]);
        assert!(findings[0]["fix"].is_null());
        assert!(findings[0]["help"].as_str().unwrap().contains("generated"));
        assert_eq!(sandbox.read_file(TEA), original);
    }
    let sandbox = create_tea_project("allowed-tools: Read Write", "Do not edit the kettle.");
    assert_eq!(summarize_findings(&sandbox, &["--fix"]), NO_FINDINGS);
}

#[test]
fn broken_anchors_are_one_note_in_a_scraped_reference() {
    let sandbox = create_tea_project("", "");
    sandbox.write_file(".claude/skills/tea/references/api.md", "[a](#a) [b](#b) [c](#c) [a](#a)");
    assert_eq!(summarize_findings(&sandbox, &[]), ["note broken-anchor"]);
    assert_eq!(get_findings(&sandbox, &[])[0]["other_locations"].as_array().unwrap().len(), 3);
}

#[test]
fn readme_links_are_checked_only_if_the_skill_names_the_readme() {
    for (body, expected_count) in [("", 0), ("Read README.md.", 1)] {
        let sandbox = create_tea_project("", body);
        sandbox.write_file(".claude/skills/tea/README.md", "[a](docs/gone.md)");
        assert_eq!(get_findings(&sandbox, &[]).len(), expected_count);
    }
}

#[test]
fn outside_reference_is_absent_if_the_repository_is_installed_whole() {
    let sandbox = Sandbox::new();
    write_skill(&sandbox, "skills/tea", "", "See [water](../../docs/water.md).");
    sandbox.write_file("docs/water.md", "");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning outside-reference"]);
    sandbox.write_file("gemini-extension.json", "{}");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn nested_skill_file_without_frontmatter_is_a_reference_if_linked() {
    for parent in ["skills", ".claude/skills"] {
        let sandbox = Sandbox::new();
        write_skill(&sandbox, &format!("{parent}/tea"), "", "See [steep](steep/SKILL.md).");
        sandbox.write_file(&format!("{parent}/tea/steep/SKILL.md"), "# Steep\n[a](gone.md)\n");
        assert_eq!(summarize_findings(&sandbox, &[]), ["warning broken-link"]);
        assert_eq!(sandbox.get_json(&["validate"])["checked"], 1);
    }
}

#[test]
fn credential_in_a_test_is_a_note_that_prevents_an_export() {
    let sandbox = create_tea_project("", "");
    let key = concat!("glpat", "-Zq7Lw2Nf9Rt4Vb8Kx3Mh");
    sandbox.write_file(".claude/skills/tea/test/redact.test.ts", key);
    assert_eq!(summarize_findings(&sandbox, &[]), ["note secret"]);
    sandbox.run_line("export tea").assert_exit_code(1).assert_stderr_contains("redact.test.ts");
}

#[test]
fn prices_windows_scripts_and_deny_patterns_are_not_reported() {
    let body = "Raise $5-15M at $3/day.\n\n```\n$1-3M\n./scripts/a.ps1\n```";
    let sandbox = create_tea_project("disallowed-tools: mcp__*__post*, FutureTool", body);
    sandbox.write_file(".claude/skills/tea/scripts/a.ps1", "");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn deprecated_skill_may_be_omitted_from_the_manifest() {
    let sandbox = Sandbox::new();
    sandbox.write_file(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.write_skill("skills/tea").write_skill("skills/deprecated/old");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn fixtures_and_scaffolds_are_reported_only_if_named() {
    for directory in ["template", "tests/fixtures/bad", "src/testdata/bad"] {
        let sandbox = Sandbox::new();
        let text = "---\nname: other\ndescription: Brews tea.\n---\n";
        sandbox.write_file(&format!("{directory}/SKILL.md"), text);
        assert_eq!(summarize_findings(&sandbox, &["--unsafe-fixes"]), NO_FINDINGS);
        assert_eq!(summarize_findings(&sandbox, &[directory]), ["error name-mismatch"]);
    }
}

#[test]
fn allowed_tools_style_message_names_the_convention() {
    let sandbox = create_tea_project("allowed-tools: [Read, Write]", "");
    let findings = get_findings(&sandbox, &[]);
    assert!(findings[0]["message"].as_str().unwrap().contains("the default `allowed-tools-style`"));
}

#[test]
fn plugin_inside_a_registered_plugin_needs_no_entry() {
    let sandbox = Sandbox::new();
    let marketplace = r#"{"name": "shop", "owner": {"name": "Ann"}, "plugins": [
        {"name": "kit", "source": "./kit"}, {"name": "tea", "source": "./kit/skills/tea"}]}"#;
    sandbox.write_file(".claude-plugin/marketplace.json", marketplace);
    sandbox.write_skill("kit/skills/tea").write_skill("kit/skills/mint");
    sandbox.write_file("kit/skills/mint/.claude-plugin/plugin.json", r#"{"name": "mint"}"#);
    sandbox.write_file("cups/.claude-plugin/plugin.json", r#"{"name": "cups"}"#);
    let findings = get_findings(&sandbox, &[]);
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert_eq!(findings[0]["message"], "the plugin `cups` has no marketplace entry");
}

#[test]
fn heading_hidden_by_a_broken_fence_is_not_a_broken_anchor() {
    for (blocks, expected) in [
        ("```md\n```sh\nls\n```\n```\n\n## Serve", "warning unclosed-code-block"),
        ("```sh\nls\n## Serve", "warning unclosed-code-block"),
        ("```md\n## Serve\n```", "warning broken-anchor"),
    ] {
        let sandbox = create_tea_project("", &format!("[a](#serve)\n\n{blocks}"));
        assert_eq!(summarize_findings(&sandbox, &[]), [expected], "{blocks}");
    }
}

#[test]
fn nested_fence_is_not_reported_if_it_hides_no_heading_or_link() {
    let sandbox = create_tea_project("", "```md\n# A\n```sh\nls\n```\n```\n\nServe.");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[test]
fn closing_fence_without_an_opener_is_reported_at_the_hidden_text() {
    let sandbox = create_tea_project("", "");
    sandbox.write_file(".claude/skills/tea/references/a.md", "ls\n```\n\n## B\n```sh\nls\n```\n");
    assert_eq!(get_findings(&sandbox, &[])[0]["line"], 4);
}

#[test]
fn placeholder_in_a_description_is_reported_only_for_claude_ai() {
    for description in ["Audits <url>.", "Sorts a List<T>."] {
        let sandbox = Sandbox::new();
        sandbox.write_file(TEA, format!("---\nname: tea\ndescription: {description}\n---\n"));
        assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
        assert_eq!(get_findings(&sandbox, &["--target", "claude-ai"]).len(), 1);
    }
}

#[test]
fn missing_file_may_be_in_the_original_or_in_a_named_skill() {
    for (directory, suffix, expected_count) in [
        ("docs/ja-JP/skills/tea", "", 0),
        ("packs/skills/mint", " (tea skill)", 0),
        ("packs/skills/tea", "", 1),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("skills/tea").write_file("skills/tea/references/a.md", "");
        write_skill(&sandbox, directory, "", &format!("See `references/a.md`{suffix}."));
        assert_eq!(get_findings(&sandbox, &[]).len(), expected_count, "{directory}");
    }
}

#[cfg(unix)]
#[test]
fn python_script_in_prose_need_not_be_executable() {
    for (body, expected_count) in [("Run `scripts/a.py tea`.", 0), ("Run `./scripts/a.py tea`.", 1)]
    {
        let sandbox = create_tea_project("", body);
        sandbox.write_file(".claude/skills/tea/scripts/a.py", "");
        assert_eq!(get_findings(&sandbox, &[]).len(), expected_count, "{body}");
    }
}

#[test]
fn skill_reference_resolves_to_a_sibling_directory() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("skills/mint");
    write_skill(&sandbox, "skills/tea", "", "Use the `boil-water` skill.");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning skill-reference"]);
    sandbox.write_file("skills/boil-water/guide.md", "");
    assert_eq!(summarize_findings(&sandbox, &[]), NO_FINDINGS);
}

#[cfg(unix)]
#[test]
fn symlinked_subagent_has_no_line_limit() {
    for (target, expected) in [("agents/tea.md", false), ("docs/tea.md", true)] {
        let sandbox = Sandbox::new();
        let body = "Pour.\n".repeat(600);
        sandbox.write_file(target, format!("---\nname: tea\ndescription: Brews tea.\n---\n{body}"));
        sandbox.create_symlink("skills/tea/SKILL.md", &format!("../../{target}"));
        let findings = get_findings(&sandbox, &[]);
        assert_eq!(findings.iter().any(|finding| finding["rule"] == "too-many-lines"), expected);
    }
}
