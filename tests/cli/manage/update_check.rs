//! The JSON report of `skills update --check`.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn update_check_reports_no_backup_for_edited_template_skill() {
    let sandbox = Sandbox::new();
    sandbox.write_skill("vendor/moai-tea");
    sandbox.run(&["import", "./vendor/moai-tea", "--yes", "--enable"]).assert_success();
    sandbox.write_file(".claude/skills/moai-tea/notes.md", "Local.\n");
    sandbox.write_file("vendor/moai-tea/notes.md", "Upstream.\n");

    let check = sandbox.run_json(&["update", "--check"], 1);
    assert_eq!(check["skills"][0]["status"], "outdated");
    assert_eq!(check["skills"][0].get("saved"), Some(&Value::Null));

    let preview = sandbox.run_json(&["update", "--dry-run"], 0);
    assert!(preview["skills"][0]["saved"].is_string(), "{preview}");
}
