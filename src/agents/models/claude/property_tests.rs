//! Claude Code parses every scalar that we write back to the same text.

use proptest::prelude::*;

use crate::agents::{self, TargetId, claude};
use crate::skill::{Skill, yaml};
use crate::util::test_strategy::{build_config, build_token_strategy};

fn build_yaml_text_strategy() -> impl Strategy<Value = String> {
    build_token_strategy(
        "---|-|: |:| #|#|\"|'|\\|\n|\r|\t| |[|]|{|}|,|&|*|!|>|%|@|`|?|~|=|<<|...|null|yes|1|.5|0x|e|_|.inf|tea|é|\u{85}|\u{a0}|\u{2028}|\u{feff}",
    )
}

proptest! {
    #![proptest_config(build_config(2000))]

    #[test]
    fn formatted_scalar_round_trips_for_any_text(text in build_yaml_text_strategy()) {
        let value = yaml::format_scalar(&text);
        let source = format!("---\nname: tea\ndescription: {value}\nwhen_to_use: {value}\nlicense: MIT\n---\nBody\n");
        let skill = Skill::from_bytes("tea/SKILL.md".into(), source.as_bytes());
        let parsed = claude::parse_document(&skill);
        let get_field = |key| parsed.fields.as_deref()?.get(key)?.as_str();
        prop_assert_eq!([get_field("description"), get_field("when_to_use"), get_field("license")], [Some(&*text), Some(&*text), Some("MIT")]);
        prop_assert!(skill.frontmatter.is_clean());
        if !text.trim().is_empty() {
            let issues = agents::get_target(TargetId::ClaudeCode).load_skill(&skill).issues;
            prop_assert!(issues.is_empty(), "{issues:?}");
        }
    }
}
