//! The hints of `patch`, `diff` and `update --ref`.

use super::scenario::Effect::{Resolves, Satisfies};
use super::scenario::Scenario;

const REPOSITORY: &str = r#"write_skill ../source/tea; seq 50 >> ../source/tea/SKILL.md
    commit() { git -C ../source add -A; git -C ../source -c user.name=t -c user.email=t@example.com commit -qm Edit; }
    git init -q ../source; commit; git -C ../source tag v1.0.0
    SOURCE="file://$(cd ../source; pwd)""#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(
            "write_skill ../source/hns-tea; skills import ../source/hns-tea --yes; echo Stir. >> ../source/hns-tea/SKILL.md",
            "update --check",
            1,
        )
        .expect_hint("update hns-tea", Resolves),
        Scenario::new(
            format!(r#"{REPOSITORY}; skills import "$SOURCE#v1.0.0" --enable --yes; git -C ../source tag v1.1.0"#),
            "update --check",
            0,
        )
        .expect_hint("update tea --ref v1.1.0", Resolves),
        Scenario::new(
            format!(
                r#"{REPOSITORY}; skills import "$SOURCE" --enable --yes
                git -C ../source mv tea chai; sed -i 's/name: tea/name: chai/' ../source/chai/SKILL.md; commit"#
            ),
            "update --check",
            1,
        )
        .expect_hint("import file://$ROOT/source --skill chai", Satisfies("skills show chai")),
        Scenario::new("write_skill vendor/tea; skills import vendor/tea --enable --yes; rm -r .claude/skills/tea", "diff", 1)
            .expect_hint("sync", Resolves),
    ]
}
