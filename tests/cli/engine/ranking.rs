use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use skills::catalog::{Catalog, CatalogOptions};
use skills::config::{Config, Environment};
use skills::ranking::{Ranker, RankingContext, overlaps};

use super::{FIXTURES, create_two_skill_project};
use crate::sandbox::Sandbox;

fn get_matches(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    sandbox.get_json(&[&["match"], args].concat())["matches"].as_array().unwrap().clone()
}

fn get_names(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    get_matches(sandbox, args).iter().map(|skill| skill["name"].as_str().unwrap().into()).collect()
}

#[test]
fn match_suggests_skills_only_for_relevant_prompts() {
    let (sandbox, dir) = (Sandbox::new(), format!("{FIXTURES}/skills"));
    let requests = |file| std::fs::read_to_string(format!("{FIXTURES}/requests/{file}")).unwrap();
    for (skill, prompt) in
        requests("codeforge.tsv").lines().filter_map(|line| line.split_once('\t'))
    {
        let results = get_matches(&sandbox, &["--dir", &dir, prompt]);
        assert!(
            results[0]["name"] == skill && results[0]["suggested"] == true,
            "{prompt}: {results:#?}"
        );
    }
    for prompt in requests("off-topic.txt").lines() {
        let results = get_matches(&sandbox, &["--dir", &dir, prompt]);
        assert!(results.iter().all(|skill| skill["suggested"] == false), "{prompt}: {results:#?}");
    }
}

#[test]
fn match_reports_reasons() {
    let sandbox = create_two_skill_project();
    let results = get_matches(&sandbox, &["Brewing some teas"]);
    assert_eq!(results.len(), 1);
    assert_eq!(results[0]["why"], json!(["name: teas", "description: Brewing"]));
    sandbox
        .run(&["match", "brew", "tea"])
        .assert_success()
        .assert_stdout_contains("tea")
        .assert_stdout_contains("description: brew");
    sandbox.run(&["match", "zebra"]).assert_success().assert_stderr_contains("no skill matches");
    assert_eq!(get_names(&sandbox, &["--limit", "1", "bake bread with tea"]), ["bread"]);
}

#[test]
fn match_indexes_all_fields_except_evals_and_disclaimers() {
    let sandbox = Sandbox::new();
    let text = "---\ndescription: Brews tea. Not for coffee. For cocoa, see barista.\nwhen_to_use: At breakfast\n\
                metadata:\n  tags: kettle, leaves\n---\n# Samovar\nPour slowly. Do not use for soup.\n\
                ## Related skills\n- barista: espresso\n## Cups\nPorcelain\n";
    sandbox.write_file(".claude/skills/tea/SKILL.md", text);
    sandbox.write_file(
        ".claude/skills/tea/evals/trigger.json",
        r#"[{"query": "zebra", "should_trigger": true}]"#,
    );
    for word in ["breakfast", "kettle", "samovar", "pouring", "porcelain"] {
        assert_eq!(get_names(&sandbox, &[word]), ["tea"], "{word}");
    }
    assert!(get_names(&sandbox, &["coffee cocoa soup espresso barista zebra"]).is_empty());
}

#[test]
fn match_ranks_cjk_text_without_spaces() {
    let sandbox = create_two_skill_project();
    sandbox.write_described_skill("zh", "设计数据库表结构并优化查询。", "");
    sandbox.write_described_skill("ja", "会議の議事録を要約します。", "");
    sandbox.write_described_skill("ko", "서비스를 배포하고 롤백합니다.", "");
    for (prompt, skill) in
        [("帮我优化数据库", "zh"), ("議事録の要約をお願い", "ja"), ("서비스 배포를 해줘", "ko")]
    {
        let results = get_matches(&sandbox, &[prompt]);
        assert!(results[0]["name"] == skill && results[0]["suggested"] == true, "{results:#?}");
    }
}

#[test]
fn match_ranks_only_model_invocable_skills() {
    let sandbox = create_two_skill_project();
    sandbox.write_described_skill("manual", "Brews tea.", "disable-model-invocation: true");
    sandbox.write_described_skill("off", "Brews tea.", "").write_described_skill(
        "later",
        "Brews tea.",
        "paths: '*.tea'",
    );
    sandbox.write_file(".claude/settings.json", r#"{"skillOverrides": {"off": "off"}}"#);
    assert_eq!(get_names(&sandbox, &["brew tea /manual /off /later"]), ["tea"]);
    assert_eq!(get_names(&sandbox, &["brew tea", "--file", "a.tea"]), ["later", "tea"]);
}

#[test]
fn match_ranks_explicit_triggers_above_relevance() {
    let sandbox = create_two_skill_project();
    let triggers = "triggers:\n  keywords: [high noon]\n  agents: [cook]\n  phases: [plan]\n  languages: [Python, TypeScript]";
    sandbox.write_described_skill("rota", "Keeps a rota.", triggers);
    sandbox
        .write_file(".claude/agents/baker.md", "---\nname: baker\nskills: bread, missing\n---\n");
    for (args, skill, reason) in [
        (&["at High Noon"][..], "rota", "trigger \"high noon\""),
        (&["--subagent", "cook"], "rota", "subagent cook"),
        (&["--subagent", "baker"], "bread", "subagent baker"),
        (&["--phase", "plan"], "rota", "phase plan"),
        (&["--file", "src/a.py"], "rota", "language Python"),
        (&["--file", "a.tsx"], "rota", "language TypeScript"),
        (&["at high noon, with /bread."], "bread", "named in the prompt"),
    ] {
        let results = get_matches(&sandbox, &[&["brew green oolong tea in a pot"], args].concat());
        assert_eq!((&results[0]["name"], &results[0]["why"][0]), (&json!(skill), &json!(reason)));
    }
    assert_eq!(get_names(&sandbox, &["--phase", "plan"]), ["rota"]);
    assert!(get_names(&sandbox, &["--phase", "run", "--file", "a.rs"]).is_empty());
}

#[test]
fn match_applies_triggers_from_config() {
    let sandbox = create_two_skill_project();
    let config = "[triggers.tea]\nphrases = ['put the kettle on']\nterms = ['chai']\nnegative = ['iced tea']";
    sandbox.write_file("skills.toml", config);
    assert_eq!(get_names(&sandbox, &["put a kettle on, then bake bread"]), ["tea", "bread"]);
    assert_eq!(get_names(&sandbox, &["Chai!"]), ["tea"]);
    assert!(get_names(&sandbox, &["a chair"]).is_empty());
    assert!(get_names(&sandbox, &["brew iced tea or chai"]).is_empty());
    sandbox.write_file("skills.toml", "[triggers.tee]\nterms = ['chai']");
    sandbox.run(&["match", "chai"]).assert_success().assert_stderr_contains("triggers for `tee`");
}

#[test]
fn overlaps_list_shared_words_without_disclaimers() {
    let sandbox = Sandbox::new();
    sandbox.write_described_skill("one", "Use when brewing tea.", "").write_described_skill(
        "two",
        "Use when making a pot of tea.",
        "",
    );
    sandbox.write_described_skill("bread", "Bakes bread. Not for brewing tea, use one.", "");
    let results = sandbox.get_json(&["match", "--overlaps"])["overlaps"].clone();
    assert_eq!(results.as_array().unwrap().len(), 1);
    assert_eq!(
        (&results[0]["skills"], &results[0]["shared"]),
        (&json!(["one", "two"]), &json!(["tea"]))
    );
    sandbox.run(&["match", "--overlaps"]).assert_success().assert_stdout_contains("one and two");
    create_two_skill_project()
        .run(&["match", "--overlaps"])
        .assert_success()
        .assert_stderr_contains("No two descriptions compete");
}

#[test]
fn trigger_check_fails_when_other_skill_ranks_first() {
    let sandbox = create_two_skill_project();
    let cases = json!([
        {"query": "brew some oolong", "should_trigger": true},
        {"query": "bake bread", "should_trigger": false},
    ]);
    sandbox
        .write_file(".claude/skills/tea/evals/trigger_eval.json", format!("\u{feff}{cases}\r\n"));
    sandbox
        .run(&["match", "--check"])
        .assert_success()
        .assert_stdout_contains("2 of 2 cases passed");
    sandbox.write_described_skill("oolong", "Brews oolong.", "");
    sandbox
        .run(&["match", "--check", "tea"])
        .assert_exit_code(1)
        .assert_stdout_contains("`oolong` ranks first");
    assert_eq!(sandbox.run_json(&["match", "--check"], 1)["misses"][0]["first"], "oolong");
    sandbox
        .run(&["match", "--check", "bread"])
        .assert_exit_code(1)
        .assert_stderr_contains("nothing to check");
    sandbox.write_file(".claude/skills/bread/evals/triggers.json", "[{}]");
    sandbox
        .run(&["match", "--check"])
        .assert_exit_code(2)
        .assert_stderr_contains("missing field `query`")
        .assert_stdout_contains("1 of 2 cases");
}

#[test]
fn match_escapes_terminal_controls() {
    let sandbox = Sandbox::new();
    sandbox.write_described_skill("tea", "Brews.", "triggers: [\"\\e[2Jchai\"]");
    sandbox
        .run(&["match", "2Jchai"])
        .assert_stdout_contains(r"\u{1b}[2Jchai")
        .assert_output_lacks("\x1b");
}

fn build_text_strategy() -> impl Strategy<Value = String> {
    let pieces = [
        "not for ",
        "For ",
        ", see ",
        " instead.",
        "'",
        "\"",
        "「",
        "(",
        ")",
        ". ",
        "\n# ",
        "\n```",
        "A/B",
        "C#",
        "/tea ",
        "ble",
        "茶を",
        "é",
        " ",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(String::from),
        "\\PC{0,4}",
        "[a-z]{1,6} "
    ];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn ranking_is_sorted_for_any_text(description in build_text_strategy(), body in build_text_strategy(), prompt in build_text_strategy()) {
        let sandbox = create_two_skill_project();
        sandbox.write_file(".claude/skills/any/SKILL.md", format!("---\ndescription: {}\n---\n{body}", json!(description)));
        let environment = Environment::new(&sandbox.get_path("")).unwrap();
        let mut catalog = Catalog::load(&environment, skills::agents::DEFAULT_AGENT, &CatalogOptions::default());
        catalog.entries.retain(|entry| entry.get_path().is_some_and(|path| path.starts_with(&sandbox.root)));
        let ranker = Ranker { catalog: &catalog, config: &Config::default(), context: &RankingContext::default() };
        for prompt in [prompt, description, body] {
            let ranking = ranker.rank_skills(&prompt, 5);
            prop_assert!(ranking.iter().all(|skill| skill.score > 0.0 && !skill.reasons.is_empty()));
            prop_assert!(ranking.is_sorted_by(|a, b| a.score >= b.score && a.is_suggested >= b.is_suggested));
        }
        prop_assert!(overlaps::find_overlaps(&catalog).iter().all(|pair| pair.similarity <= 1.0 && !pair.shared_words.is_empty()));
    }
}
