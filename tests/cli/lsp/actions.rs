//! Quick fixes, suppressions and fix-all.

use serde_json::{Value, json};

use super::client::{Client, apply_edits, collect_strings};
use super::{SKILL, build_text};
use crate::sandbox::Sandbox;

fn list_actions(client: &mut Client, path: &str, range: &Value, kind: &str) -> Value {
    let params = json!({"range": range, "context": {"diagnostics": [], "only": [kind]}});
    client.query_document("codeAction", path, params)
}

fn apply_action(client: &mut Client, path: &str, text: &str, action: &Value) -> String {
    let edited =
        apply_edits(text, action["edit"]["changes"][client.get_uri(path)].as_array().unwrap());
    client.set_text(path, &edited);
    edited
}

#[test]
fn quick_fix_precedes_suppressions_and_each_resolves_the_finding() {
    let sandbox = Sandbox::new();
    let mut client = Client::new(&sandbox);
    let text = build_text("user-invokable: false\n", "Boil.\n");
    client.set_text(SKILL, &text);
    let range = client.pull_diagnostics(SKILL)[0]["range"].take();
    let actions = list_actions(&mut client, SKILL, &range, "quickfix");
    assert_eq!(
        collect_strings(&actions, "title"),
        [
            "Rename the key to `user-invocable`",
            "Suppress `misspelt-key` for this line",
            "Suppress `misspelt-key` for this skill",
        ]
    );
    for action in actions.as_array().unwrap() {
        let edited = apply_action(&mut client, SKILL, &text, action);
        assert_eq!(client.pull_diagnostics(SKILL), json!([]), "{edited}");
    }
}

#[test]
fn line_suppressions_resolve_findings_in_every_context() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    let mut client = Client::new(&sandbox);
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    for (path, text) in [
        (SKILL, build_text("", "Boil.\n\n[a](a.md) [b](#b)\n").replace('\n', "\r\n")),
        (SKILL, build_text("", "| A |\n|---|\n| [a](a.md) |\n| b |\n")),
        (SKILL, build_text("", "[a][r]\n\n[s]: SKILL.md\n[r]: a.md")),
        (SKILL, build_text("", &format!("- Run:\n  ```sh\n  ls\n  login {token}\n  ```\n"))),
        (".claude/skills/tea/brew.py", format!("if True:\n    token = '{token}'\n")),
    ] {
        let mut text = text;
        client.set_text(path, &text);
        let finding_count = client.pull_rules(path).len();
        assert_ne!(finding_count, 0, "{text}");
        for _ in 0..finding_count {
            let range = client.pull_diagnostics(path)[0]["range"].take();
            let action = list_actions(&mut client, path, &range, "quickfix")[0].take();
            assert!(action["title"].as_str().unwrap().ends_with("this line"), "{action}");
            text = apply_action(&mut client, path, &text, &action);
        }
        assert_eq!(client.pull_diagnostics(path), json!([]), "{text}");
    }
}

#[test]
fn fix_all_equals_validate_fix() {
    let sandbox = Sandbox::new();
    let fields = "user-invokable: false\nlicense: thé\nargument-hint: [blend]\n";
    let text = format!("\u{feff}{}", build_text(fields, "Boil.\n").replace('\n', "\r\n"));
    let mut client = Client::new(&sandbox);
    client.set_text(SKILL, &text);
    let start = json!({"line": 0, "character": 0});
    let actions =
        list_actions(&mut client, SKILL, &json!({"start": start, "end": start}), "source.fixAll");
    assert_eq!(collect_strings(&actions, "kind"), ["source.fixAll.skills"]);
    let edited = apply_action(&mut client, SKILL, &text, &actions[0]);

    sandbox.write_file(SKILL, &text).run_line("validate --fix --yes").assert_success();
    assert_ne!(edited, text);
    assert_eq!(edited, sandbox.read_file(SKILL));
}
