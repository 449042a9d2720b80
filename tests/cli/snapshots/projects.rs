//! The projects that the snapshots are taken in. Their content is the same on every machine.

use crate::sandbox::{Sandbox, build_skill_text};

pub const TEA: &str = ".claude/skills/tea/SKILL.md";
pub const SETTINGS: &str = ".claude/settings.local.json";

const TEA_TEXT: &str = "\
---
name: tea
description: Brews green tea and oolong. Use when asked for tea.
allowed-tools: Read
---
Boil water.

Read [the times](references/times.md).

Steep.

Pour.
";

/// Applies `(path, content)` pairs to `sandbox`.
pub fn write_files(sandbox: Sandbox, files: &[(&str, &str)]) -> Sandbox {
    for (path, content) in files {
        sandbox.write_file(path, content);
    }
    sandbox
}

pub fn replace_text(sandbox: Sandbox, path: &str, old: &str, new: &str) -> Sandbox {
    sandbox.replace_text(path, old, new);
    sandbox
}

/// Runs command lines that must succeed, and whose output is not part of the snapshot.
pub fn run_setup(sandbox: Sandbox, lines: &[&str]) -> Sandbox {
    for line in lines {
        sandbox.run_line(line).assert_success();
    }
    sandbox
}

fn write_tea(sandbox: &Sandbox, directory: &str) {
    sandbox.write_file(&format!("{directory}/SKILL.md"), TEA_TEXT);
    sandbox.write_file(&format!("{directory}/references/times.md"), "Three minutes.\n");
}

/// Two valid project skills, `tea` and `bread`.
pub fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    write_tea(&sandbox, ".claude/skills/tea");
    let bread = "---\nname: bread\ndescription: Bakes sourdough bread. Use when asked for a loaf.\n---\nKnead $ARGUMENTS.\n";
    write_files(sandbox, &[(".claude/skills/bread/SKILL.md", bread)])
}

/// A skill in each status.
pub fn create_mixed_project() -> Sandbox {
    let sandbox = create_project();
    for directory in [
        "~/.claude/skills/bread",
        ".claude/skills/mate",
        ".claude/skills/group/soup",
        ".agents/skills/cocoa",
        "web/.claude/skills/juice",
    ] {
        sandbox.write_skill(directory);
    }
    let add_field =
        |name, field| build_skill_text(name).replacen("\n---", &format!("\n{field}\n---"), 1);
    sandbox
        .write_file(
            ".claude/skills/ship/SKILL.md",
            add_field("ship", "disable-model-invocation: true"),
        )
        .write_file(".claude/skills/cake/SKILL.md", add_field("cake", "paths: \"*.cake\""));
    write_files(sandbox, &[(SETTINGS, r#"{"skillOverrides": {"mate": "off"}}"#)])
}

/// A fixable error, an error with an unsafe fix, and a warning.
pub fn create_project_with_findings() -> Sandbox {
    let sandbox = replace_text(create_project(), TEA, "oolong.", "blend #7.");
    let sandbox = replace_text(sandbox, TEA, "times.md", "cups.md");
    replace_text(sandbox, ".claude/skills/bread/SKILL.md", "name: bread", "name: loaf")
}

/// No installed skill, and a git repository in `vendor/` with `tea`, `mate` and a pack.
pub fn create_project_with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    write_tea(&sandbox, "vendor/tea");
    sandbox.write_skill("vendor/mate").write_file("vendor/tea/pour.sh", "#!/bin/sh\necho pour\n");
    skills::util::platform::set_executable(&sandbox.get_path("vendor/tea/pour.sh"), true).unwrap();
    let marketplace = r#"{"name": "drinks", "plugins": [{"name": "herbal", "source": "./", "skills": ["./mate"]}]}"#;
    sandbox.write_file("vendor/.claude-plugin/marketplace.json", marketplace).commit_all("vendor");
    sandbox
}

/// The same, with both skills imported from git and enabled.
pub fn create_imported_project() -> Sandbox {
    run_setup(create_project_with_source(), &["import ./vendor --ref main --all --enable --yes"])
}

/// The same, with both skills disabled.
pub fn create_disabled_project() -> Sandbox {
    run_setup(create_project_with_source(), &["import ./vendor --ref main --all --yes"])
}

/// The same, after a commit that changes `tea` and adds a skill.
pub fn create_outdated_project() -> Sandbox {
    let text = TEA_TEXT.replace("Steep.", "Steep twice.").replace(": Read", ": Read, Bash(git *)");
    let sandbox = create_imported_project();
    std::fs::remove_file(sandbox.get_path("vendor/tea/pour.sh")).unwrap();
    sandbox
        .write_file("vendor/tea/SKILL.md", text)
        .write_file("vendor/tea/cups.md", "Porcelain.\n");
    sandbox.write_skill("vendor/cocoa").commit_all("vendor");
    sandbox
}
