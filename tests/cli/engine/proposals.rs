use serde_json::json;

use super::client::{Client, INVALID_PARAMS};
use super::create_two_skill_project;
use crate::sandbox::build_skill_text;

fn propose_skill(
    client: &mut Client,
    name: &str,
    files: &[(&str, &str)],
) -> Result<String, String> {
    let files: Vec<_> =
        files.iter().map(|(path, content)| json!({"path": path, "content": content})).collect();
    client.call_tool("propose_skill", json!({"name": name, "files": files}))
}

#[test]
fn propose_tool_is_unknown_without_flag() {
    let sandbox = create_two_skill_project();
    let params = json!({"name": "propose_skill", "arguments": {"name": "soup", "files": []}});
    let mut client = Client::start(&sandbox, &[]);
    client.assert_error("tools/call", params, INVALID_PARAMS, r#"no tool "propose_skill""#);
}

#[test]
fn draft_is_invisible_to_agents_and_git() {
    let sandbox = create_two_skill_project();
    sandbox.run_git("", &["init", "-q"]);
    let status = sandbox.run_git("", &["status", "--short", "-uall"]);
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    let response =
        propose_skill(&mut client, "soup", &[("SKILL.md", &build_skill_text("soup"))]).unwrap();
    assert!(response.contains("skills import "), "{response}");
    assert!(client.load_skill("soup").is_err());
    sandbox.run(&["list", "--all"]).assert_success().assert_output_lacks("soup");
    assert_eq!(sandbox.run_git("", &["status", "--short", "-uall"]), status);
}

#[test]
fn proposal_lints_change_with_existing_files() {
    let sandbox = create_two_skill_project();
    sandbox.write_file(".claude/skills/tea/times.md", "Three minutes.");
    let before = sandbox.read_file(".claude/skills/tea/SKILL.md");
    let text = build_skill_text("tea") + "See [times](times.md) and [cups](cups.md).\n";
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    let response = propose_skill(&mut client, "tea", &[("SKILL.md", &text)]).unwrap();
    assert!(
        response.contains("a change to `tea`") && response.contains("- SKILL.md:8: "),
        "{response}"
    );
    assert!(response.contains("cups.md") && !response.contains("times.md"), "{response}");
    assert_eq!(sandbox.read_file(".claude/skills/tea/SKILL.md"), before);
}

#[test]
fn proposal_command_imports_draft_as_agent_drafted() {
    let sandbox = create_two_skill_project();
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    for (name, review) in [("soup", "soup"), ("tea", "+Boil water.")] {
        let response =
            propose_skill(&mut client, name, &[("SKILL.md", &build_skill_text(name))]).unwrap();
        let draft = response.lines().find_map(|line| line.strip_prefix("`skills import ")).unwrap();
        sandbox
            .run(&["import", draft.trim_matches(['\'', '`']), "--yes", "--enable"])
            .assert_success()
            .assert_stdout_contains(review);
        assert_eq!(
            sandbox.read_file(&format!(".claude/skills/{name}/SKILL.md")),
            build_skill_text(name)
        );
    }
    assert_eq!(sandbox.read_file(".claude/skills.lock").matches("agent-draft").count(), 2);
    sandbox.write_file(".claude/skills/tea/mine.md", "Mine.").run(&["sync"]).assert_success();
}

#[test]
fn proposal_is_rejected_when_invalid() {
    let (sandbox, good, large) =
        (create_two_skill_project(), build_skill_text("soup"), "x".repeat(65_537));
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    for (path, reason) in [
        ("../out.md", "leads outside"),
        ("/out.md", "is an absolute path"),
        ("", "is not a text file"),
        (".git/config", "cannot be part of a skill"),
        (".env", "cannot be part of a skill"),
        ("skill.md", "collides with"),
        ("SKILL.md", "is there twice"),
        ("SKILL.md/x", "collides with"),
    ] {
        let error =
            propose_skill(&mut client, "soup", &[("SKILL.md", &good), (path, "x")]).unwrap_err();
        assert!(error.contains(reason), "{path}: {error}");
    }
    for (name, path, text, cause) in [
        ("../soup", "SKILL.md", good.as_str(), "the name"),
        ("soup", "notes.md", "x", "no `SKILL.md`"),
        ("soup", "SKILL.md", "a\0b", "not a text file"),
        ("soup", "SKILL.md", &large, "the limit is 65,536"),
    ] {
        assert!(
            propose_skill(&mut client, name, &[(path, text)]).unwrap_err().contains(cause),
            "{cause}"
        );
    }
    assert!(sandbox.get_path(".git").read_dir().unwrap().next().is_none());
}

#[test]
fn draft_import_changes_only_proposed_files() {
    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.write_skill("../up/tea").write_file("../up/tea/n.md", "Old.\n");
    sandbox.commit_all("../up");
    let url = sandbox.get_file_url("../up");
    sandbox.run(&["import", &url, "--yes", "--enable"]).assert_success();
    let lock = sandbox.read_file(".claude/skills.lock");
    let mut client = Client::start(&sandbox, &["--allow-proposals"]);
    propose_skill(&mut client, "tea", &[("n.md", "New.\n")]).unwrap();

    let edited = build_skill_text("tea") + "Later.\n";
    let later = [(".env", "KEY=1"), ("added.md", "Added."), ("SKILL.md", &edited)];
    let path = |file: &str| format!(".claude/skills/tea/{file}");
    for (file, text) in later {
        sandbox.write_file(&path(file), text);
    }
    sandbox
        .run(&["import", ".git/skills-state/drafts/tea", "--yes"])
        .assert_success()
        .assert_stdout_contains("+New.");
    for (file, text) in later.into_iter().chain([("n.md", "New.\n")]) {
        assert_eq!(sandbox.read_file(&path(file)), text);
    }
    let mark = "agent-drafted = [\"n.md\"]\n";
    assert_eq!(sandbox.read_file(".claude/skills.lock").replace(mark, ""), lock);

    sandbox.write_file("../up/tea/more.md", "More.").run_git("../up", &["add", "-A"]);
    sandbox.run_git("../up", &["commit", "-qm", "more"]);
    sandbox.run(&["update", "--yes"]).assert_success().assert_stderr_contains("Updated");
    assert_eq!(sandbox.read_file(&path("n.md")), "New.\n");
    assert!(sandbox.read_file(".claude/skills.lock").contains(mark));
}
