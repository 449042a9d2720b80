use super::*;

#[test]
fn adopt_continues_after_invalid_or_unreachable_entries() {
    let sandbox = create_npx_project();
    let build_entry = |key: &str, value: Value| {
        let mut entry = build_npx_entry();
        entry[key] = value;
        entry
    };
    let skills = json!({
        "tea": build_npx_entry(),
        "unreachable": build_entry("sourceUrl", sandbox.get_file_url("..").replace("file://", "file:///absent").into()),
        "transport": build_entry("sourceUrl", "ext::true".into()),
        "option": build_entry("ref", "--all".into()),
        "escape": build_entry("skillPath", "../../SKILL.md".into()),
        "number": build_entry("source", 1.into()),
        "site": build_entry("sourceType", "well-known".into()),
    });
    let names = skills.as_object().unwrap().keys();
    for name in names.filter(|name| *name != "tea") {
        sandbox.write_skill(&format!(".agents/skills/{name}"));
    }
    write_npx_lockfile(&sandbox, 1, skills);
    let report = sandbox.run_json(&["adopt", "--yes"], 2);
    let rows = report["skills"].as_array().unwrap();
    assert_eq!(rows.len(), 7);
    for row in rows {
        assert_eq!(row["status"], if row["name"] == "tea" { "adopted" } else { "failed" }, "{row}");
    }
    sandbox.run_line("adopt site").assert_exit_code(1).assert_output_contains("`well-known`");
}

#[test]
fn adopt_ignores_name_that_is_path() {
    let sandbox = create_upstream();
    sandbox.write_skill("outside").write_skill(".agents/skills/own");
    sandbox
        .write_file("agents.lock", "[skills.'../../outside']\nsource = 'path:../up/skills/tea'\n");
    assert_eq!(adopt_skill(&sandbox)["status"], "not-installed");
}

#[test]
fn adopt_names_unreadable_lockfile() {
    let sandbox = create_npx_project();
    for (text, cause) in [("{\n\"version\": 1,", "line 2"), ("{\"version\": 9}", "version 9")] {
        sandbox.write_file(NPX_LOCKFILE, text);
        let output = sandbox.run_line("adopt --yes").assert_exit_code(2);
        output.assert_stderr_contains(NPX_LOCKFILE).assert_stderr_contains(cause);
        sandbox.run_line("list").assert_success();
    }
}
