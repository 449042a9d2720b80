use crate::sandbox::{Output, Sandbox, read_directory_files};

fn list_files(sandbox: &Sandbox, directory: &str) -> Vec<String> {
    read_directory_files(&sandbox.get_path(directory)).into_keys().collect()
}

#[test]
fn new_uses_harness_template_for_harness_name() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["new", "API Review", "--harness", "--full"])
        .assert_success()
        .assert_stdout_contains("Created .claude/skills/hns-api-review/SKILL.md");
    let text = sandbox.read_file(".claude/skills/hns-api-review/SKILL.md");
    let headings: Vec<_> = text.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!(
        headings,
        [
            "# API Review",
            "## Quick Reference",
            "## Implementation Guide",
            "## Advanced Patterns",
            "## Works Well With"
        ]
    );
    assert_eq!(
        list_files(&sandbox, ".claude/skills/hns-api-review"),
        ["SKILL.md", "examples.md", "modules/advanced.md", "reference.md"]
    );
    sandbox.run(&["undo", "--yes"]).assert_success();
    assert!(!sandbox.get_path(".claude/skills/hns-api-review").exists());
}

#[test]
fn new_templates_validate_except_for_placeholders() {
    let sandbox = Sandbox::new();
    for template in ["harness", "guide", "minimal"] {
        sandbox
            .run(&["new", template, "--template", template, "--allowed-tools", "Read Grep"])
            .assert_success();
        sandbox
            .run(&["init", &format!("full-{template}"), "--template", template, "--full"])
            .assert_success();
    }
    let report = sandbox.get_json(&["validate"]);
    assert_eq!(report["checked"], 6);
    let mut rules: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|finding| &finding["rule"]).collect();
    rules.dedup();
    assert_eq!(rules, ["placeholder-left"]);
}

#[test]
fn new_selects_closest_skills_directory() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("web/.claude/skills/old")
        .write_file("web/src/a", "")
        .write_file("api/a", "");
    for (args, directory) in [
        (&["-C", "web/src", "new", "a"][..], "web/.claude/skills/a"),
        (&["-C", "api", "new", "b"], ".claude/skills/b"),
        (&["new", "c", "-g"], "~/.claude/skills/c"),
        (&["new", "d", "--agent", "codex"], ".agents/skills/d"),
        (&["new", "e", "--agent", "gemini", "-g"], "~/.gemini/skills/e"),
    ] {
        sandbox.run(args).assert_success();
        assert_eq!(list_files(&sandbox, directory), ["SKILL.md"]);
    }
}

#[test]
fn new_writes_nothing_for_invalid_request() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("~/.claude/skills/tea");
    let long = "ж".repeat(1025);
    for (args, reason) in [
        (&["moai-review"][..], "use `hns-review`"),
        (&["MoAI"], "updates overwrite them"),
        (&["API 設計"], "--name"),
        (&["x", "--name", "Not_Valid"], "may only have a-z"),
        (&["../up"], "is a path"),
        (&["tea"], "already exists, in ~/.claude/skills/tea/SKILL.md"),
        (&["tea", "-g", "--allow-clash"], "`~/.claude/skills/tea` already exists"),
        (&["x", "--description", &long], "1,025 characters"),
        (&["x", "--allowed-tools", "Bash(git"], "do not match"),
        (&["x", "--allowed-tools", "bash"], "case-sensitive"),
        (&["synced"], "is reserved"),
        (&["x", "--from", "tee"], "did you mean `tea`"),
    ] {
        sandbox.run(&[&["new"], args].concat()).assert_exit_code(1).assert_stderr_contains(reason);
    }
    sandbox
        .run(&["new", "x", "--dry-run"])
        .assert_success()
        .assert_stderr_contains("Would create .claude/skills/x");
    assert!(!sandbox.get_path(".claude").exists());
    sandbox
        .run(&["new", "tea", "--allow-clash"])
        .assert_success()
        .assert_stderr_contains("shows which is loaded");
    sandbox
        .run(&["new", "x", "--allowed-tools", "bash", "--no-verify"])
        .assert_success()
        .assert_stderr_contains("warning:");
}

#[test]
fn new_preserves_supplied_text() {
    let sandbox = Sandbox::new();
    let (description, body) =
        ("- Steps: \"boil\" #7, a---b\n---\nit's [done]", "---\nname: other\n---\nBoil.\r\n");
    sandbox.write_file("body.md", body);
    let mut command = sandbox.build_command(&["new", "お茶", "--name", "tea", "--body", "-"]);
    command.args(["--description", description, "--when-to-use", "yes: no"]);
    Output::from_command(command.stdin(std::fs::File::open(sandbox.get_path("body.md")).unwrap()))
        .assert_success();

    assert_eq!(sandbox.get_json(&["list"])["skills"][0]["description"], description);
    assert!(
        sandbox
            .read_file(".claude/skills/tea/SKILL.md")
            .ends_with(&format!("  title: お茶\n---\n{body}"))
    );
    sandbox.run(&["validate"]).assert_success();
}

#[test]
fn new_writes_tools_in_configured_style() {
    let sandbox = Sandbox::new();
    for (style, written) in [
        ("any", "Read, Bash(a, b)"),
        ("space", "Read Bash(a, b)"),
        ("list", r#"[Read, "Bash(a, b)"]"#),
    ] {
        sandbox.write_file("skills.toml", format!("allowed-tools-style = \"{style}\""));
        sandbox
            .run(&["new", style, "--allowed-tools", "Read", "--allowed-tools", "Bash(a, b)"])
            .assert_success();
        let text = sandbox.read_file(&format!(".claude/skills/{style}/SKILL.md"));
        assert!(text.contains(&format!("\nallowed-tools: {written}\n")), "{text}");
    }
}

#[test]
fn new_copy_changes_only_requested_fields() {
    let sandbox = Sandbox::new();
    let original = "---\r\n# ours\r\nname: 'moai-tea' # id\r\ndescription: >\r\n  Brews.\r\nallowed-tools:\r\n- Read\r\nx: 1.10\r\n---\r\nname: moai-tea\r\n";
    sandbox
        .write_file(".claude/skills/moai-tea/skill.md", original)
        .write_file(".claude/skills/moai-tea/a/b.txt", "b")
        .write_file(".claude/skills/moai-tea/.env", "");
    sandbox
        .run(&["new", "hns-tea", "--from", "moai-tea"])
        .assert_success()
        .assert_stderr_contains("excluded hns-tea/.env");
    let renamed = original.replace("'moai-tea'", "'hns-tea'");
    assert_eq!(sandbox.read_file(".claude/skills/hns-tea/SKILL.md"), renamed);
    assert_eq!(list_files(&sandbox, ".claude/skills/hns-tea"), ["SKILL.md", "a/b.txt"]);

    sandbox
        .run(&["new", "mint", "--from", "hns-tea", "-d", "Mint.", "--allowed-tools", "Grep"])
        .assert_success();
    let expected = renamed
        .replace("hns-tea", "mint")
        .replace(">\r\n  Brews.", "Mint.")
        .replace("\r\n- Read", " Grep");
    assert_eq!(sandbox.read_file(".claude/skills/mint/SKILL.md"), expected);
}

#[test]
fn new_copies_plugin_skill_and_command() {
    let sandbox = Sandbox::new();
    let records =
        serde_json::json!({"plugins": {"kit@shop": [{"installPath": sandbox.get_path("~/kit")}]}});
    let marketplaces = serde_json::json!({"shop": {"installLocation": sandbox.get_path("~/shop")}});
    let marketplace = r#"{"name": "shop", "owner": {"name": "o"}, "plugins": [{"name": "kit", "source": "./kit"}]}"#;
    sandbox
        .write_file("~/.claude/plugins/known_marketplaces.json", marketplaces.to_string())
        .write_file("~/shop/.claude-plugin/marketplace.json", marketplace)
        .write_file(
            "~/kit/skills/tea/SKILL.md",
            "---\ndescription: Brews.\n---\nRun ${CLAUDE_PLUGIN_ROOT}/pour.\n",
        )
        .write_file("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@shop": true}}"#)
        .write_file("~/.claude/plugins/installed_plugins.json", records.to_string())
        .write_file(".claude/commands/ship.md", "Ship it.\n");
    sandbox
        .run(&["new", "tea", "--from", "kit:tea"])
        .assert_success()
        .assert_stderr_contains("set only inside a plugin");
    assert!(
        sandbox
            .read_file(".claude/skills/tea/SKILL.md")
            .starts_with("---\nname: tea\ndescription: Brews.\n")
    );
    sandbox.run(&["new", "sail", "--from", "ship", "-d", "Sails."]).assert_success();
    assert_eq!(
        sandbox.read_file(".claude/skills/sail/SKILL.md"),
        "---\nname: sail\ndescription: Sails.\n---\nShip it.\n"
    );
}

#[test]
fn new_warns_of_frontmatter_in_body() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file("whole.md", "---\nallowed-tools: Read\n---\nBoil.\n")
        .write_file("ruled.md", "---\nBoil.\n");
    sandbox
        .run(&["new", "tea", "--body", "whole.md"])
        .assert_success()
        .assert_stderr_contains("frontmatter of its own");
    sandbox
        .run(&["new", "mate", "--body", "ruled.md"])
        .assert_success()
        .assert_output_lacks("frontmatter");
}
