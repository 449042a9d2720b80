//! The flags and warnings of the Claude Code model that the recorded cases cannot express.

use super::list_rows;
use crate::sandbox::Sandbox;

#[test]
fn add_dir_loads_skills_and_qualifies_conflicting_name() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    sandbox.write_skill("../shop/.claude/skills/tea").write_skill("../shop/.claude/skills/bread");
    let rows = list_rows(&sandbox, &["--add-dir", "../shop"]);
    let mut names: Vec<_> = rows.iter().map(|row| row["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["bread", "shop:tea", "tea"]);
    sandbox
        .run(&["list", "--add-dir", "missing"])
        .assert_exit_code(2)
        .assert_stderr_contains("`--add-dir missing` is not a directory");
}

#[test]
fn warning_names_key_that_invalidates_settings_file() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    sandbox.write_file(".claude/settings.json", r#"{"permissions": {"defaultMode": "fast"}}"#);
    sandbox.run(&["list"]).assert_stderr_contains("`permissions.defaultMode` has the wrong");
}

#[test]
fn claude_ai_target_rejects_nested_package() {
    for path in ["data.zip", ".claude-plugin/plugin.json"] {
        let sandbox = Sandbox::new();
        sandbox.write_skill("tea").write_file(&format!("tea/{path}"), r#"{"name": "tea"}"#);
        sandbox
            .run(&["validate", "tea", "--target", "claude-ai"])
            .assert_exit_code(1)
            .assert_stdout_contains("is a zip archive or a plugin manifest");
    }
}
