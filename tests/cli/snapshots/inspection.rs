//! `list`, `why`, `show`, `budget` and `prompt`, and the commands that describe the program.

use super::*;

snapshot_tests!(assert_text_and_json {
    list_statuses: create_mixed_project() => ["list"];
    list_filters: create_mixed_project() => ["list --all --status shadowed", "list --name cake --file a.cake", "list web --scope project", "list -g"];
    list_other_agents: create_mixed_project() => ["list --agent codex", "list --agent all --name cocoa"];
    list_imported: replace_text(create_imported_project(), TEA, "Boil", "Heat") => ["list"];
    list_empty: Sandbox::new() => ["list"];
    list_errors: create_project() => ["list ./missing", "-C missing list", "list --agent clode"];
    why_loaded: create_mixed_project() => ["why tea", "why bread"];
    why_not_loaded: create_mixed_project() => ["why mate", "why soup", "why cake", "why cocoa"];
    why_findings: create_project_with_findings() => ["why tea"];
    why_unknown_skill: create_project() => ["why bred"];
    show_skill: create_project() => ["show tea", "show tea references/times.md"];
    show_errors: create_project() => ["show bred", "show tea references/time.md", "show tea ../bread/SKILL.md"];
    budget_report: create_project() => ["budget", "budget --check"];
    budget_exceeded: create_project() => ["budget --max-tokens 1", "budget --check --context-window 1k"];
    budget_invalid_window: create_project() => ["budget --context-window large"];
    prompt_block: create_project() => ["prompt", "prompt tea"];
    prompt_unknown_skill: create_project() => ["prompt bred"];
});

snapshot_tests!(assert_output {
    prompt_markdown: create_project() => ["prompt --format markdown"];
    usage_errors: Sandbox::new() => ["lsit", "list --unknown", "why", "schema extra", "man extra"];
    version_flag: Sandbox::new() => ["--version"];
    schema_document: Sandbox::new() => ["schema"];
    completions_scripts: Sandbox::new() => ["completions bash", "completions fish", "completions csh"];
});

/// Only the start: the rest repeats the help text, which `docs/commands.md` is checked against.
#[test]
fn man_page_header() {
    let sandbox = Sandbox::new();
    let transcript = run_line(&sandbox, "man");
    let (header, _) = transcript.split_once(".SH OPTIONS").unwrap();
    assert_transcript("man_page_header", &sandbox, header);
}
