//! `match` and `hook`.

use super::*;

const TRIGGER_CASES: &str = r#"[{"query": "brew oolong tea", "should_trigger": true}, {"query": "bake a loaf", "should_trigger": true}]"#;
const EVENTS: &[(&str, &str)] = &[
    ("../match.json", r#"{"prompt": "brew some green tea"}"#),
    ("../no-match.json", r#"{"prompt": "thanks"}"#),
    ("../invalid.json", "tea"),
];

fn create_overlap() -> Sandbox {
    let text = "---\nname: chai\ndescription: Brews green tea with spices.\n---\nBoil.\n";
    write_files(create_project(), &[(".claude/skills/chai/SKILL.md", text)])
}

snapshot_tests!(assert_text_and_json {
    match_ranking: create_project() => ["match 'brew green tea with bread'", "match zebra"];
    match_overlaps: create_overlap() => ["match --overlaps"];
    match_check: write_files(create_project(), &[(".claude/skills/tea/evals/triggers.json", TRIGGER_CASES)]) => ["match --check"];
    match_errors: create_project() => ["match", "match --check"];
    hook_install: Sandbox::new() => ["hook install --dry-run", "hook install", "hook install", "hook install --shared", "cat .claude/settings.json"];
    hook_uninstall: run_setup(Sandbox::new(), &["hook install"]) => ["hook uninstall --dry-run", "hook uninstall", "hook uninstall"];
    hook_install_invalid_settings: write_files(Sandbox::new(), &[(SETTINGS, "{")]) => ["hook install"];
});

snapshot_tests!(assert_output {
    hook_events: write_files(create_project(), EVENTS) => ["hook < ../match.json", "hook < ../no-match.json", "hook < ../invalid.json", "hook --unknown"];
});
