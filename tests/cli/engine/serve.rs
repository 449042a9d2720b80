use serde_json::json;
use sha2::{Digest, Sha256};

use super::client::{Client, INVALID_PARAMS, RESOURCE_NOT_FOUND};
use super::create_two_skill_project;
use crate::sandbox::Sandbox;

fn get_listing(client: &mut Client) -> String {
    client.list_field("tools", "description")[0].split_once("\n\n").unwrap().1.into()
}

#[test]
fn tools_search_load_and_read_skill() {
    let sandbox = create_two_skill_project();
    sandbox
        .write_file(".claude/skills/tea/references/times.md", "Three minutes.\n")
        .write_skill("../more/soup");
    let mut client = Client::start(&sandbox, &["--dir", "../more"]);
    assert_eq!(
        client.list_field("tools", "name"),
        ["load_skill", "read_skill_file", "search_skills"]
    );
    assert!(
        get_listing(&mut client).contains("- tea: Brews green tea and oolong in a pot.\n- soup: ")
    );
    assert!(
        client
            .call_tool("search_skills", json!({"query": "oolong"}))
            .unwrap()
            .starts_with("- tea: ")
    );
    let loaded = client.load_skill("tea").unwrap();
    for part in ["tea/SKILL.md", "Follow the steps.", "- references/times.md (15 B)"] {
        assert!(loaded.contains(part), "{loaded}");
    }
    assert_eq!(client.read_skill_file("tea", "references/times.md").unwrap(), "Three minutes.\n");
    assert!(client.load_skill("bred").unwrap_err().contains("did you mean `bread`"));
    assert!(
        client.call_tool("load_skill", json!({})).unwrap_err().contains("missing field `name`")
    );
}

#[test]
fn server_reloads_skills_and_settings_between_requests() {
    let sandbox = create_two_skill_project();
    let mut client = Client::start(&sandbox, &[]);
    assert!(client.load_skill("tea").is_ok() && client.load_skill("soup").is_err());
    sandbox
        .write_skill(".claude/skills/soup")
        .write_file(".claude/settings.json", r#"{"skillOverrides": {"tea": "off"}}"#);
    assert!(client.load_skill("soup").is_ok());
    assert_eq!(client.load_skill("tea").unwrap_err(), "there is no skill named `tea`");
    assert!(!client.load_skill("teas").unwrap_err().contains("did you mean"));
    assert!(
        client.read_skill_file("tea", "SKILL.md").is_err()
            && !get_listing(&mut client).contains("tea")
    );
    assert_eq!(
        client.call_tool("search_skills", json!({"query": "/tea oolong"})).unwrap(),
        "No skill matches."
    );
    assert_eq!(client.list_field("prompts", "name"), ["bread", "soup"]);
    assert_eq!(
        client.list_field("skills", "uri"),
        ["skill://bread/SKILL.md", "skill://soup/SKILL.md"]
    );
    let params = json!({"uri": "skill://tea/SKILL.md"});
    client.assert_error("resources/read", params, RESOURCE_NOT_FOUND, "no skill named `tea`");
}

#[test]
fn read_rejects_paths_outside_skill() {
    let sandbox = create_two_skill_project();
    sandbox.write_file("private.txt", "private").write_file(".claude/skills/tea/.env", "private");
    #[cfg(unix)]
    sandbox
        .create_symlink(".claude/skills/tea/link", "../../../private.txt")
        .create_symlink(".claude/skills/tea/up", "../../..");
    let (mut client, absolute) = (Client::start(&sandbox, &[]), sandbox.get_path("private.txt"));
    for (path, reason) in [
        ("../../../private.txt", "leaves the skill"),
        ("../bread/SKILL.md", "leaves the skill"),
        #[cfg(unix)]
        ("link", "leaves the skill"),
        #[cfg(unix)]
        ("up/private.txt", "leaves the skill"),
        (".env", "`.env` is excluded"),
        ("", "has no file"),
    ] {
        let error = client.read_skill_file("tea", path).unwrap_err();
        assert!(error.contains(reason), "{path}: {error}");
        let params = json!({"uri": format!("skill://tea/{path}")});
        client.assert_error("resources/read", params, RESOURCE_NOT_FOUND, reason);
    }
    // In a URI, an absolute path starts at the skill's directory.
    let absolute = absolute.to_str().unwrap();
    assert!(client.read_skill_file("tea", absolute).unwrap_err().contains("leaves the skill"));
    let params = json!({"uri": format!("skill://tea/{absolute}")});
    client.assert_error("resources/read", params, RESOURCE_NOT_FOUND, "has no file");
    // Only a URI is percent-decoded.
    assert!(
        client.read_skill_file("tea", "%2e%2e/bread/SKILL.md").unwrap_err().contains("has no file")
    );
    let params = json!({"uri": "skill://tea/%2e%2e/bread/SKILL.md"});
    client.assert_error("resources/read", params, RESOURCE_NOT_FOUND, "leaves the skill");
    assert!(
        client.load_skill(".claude/skills/tea").unwrap_err().contains("there is no skill named")
    );
}

#[test]
fn read_paginates_text_and_serves_binary_as_resource() {
    let sandbox = create_two_skill_project();
    sandbox
        .write_file(".claude/skills/tea/long.txt", "é".repeat(100_001))
        .write_file(".claude/skills/tea/a b.png", [0, 255]);
    let mut client = Client::start(&sandbox, &[]);
    assert!(client.read_skill_file("tea", "long.txt").unwrap().ends_with("offset 200000.]"));
    let rest = json!({"name": "tea", "path": "long.txt", "offset": 200_000});
    assert_eq!(client.call_tool("read_skill_file", rest).unwrap(), "é");
    assert!(client.read_skill_file("tea", "a b.png").unwrap_err().contains("not text"));
    let resource = client.get_result("resources/read", json!({"uri": "skill://tea/a%20b.png"}));
    assert_eq!(resource["contents"][0]["blob"], "AP8=");
}

#[test]
fn listing_fits_budget() {
    let sandbox = Sandbox::new();
    for number in 10..40 {
        sandbox.write_described_skill(&format!("tea-{number}"), &"Brews tea. ".repeat(20), "");
    }
    for (budget, expected) in
        [(9000, "tea.\n"), (3000, "…\n"), (400, "- tea-39\n"), (150, "Not listed: 20 skills")]
    {
        let listing = get_listing(&mut Client::start(&sandbox, &["--budget", &budget.to_string()]));
        assert!(listing.chars().count() <= budget && listing.contains(expected), "{listing}");
    }
}

#[test]
fn prompts_serve_user_invocable_skills_without_executing() {
    let sandbox = create_two_skill_project();
    sandbox.write_described_skill("hidden", "Background.", "user-invocable: false");
    let ship = "---\ndescription: Ships.\ndisable-model-invocation: true\nallowed-tools: Bash\n---\nShip $ARGUMENTS. !`touch ran`\n";
    sandbox
        .write_file(".claude/skills/ship/SKILL.md", ship)
        .write_file(".claude/skills/ship/steps.md", "Tag.");
    let mut client = Client::start(&sandbox, &[]);
    assert_eq!(client.list_field("prompts", "name"), ["bread", "ship", "tea"]);
    let params = json!({"name": "hidden"});
    client.assert_error("prompts/get", params, INVALID_PARAMS, "no skill named `hidden`");
    assert!(client.read_skill_file("ship", "steps.md").is_err());
    let prompt =
        client.get_result("prompts/get", json!({"name": "ship", "arguments": {"arguments": "v2"}}));
    assert!(
        prompt["messages"][0]["content"]["text"]
            .as_str()
            .unwrap()
            .contains("Ship v2. !`touch ran`")
    );
    assert!(
        client.read_skill_file("ship", "steps.md").is_ok() && client.load_skill("ship").is_err()
    );
    assert!(!sandbox.get_path("ran").exists());
}

#[test]
fn skills_extension_digests_match_resources() {
    let sandbox = create_two_skill_project();
    sandbox
        .write_file(".claude/skills/tea/ref/a.md", "\u{feff}One\r\n")
        .write_file(".claude/skills/tea/ref/b.md", "Two");
    sandbox.write_file(".claude/skills/other/SKILL.md", crate::sandbox::build_skill_text("soup"));
    let mut client = Client::start(&sandbox, &[]);
    assert_eq!(
        client.capabilities["extensions"]["io.modelcontextprotocol/skills"]["directoryRead"],
        true
    );
    assert_eq!(client.list_field("skills", "uri")[1], "skill://other/soup/SKILL.md");
    for uri in client.list_field("resources", "uri") {
        let skill = client.get_result("skills/get", json!({"uri": uri}))["skill"].take();
        for file in skill["resources"].as_array().unwrap() {
            let read = client.get_result("resources/read", json!({"uri": file["uri"]}));
            let hash = Sha256::digest(read["contents"][0]["text"].as_str().unwrap());
            let hex: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(file["digest"], format!("sha256:{hex}"));
        }
    }
    let directory = client.get_result("resources/directory/read", json!({"uri": "skill://tea"}));
    assert_eq!(directory["resources"].as_array().unwrap().len(), 2);
    assert_eq!(directory["resources"][1]["mimeType"], "inode/directory");
}

#[test]
fn lists_are_paginated_for_large_catalog() {
    let sandbox = Sandbox::new();
    for number in 0..260 {
        sandbox.write_skill(&format!(".claude/skills/tea-{number}"));
    }
    let mut client = Client::start(&sandbox, &[]);
    let cursor = client.get_result("prompts/list", json!({}))["nextCursor"].take();
    let last = client.get_result("prompts/list", json!({"cursor": cursor}));
    assert!(last["prompts"].as_array().unwrap().len() == 10 && last["nextCursor"].is_null());
}

#[test]
fn server_reloads_config_between_requests() {
    let sandbox = create_two_skill_project();
    let mut client = Client::start(&sandbox, &[]);
    let mut search_skills = || client.call_tool("search_skills", json!({"query": "chai"}));
    assert_eq!(search_skills().unwrap(), "No skill matches.");
    sandbox.write_file("skills.toml", "[triggers.tea]\nterms = ['chai']");
    assert!(search_skills().unwrap().starts_with("- tea: "));
    sandbox.write_file("skills.toml", "nonsense");
    assert!(search_skills().unwrap_err().contains("skills.toml"));
    assert!(client.load_skill("tea").is_ok());
}

#[test]
fn extension_lists_only_skills_within_its_limits() {
    let sandbox = Sandbox::new();
    let write_skill = |name: &str, fields: &str| {
        let text = format!("---\nname: {name}\n{fields}\n---\nBody.\n");
        sandbox.write_file(&format!(".claude/skills/{name}/SKILL.md"), text);
    };
    write_skill("large", "description: Large.\npaths: '*.go'");
    sandbox.write_file(".claude/skills/large/data.txt", vec![b'a'; 11 << 20]);
    write_skill("long", &format!("description: {}", "a".repeat(1025)));
    write_skill("many", "description: Many.");
    for index in 0..512 {
        sandbox.write_file(&format!(".claude/skills/many/{index}.txt"), "");
    }
    let result = Client::start(&sandbox, &[]).get_result("skills/list", json!({}));
    assert_eq!(result["skills"].as_array().unwrap().len(), 1);
    assert_eq!(result["skills"][0]["resources"].as_array().unwrap().len(), 2);
}

#[test]
fn server_announces_new_skill() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &[]);
    // The second response proves that the server has processed the end of the handshake.
    for _ in 0..2 {
        client.get_result("tools/list", json!({}));
    }
    sandbox.write_file(".claude/skills/tea/SKILL.md", "---\ndescription: Brews tea.\n---\n");
    assert_eq!(client.read_message()["method"], "notifications/tools/list_changed");
}
