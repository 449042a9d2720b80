//! `skills schema COMMAND`.

use super::create_two_skill_project;

#[test]
fn schema_describes_keys_of_match_output() {
    let sandbox = create_two_skill_project();
    let schema = sandbox.run(&["schema", "match"]).assert_success().parse_json();
    let report = sandbox.get_json(&["match", "tea"]);
    assert_eq!(schema["$defs"]["match"]["properties"]["version"]["const"], report["version"]);
    let keys: Vec<_> = report["matches"][0].as_object().unwrap().keys().cloned().collect();
    assert_eq!(schema["$defs"]["RankedSkill"]["required"], serde_json::json!(keys));
    assert!(schema["$defs"]["list"].is_null());
}
