//! The hints of `profile`, and of a personal `disable`.

use super::scenario::Effect::{Prints, Satisfies};
use super::scenario::Scenario;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("write_skill .claude/skills/tea", "disable tea", 0)
            .expect_hint("disable tea --shared", Satisfies("test -d .claude/skills-disabled/tea")),
        Scenario::new(
            r"write_file skills.toml '[profiles.frontend]\nskills = []'",
            "profile use sql",
            1,
        )
        .expect_hint("profile list", Prints("frontend")),
    ]
}
