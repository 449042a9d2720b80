//! Seeded property tests on frontmatter generated from YAML edge-case tokens.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use skills::agents::{TargetId, get_target};
use skills::config::Config;
use skills::lint::{Applicability, InputLocation, LintInput, LintOptions, LintResults, Linter};
use skills::skill::files::{FileContent, SkillFile};
use skills::skill::yaml::{Node, ScalarKind, Value};
use skills::skill::{Skill, SkillFiles};

const KEYS: &[&str] = &[
    "name",
    "description",
    "when_to_use",
    "allowed-tools",
    "allowed_tools",
    "paths",
    "argument-hint",
    "metadata",
    "hooks",
    "user-invocable",
    "Name",
    "x",
];
const TOKENS: &[&str] = &[
    "tea",
    " ",
    " ",
    ": ",
    ":",
    " #",
    "#",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "---",
    "\n",
    "\n  ",
    "\n\t",
    "\r\n",
    "- ",
    ">",
    "|",
    "&a ",
    "*a",
    "!",
    "(",
    ")",
    "Bash",
    "Read",
    "./",
    "語",
    "😀",
    "\\",
    "1.10",
    "true",
    "\u{feff}",
    "\u{e0068}",
    "$1",
    "`",
    "```",
    "](",
    "~",
    "scripts/a.sh",
];

fn build_skill_text_strategy() -> impl Strategy<Value = String> {
    let build_text_strategy =
        || prop::collection::vec(select(TOKENS), 0..7).prop_map(|tokens| tokens.concat());
    let field =
        (select(KEYS), select(&[": ", ": ", ": ", ":", ":\n  "][..]), build_text_strategy())
            .prop_map(|(key, colon, value)| format!("{key}{colon}{value}\n"));
    let build_delimiter_strategy =
        || select(&["---\n", "---\n", "---\n", "---\n", "--- \r\n", "----\n", "\n---\n", ""][..]);
    (
        build_delimiter_strategy(),
        prop::collection::vec(field, 0..4),
        build_delimiter_strategy(),
        build_text_strategy(),
    )
        .prop_map(|(open, fields, close, body)| format!("{open}{}{close}{body}", fields.concat()))
}

fn build_lint_input(bytes: &[u8]) -> LintInput {
    let file = SkillFile {
        path: "SKILL.md".into(),
        size: bytes.len() as u64,
        executable: false,
        content: FileContent::Memory(bytes.into()),
    };
    let location =
        InputLocation { is_on_disk: true, has_authored_name: true, ..InputLocation::default() };
    LintInput::new(
        Skill::from_bytes(PathBuf::from("/nowhere/tea/SKILL.md"), bytes),
        SkillFiles::from_files([file]),
        location,
    )
}

fn build_linter(targets: &[TargetId]) -> Linter {
    Linter::new(
        &Config::default(),
        LintOptions { pedantic: true, targets: targets.into(), ..LintOptions::default() },
    )
    .unwrap()
}

/// The fixed file, or `None` where no fix applies.
fn apply_fixes(bytes: &[u8], applicability: Applicability) -> Option<Vec<u8>> {
    Some(
        LintResults::from_skill(&build_linter(&[]), &build_lint_input(bytes), Some(applicability))
            .fixes
            .pop()?
            .rewrites
            .pop()?
            .after,
    )
}

fn is_same_value(ours: &Node, theirs: &serde_yaml::Value) -> bool {
    use serde_yaml::Value as Theirs;
    match (&ours.value, theirs) {
        (Value::Scalar(text, ScalarKind::Text), Theirs::String(other)) => text == other,
        (Value::Scalar(_, ScalarKind::Bool(value)), Theirs::Bool(other)) => value == other,
        (Value::Scalar(_, ScalarKind::Number(value)), Theirs::Number(other)) => {
            Some(*value) == other.as_f64()
        }
        (Value::List(items), Theirs::Sequence(others)) => {
            items.len() == others.len()
                && items.iter().zip(others).all(|(a, b)| is_same_value(a, b))
        }
        (Value::Map(pairs), Theirs::Mapping(others)) => {
            pairs.len() == others.len()
                && pairs.iter().zip(others.values()).all(|(a, b)| is_same_value(&a.value, b))
        }
        (value, other) => matches!(value, Value::Null) && other.is_null(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn spans_stay_in_bounds_for_any_text(text in build_skill_text_strategy()) {
        let input = build_lint_input(text.as_bytes());
        let skill = &input.skill;
        prop_assert!(!skill.frontmatter.root.any_node(|node| skill.text.get(node.span.clone()).is_none()));
        for finding in build_linter(<TargetId as strum::VariantArray>::VARIANTS).check_skill(&input).findings {
            prop_assert!(finding.line <= skill.text.lines().count() + 1 && finding.column >= 1);
            prop_assert!(skills::lint::formats::render_snippet(&finding, |_| "SKILL.md".into(), 80, false).contains(finding.rule.name));
        }
    }

    #[test]
    fn fixes_converge(text in build_skill_text_strategy()) {
        for applicability in [Applicability::Safe, Applicability::Unsafe] {
            let second_pass = apply_fixes(text.as_bytes(), applicability).and_then(|first_pass| apply_fixes(&first_pass, applicability));
            prop_assert_eq!(second_pass.map(String::from_utf8), None);
        }
    }

    #[test]
    fn safe_fix_preserves_correctly_parsed_description(text in build_skill_text_strategy()) {
        let load_skill = |bytes: &[u8]| get_target(TargetId::ClaudeCode).load_skill(&build_lint_input(bytes).skill);
        let before = load_skill(text.as_bytes());
        if let Some(after) = apply_fixes(text.as_bytes(), Applicability::Safe).filter(|_| before.issues.is_empty()) {
            let get_description = |bytes: &[u8]| build_lint_input(bytes).skill.get_description().map(String::from);
            prop_assert_eq!(get_description(&after), get_description(text.as_bytes()));
            prop_assert!(load_skill(&after).issues.is_empty());
        }
    }
}

/// Counts the outcomes, so that a parser that rejects everything cannot pass.
#[test]
fn yaml_parsers_agree_on_generated_frontmatter() {
    let mut runner = TestRunner::deterministic();
    let mut compared_count = 0;
    let (mut only_ours_accepts, mut only_theirs_accepts) = (Vec::new(), Vec::new());
    for _ in 0..5000 {
        let text = build_skill_text_strategy().new_tree(&mut runner).unwrap().current();
        let skill = build_lint_input(text.as_bytes()).skill;
        let frontmatter = &skill.frontmatter;
        let Some(block) = &frontmatter.block else { continue };
        // The parsers represent tags, anchors and byte-order marks differently.
        if frontmatter.root.any_node(|node| node.has_properties) || text.contains('\u{feff}') {
            continue;
        }
        let yaml = &skill.text[block.yaml.clone()];
        match (frontmatter.is_yaml, serde_yaml::from_str(yaml)) {
            (true, Ok(expected)) => {
                assert!(is_same_value(&frontmatter.root, &expected), "{yaml:?}");
                compared_count += usize::from(expected.is_mapping());
            }
            (true, Err(_)) => only_ours_accepts.push(yaml.to_owned()),
            (false, Ok(serde_yaml::Value::Mapping(_))) => only_theirs_accepts.push(yaml.to_owned()),
            // Frontmatter must be a mapping.
            (false, _) => {}
        }
    }
    assert!(compared_count >= 500, "only {compared_count} mappings were compared");
    // `serde_yaml` rejects duplicate keys, empty keys and lines of tabs.
    assert!(only_ours_accepts.len() <= 100, "{only_ours_accepts:#?}");
    // `serde_yaml` accepts a flow collection or quoted scalar that continues without indentation.
    assert!(only_theirs_accepts.len() <= 10, "{only_theirs_accepts:#?}");
}
