//! The hints to and from `adopt`.

use super::scenario::Effect::Satisfies;
use super::scenario::Scenario;

const EDITED_FOREIGN_SKILL: &str = r#"write_skill source/tea; write_skill .claude/skills/tea
    write_file .claude/skills/tea/mine.md Mine.
    write_file skills-lock.json '{"version": 1, "skills": {"tea": {"source": "./source/tea", "sourceType": "local"}}}'"#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(EDITED_FOREIGN_SKILL, "update --check", 1)
            .expect_hint("adopt", Satisfies("skills update --check")),
        Scenario::new(EDITED_FOREIGN_SKILL, "adopt --yes", 0)
            .expect_hint("undo", Satisfies("test ! -f .claude/skills.lock"))
            .expect_hint("update", Satisfies("test -f .claude/skills/tea/mine.md"))
            .expect_hint("patch tea", Satisfies("skills sync --check")),
    ]
}
