//! Diagnostics of unsaved buffers, and what invalidates them.

use serde_json::json;

use super::client::{Client, collect_strings, compute_position};
use super::{SKILL, build_text};
use crate::sandbox::{Sandbox, build_skill_text};

const BROKEN_LINK: &str = "See [water](water.md).\n";
const SUBAGENT: &str = ".claude/agents/brewer.md";
const NONE: [&str; 0] = [];

fn wait_for_pushed_rules(client: &mut Client) -> Vec<String> {
    collect_strings(
        &client.wait_for_method("textDocument/publishDiagnostics")["diagnostics"],
        "code",
    )
}

#[test]
fn diagnostics_of_files_not_on_disk_equal_validate_after_saving() {
    let skill =
        build_text("user-invokable: false\n", "😀 [a](gone.md) [b](gone.md) [c](notes.md)\n");
    let files = [
        (SKILL, skill.as_str()),
        (".claude/skills/tea/notes.md", "# Notes\n\n[a](#nowhere)\n"),
        (".claude/commands/brew.md", "---\nallowed-tools: Bash (git *)\n---\nBrew.\n"),
        (SUBAGENT, "---\nname: brewer\ndescription: Brews.\nskills: [tea, coffee]\n---\n"),
        (".agents/plugins/marketplace.json", r#"{"plugins": [{"name": "a", "source": "./a"}]}"#),
        (".claude/settings.json", "{\"skillOverrides\": {\"tea\": false}}\n"),
        ("shop/.claude-plugin/plugin.json", "{\"name\": \"shop\",\n \"skills\": [\"drinks\"]}\n"),
    ];
    let sandbox = Sandbox::new();
    let mut client = Client::with_encoding(&sandbox, "utf-32");
    for (path, text) in files {
        client.set_text(path, text);
    }
    let mut actual = Vec::new();
    for (path, _) in files {
        for diagnostic in client.pull_diagnostics(path).as_array().unwrap() {
            actual
                .push(json!([path, diagnostic["code"], diagnostic["range"]["start"]]).to_string());
        }
    }
    for (path, text) in files {
        sandbox.write_file(path, text);
    }
    let mut expected = Vec::new();
    for finding in sandbox.get_json(&["validate"])["findings"].as_array().unwrap() {
        let others = finding["other_locations"].as_array().into_iter().flatten();
        for location in std::iter::once(finding).chain(others) {
            let [line, character] =
                ["line", "column"].map(|key| location[key].as_u64().unwrap() - 1);
            let start = json!({"line": line, "character": character});
            expected.push(json!([finding["path"], finding["rule"], start]).to_string());
        }
    }
    actual.sort();
    expected.sort();
    assert_eq!(actual, expected);
    for (path, _) in files {
        assert!(expected.iter().any(|location| location.contains(path)), "no finding in {path}");
    }
}

#[test]
fn ranges_use_negotiated_encoding_with_crlf_and_byte_order_mark() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    let path = ".claude/skills/tea/thé vert.md";
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let mut client = Client::with_encoding(&sandbox, encoding);
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        for prefix in ["\u{feff}é😀 [a](", "\u{feff}# A\r\n\r\n語😀 [a]("] {
            client.set_text(path, &format!("{prefix}😀.md)\r\n"));
            let end = compute_position(&format!("{prefix}😀.md"), encoding);
            let expected = json!({"start": compute_position(prefix, encoding), "end": end});
            assert_eq!(client.pull_diagnostics(path)[0]["range"], expected);
        }
    }
}

#[test]
fn byte_order_mark_is_reported_when_editor_hides_it() {
    let sandbox = Sandbox::new();
    sandbox.write_file(SKILL, format!("\u{feff}{}", build_text("", "Boil.\n")));
    let mut client = Client::new(&sandbox);
    client.set_text(SKILL, &build_text("", "Boil.\n"));
    let expected = collect_strings(&sandbox.get_json(&["validate"])["findings"], "rule");
    assert_eq!(expected.len(), 1);
    assert_eq!(client.pull_rules(SKILL), expected);
}

#[test]
fn diagnostics_are_pushed_for_dependent_buffers_and_cleared_on_close() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, json!({"capabilities": {}}));
    client.set_text(SKILL, &build_text("", BROKEN_LINK));
    let published = client.wait_for_method("textDocument/publishDiagnostics");
    assert_eq!(
        (&published["uri"], &published["version"]),
        (&json!(client.get_uri(SKILL)), &json!(0))
    );
    assert_eq!(collect_strings(&published["diagnostics"], "code"), ["broken-link"]);

    client.set_text(".claude/skills/tea/water.md", "# Water\n");
    assert_eq!(
        [wait_for_pushed_rules(&mut client), wait_for_pushed_rules(&mut client)],
        [NONE, NONE]
    );
    client.close_document(".claude/skills/tea/water.md");
    assert_eq!(wait_for_pushed_rules(&mut client), NONE);
    assert_eq!(wait_for_pushed_rules(&mut client), ["broken-link"]);
}

#[test]
fn disk_changes_are_pushed_without_file_watching() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    let mut client = Client::start(&sandbox, json!({"capabilities": {}}));
    client.set_text(SKILL, &build_text("", BROKEN_LINK));
    assert_eq!(wait_for_pushed_rules(&mut client), ["broken-link"]);
    sandbox.write_file("skills.toml", "[rules]\nbroken-link = 'off'\n");
    assert_eq!(wait_for_pushed_rules(&mut client), NONE);
}

#[test]
fn watched_file_event_requests_refresh_from_pulling_client() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea");
    let workspace = json!({
        "diagnostics": {"refreshSupport": true},
        "didChangeWatchedFiles": {"dynamicRegistration": true},
    });
    let capabilities = json!({"textDocument": {"diagnostic": {}}, "workspace": workspace});
    let mut client = Client::start(&sandbox, json!({"capabilities": capabilities}));
    client.wait_for_method("client/registerCapability");
    client.set_text(SUBAGENT, "---\nname: brewer\ndescription: Brews.\nskills: [green]\n---\n");
    assert_eq!(client.pull_rules(SUBAGENT), ["subagent-skill-missing"]);

    sandbox.replace_text(SKILL, "name: tea", "name: green");
    let changes = json!([{"uri": client.get_uri(SKILL), "type": 2}]);
    client.send_notification("workspace/didChangeWatchedFiles", json!({"changes": changes}));
    client.wait_for_method("workspace/diagnostic/refresh");
    assert_eq!(client.pull_rules(SUBAGENT), NONE);
}

#[test]
fn index_follows_buffers_and_removed_skills() {
    let sandbox = Sandbox::new();
    sandbox.write_skill(".claude/skills/tea").write_skill(".claude/skills/coffee");
    let mut client = Client::new(&sandbox);
    client.set_text(
        SUBAGENT,
        "---\nname: brewer\ndescription: Brews.\nskills: [green, coffee]\n---\n",
    );
    client.set_text(SKILL, &build_skill_text("green"));
    assert_eq!(client.pull_rules(SUBAGENT), NONE);
    client.close_document(SKILL);
    assert_eq!(client.pull_rules(SUBAGENT), ["subagent-skill-missing"]);
    std::fs::remove_dir_all(sandbox.get_path(".claude/skills/coffee")).unwrap();
    assert_eq!(client.pull_rules(SUBAGENT), ["subagent-skill-missing"; 2]);
}

#[test]
fn invalid_config_is_reported_and_last_valid_one_applies() {
    let sandbox = Sandbox::new();
    sandbox.write_file("skills.toml", "[rules]\nbroken-link = 'error'\n");
    let mut client = Client::new(&sandbox);
    client.set_text(SKILL, &build_text("", BROKEN_LINK));
    assert_eq!(client.pull_diagnostics(SKILL)[0]["severity"], 1);
    for (config, expected) in [("[rules", "skills.toml"), ("[rules]\nlinks = 'off'", "`links`")] {
        sandbox.write_file("skills.toml", config);
        assert_eq!(client.pull_diagnostics(SKILL)[0]["severity"], 1);
        let shown = client.wait_for_method("window/showMessage");
        assert!(shown["message"].as_str().unwrap().contains(expected), "{shown}");
    }
    sandbox.write_file("skills.toml", "exclude = ['.claude/skills/tea']\n");
    assert_eq!(client.pull_rules(SKILL), NONE);
}

#[test]
fn configured_baseline_hides_only_accepted_findings() {
    let sandbox = Sandbox::new();
    sandbox.write_file(SKILL, build_text("", BROKEN_LINK));
    sandbox.run_line("validate --write-baseline accepted.json").assert_success();
    sandbox.write_file("skills.toml", "baseline = 'accepted.json'\n");
    let mut client = Client::new(&sandbox);
    client.set_text(SKILL, &build_text("", &format!("[a](#b)\n\n{BROKEN_LINK}")));
    assert_eq!(client.pull_rules(SKILL), ["broken-anchor"]);
}

#[test]
fn each_workspace_uses_its_own_config() {
    let sandbox = Sandbox::without_git();
    sandbox.write_file("a/skills.toml", "[rules]\nbroken-link = 'off'\n").write_skill("b/tea");
    let build_entry = |name| json!({"uri": sandbox.get_file_url(name), "name": name});
    let params = json!({
        "capabilities": {"textDocument": {"diagnostic": {}}},
        "workspaceFolders": [build_entry("a"), build_entry("b")],
    });
    let mut client = Client::start(&sandbox, params);
    for (path, expected) in [
        ("a/tea/SKILL.md", &[][..]),
        ("b/tea/SKILL.md", &["broken-link"]),
        ("b/README.md", &[]),
        ("../loose/tea/SKILL.md", &["broken-link"]),
        ("~/.claude/skills/tea/SKILL.md", &["broken-link"]),
    ] {
        client.set_text(path, &build_text("", BROKEN_LINK));
        assert_eq!(client.pull_rules(path), expected, "{path}");
    }
}

#[cfg(unix)]
#[test]
fn buffer_replaces_its_file_through_symlinks() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("../store/tea")
        .write_file("skills.toml", "[rules]\nbroken-link = 'note'\n");
    sandbox
        .create_symlink(".claude/skills/tea", "../../../store/tea")
        .create_symlink("../alias", "repo");
    sandbox.write_file("tea.md", "").create_symlink("drinks/tea/SKILL.md", "../../tea.md");
    for path in [SKILL, "../alias/.claude/skills/tea/SKILL.md", "drinks/tea/SKILL.md"] {
        let mut client = Client::new(&sandbox);
        client.set_text(path, &build_text("", BROKEN_LINK));
        let diagnostics = client.pull_diagnostics(path);
        assert_eq!(collect_strings(&diagnostics, "code"), ["broken-link"]);
        assert_eq!(diagnostics[0]["severity"], 3);
    }
}
