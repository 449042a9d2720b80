//! Completion, hover and go to definition. `|` marks the cursor.

use serde_json::{Value, json};

use super::client::{Client, apply_edits, collect_strings};
use super::{SKILL, build_text};
use crate::sandbox::Sandbox;

const WATER: &str = ".claude/skills/tea/references/hot water.md";
const COFFEE: &str = ".claude/skills/coffee/SKILL.md";
const SCRIPT: &str = ".claude/skills/tea/scripts/boil.py";

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea").write_skill(".claude/skills/coffee");
    sandbox
        .write_file(WATER, "# Water\n\n```\n# Boiling\n```\n## Boiling\n")
        .write_file(SCRIPT, "pass\n");
    sandbox
}

fn get_hover(client: &mut Client, path: &str, marked_text: &str) -> String {
    let hover = client.query_cursor("hover", path, marked_text);
    hover["contents"]["value"].as_str().unwrap_or_else(|| panic!("{marked_text}")).into()
}

#[test]
fn completion_inserts_candidate_for_its_context() {
    let sandbox = create_project();
    let mut client = Client::new(&sandbox);
    let in_fields = |fields: &str| build_text(&format!("{fields}\n"), "");
    let in_body = |body| build_text("", body);
    for (marked_text, label, expected) in [
        (in_fields("allo|"), "allowed-tools", "\nallowed-tools: \n"),
        (in_fields("\nmo|x: opus"), "model", "\nmodel: opus\n"),
        ("---\n|".into(), "name", "---\nname: "),
        ("---\nname: |".into(), "tea", "name: tea"),
        (in_fields("effort:|"), "high", "effort: high\n"),
        (in_fields("user-invocable: f|"), "false", "user-invocable: false\n"),
        (in_fields("model: |"), "sonnet", "model: sonnet\n"),
        (in_fields("allowed-tools: Bash(git *), Gr|"), "Grep", "*), Grep\n"),
        (in_fields("allowed-tools:\n  - Read\n  - |"), "Edit", "  - Edit\n"),
        (in_fields("allowed-tools: Skill(|"), "coffee", "Skill(coffee\n"),
        (in_fields("hooks:\n  Pre|"), "PreToolUse", "  PreToolUse: \n"),
        (in_body("😀 [a](ref|)"), "references/hot water.md", "(references/hot%20water.md)"),
        (in_body("[a](references/hot%20water.md#|"), "boiling", "water.md#boiling"),
        (in_body("[a](../|"), "../coffee/SKILL.md", "(../coffee/SKILL.md"),
        (in_body("`${CLAUDE_SKILL_DIR}/|`"), "scripts/boil.py", "DIR}/scripts/boil.py`"),
        (in_body("Run python ./scripts/|"), "scripts/boil.py", " ./scripts/boil.py"),
        (in_body("Use /co|"), "coffee", "Use /coffee"),
    ] {
        let items = client.query_cursor("completion", SKILL, &marked_text);
        let item = items.as_array().unwrap().iter().find(|item| item["label"] == label);
        let edit = &item.unwrap_or_else(|| panic!("{marked_text}: {items}"))["textEdit"];
        let edited = apply_edits(&marked_text.replace('|', ""), std::slice::from_ref(edit));
        assert!(edited.contains(expected), "{edited}");
    }
    let items = client.query_cursor("completion", ".claude/agents/a.md", "---\nskills: [|\n---\n");
    assert_eq!(collect_strings(&items, "label"), ["coffee", "tea"]);
    let items = client.query_cursor("completion", ".claude/commands/a.md", "---\n|\n---\n");
    assert!(collect_strings(&items, "label").contains(&"argument-hint".into()));
}

#[test]
fn completion_omits_present_keys_and_is_empty_in_prose() {
    let sandbox = create_project();
    let mut client = Client::new(&sandbox);
    let items = client.query_cursor("completion", SKILL, &build_text("|\n", ""));
    assert!(!collect_strings(&items, "label").contains(&"description".into()));
    for marked_text in [build_text("", "Boil the s|"), build_text("allowed-tools: Bash(|\n", "")] {
        assert_eq!(client.query_cursor("completion", SKILL, &marked_text), json!([]));
    }
}

#[test]
fn hover_describes_keys_values_tools_files_and_skills() {
    let sandbox = create_project();
    let mut client = Client::new(&sandbox);
    for (fields, body, expected) in [
        ("user-inv|ocable: false\n", "", "hidden from the slash menu"),
        ("effort: hi|gh\n", "", "`low`, `medium`"),
        (
            "allowed-tools: Read, Ba|sh(git *)\n",
            "",
            "pre-approves the calls that match **git \\***",
        ),
        ("disallowed-tools: [Wri|te]\n", "", "denies every call"),
        ("", "Run `scripts/bo|il.py`.", "tokens when the model reads it"),
        ("", "Then use `cof|fee`.", "Brews coffee."),
    ] {
        let hover = get_hover(&mut client, SKILL, &build_text(fields, body));
        assert!(hover.contains(expected), "{hover}");
    }
    assert_eq!(client.query_cursor("hover", SKILL, &build_text("", "Plain cof|fee.")), Value::Null);
}

#[test]
fn description_hover_shows_line_that_why_shows_after_saving() {
    let sandbox = create_project();
    let mut client = Client::new(&sandbox);
    let text =
        "---\nname: tea\ndescription: Steeps |<leaves>.\nwhen_to_use: At noon.\n---\nBoil.\n";
    let hover = get_hover(&mut client, SKILL, text);
    sandbox.write_file(SKILL, text.replace('|', ""));
    for agent in ["claude-code", "opencode"] {
        let report = sandbox.get_json(&["why", "tea", "--agent", agent]);
        let line = report["copies"][0]["line"].as_str().unwrap();
        assert!(hover.contains(&format!("```text\n{line}\n```")), "no {line} in {hover}");
    }
    assert!(hover.contains("tokens in every request"), "{hover}");

    let hover = get_hover(&mut client, "drafts/tea/SKILL.md", text);
    assert!(
        hover.contains("Not installed") && hover.contains("- tea: Steeps <leaves>."),
        "{hover}"
    );
    let manual_text = text.replace("when_to_use: At noon.", "disable-model-invocation: true");
    let hover = get_hover(&mut client, SKILL, &manual_text);
    assert!(hover.contains("not listed for the model"), "{hover}");
}

#[test]
fn definition_resolves_links_paths_and_skill_names() {
    let sandbox = create_project();
    let mut client = Client::new(&sandbox);
    for (body, expected_path, expected_line) in [
        ("[wa|ter](references/hot%20water.md#boiling)", WATER, 5),
        ("[water](<references/hot wa|ter.md>)", WATER, 0),
        ("# Top\n[up](#to|p)", SKILL, 4),
        ("Run ${CLAUDE_SKILL_DIR}/scri|pts/boil.py.", SCRIPT, 0),
        ("Use /cof|fee.", COFFEE, 0),
    ] {
        let location = client.query_cursor("definition", SKILL, &build_text("", body));
        assert_eq!(location["uri"], client.get_uri(expected_path), "{body}");
        assert_eq!(location["range"]["start"]["line"], expected_line, "{body}");
    }
    let missing = build_text("", "[a](go|ne.md)");
    assert_eq!(client.query_cursor("definition", SKILL, &missing), Value::Null);
}

#[cfg(unix)]
#[test]
fn definition_stays_under_symlinked_root() {
    let sandbox = create_project();
    sandbox.create_symlink("../alias", "repo");
    let mut client = Client::new(&sandbox);
    let text = build_text("", "Use /cof|fee.");
    let location = client.query_cursor("definition", &format!("../alias/{SKILL}"), &text);
    assert_eq!(location["uri"], client.get_uri(&format!("../alias/{COFFEE}")));
}
