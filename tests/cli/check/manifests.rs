//! Plugin and marketplace manifests.

use serde_json::{Value, json};

use super::{NO_FINDINGS, get_findings, summarize_findings};
use crate::sandbox::Sandbox;

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const KIT_MANIFEST: &str = "plugins/kit/.claude-plugin/plugin.json";

/// A marketplace with `entries`, and the plugin `plugins/kit` with `manifest`.
fn create_marketplace(entries: Value, manifest: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let marketplace = json!({ "name": "shop", "owner": { "name": "Ann" }, "plugins": entries });
    sandbox
        .write_file(MARKETPLACE, format!("{marketplace:#}"))
        .write_file(KIT_MANIFEST, format!("{manifest:#}"))
        .write_skill("plugins/kit/skills/tea");
    sandbox
}

fn build_kit_entries() -> Value {
    json!([{ "name": "kit", "source": "./plugins/kit" }])
}

/// The one finding's rule, and the text of its range.
fn get_marked_text(sandbox: &Sandbox) -> String {
    let findings = get_findings(sandbox, &[]);
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    let get_index = |key: &str| usize::try_from(finding[key].as_u64().unwrap()).unwrap() - 1;
    let source = sandbox.read_file(finding["path"].as_str().unwrap());
    let line = source.lines().nth(get_index("line")).unwrap();
    let marked = &line[get_index("column")..get_index("end_column")];
    format!("{} {marked}", finding["rule"].as_str().unwrap())
}

#[test]
fn marketplace_entry_is_reported_at_invalid_value() {
    for (key, value, expected) in [
        ("source", json!("plugins/kit"), r#"plugin-manifest "plugins/kit""#),
        ("source", json!("./kit"), r#"plugin-manifest "./kit""#),
        ("source", json!("./plugins"), r#"plugin-manifest "./plugins""#),
        ("source", json!({ "type": "github" }), r#"plugin-manifest "source""#),
        ("author", json!("Ann"), r#"plugin-manifest "Ann""#),
        ("commands", json!(["./gone.md"]), r#"plugin-manifest "./gone.md""#),
        ("version", json!("2.0.0"), r#"plugin-mismatch "2.0.0""#),
        ("name", json!("cups"), r#"plugin-mismatch "cups""#),
    ] {
        let mut entries = build_kit_entries();
        entries[0][key] = value;
        let sandbox = create_marketplace(entries, json!({ "name": "kit", "version": "1.0.0" }));
        assert_eq!(get_marked_text(&sandbox), expected);
    }
}

#[test]
fn plugin_manifest_help_names_expected_value() {
    let manifest = json!({ "name": "kit", "agents": ["./agents"] });
    let sandbox = create_marketplace(build_kit_entries(), manifest);
    assert_eq!(get_marked_text(&sandbox), r#"plugin-manifest "agents""#);
    sandbox.run(&["validate"]).assert_stdout_contains("each `.md` file");
}

#[test]
fn marketplace_rejects_duplicate_name_and_accepts_remote_source() {
    let remote = json!({ "name": "kit", "source": { "source": "npm", "package": "kit" } });
    let entries = json!([build_kit_entries()[0], remote]);
    let sandbox = create_marketplace(entries, json!({ "name": "kit" }));
    assert_eq!(get_marked_text(&sandbox), r#"plugin-manifest "kit""#);
}

#[test]
fn manifest_of_other_agent_is_compared_with_claude_code_manifest() {
    let sandbox =
        create_marketplace(build_kit_entries(), json!({ "name": "kit", "version": "1.1.0" }));
    let path = "plugins/kit/.codex-plugin/plugin.json";
    sandbox.write_file(path, r#"{"version": "1.0.0", "skills": "./skills/"}"#);
    assert_eq!(get_marked_text(&sandbox), r#"plugin-mismatch "1.0.0""#);
    assert_eq!(summarize_findings(&sandbox, &["plugins/kit/skills/tea"]), NO_FINDINGS);
    sandbox.write_file(path, r#"{"version": "1.1.0", "skills": "./gone/"}"#);
    assert_eq!(get_marked_text(&sandbox), r#"plugin-manifest "./gone/""#);
}

#[test]
fn marketplace_outside_plugin_directory_is_reported() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file("marketplace.json", r#"{"name": "m", "owner": {"name": "A"}, "plugins": []}"#)
        .write_skill("skills/tea");
    assert_eq!(summarize_findings(&sandbox, &[]), ["warning plugin-unregistered"]);
}
