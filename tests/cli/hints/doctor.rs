//! The actions of `doctor`.

use super::scenario::Effect::{Prints, Reports, Resolves, Satisfies};
use super::scenario::Scenario;

const COPIES: &str = "write_skill .claude/skills/tea; write_skill .agents/skills/tea";
const FOREIGN_SKILL: &str = r#"write_skill source/tea; write_skill .claude/skills/tea
    write_file skills-lock.json '{"version": 1, "skills": {"tea": {"source": "./source/tea", "sourceType": "local"}}}'"#;
const SHADOWED_SKILL: &str =
    "write_skill .claude/skills/tea; write_file .claude/commands/tea.md Pour.";
const COPIES_IN_BOTH_SCOPES: &str =
    "write_skill .agents/skills/tea; write_skill ~/.agents/skills/tea";
const UNUSED_PLUGIN_SKILL: &str = r#"kit=~/.claude/skills/kit; write_skill "$kit/skills/mint"
    write_file "$kit/.claude-plugin/plugin.json" '{"name": "kit"}'
    find "$kit" -exec touch -t 202501010000 {} +
    write_file ~/.claude/projects/a/a.jsonl '{"type":"user","uuid":"a","timestamp":"2025-06-01T00:00:00Z","cwd":"/a","message":{"content":"Hello."}}'"#;
const COMPETING_SKILLS: &str = r"for name in tea mint; do
    write_file .claude/skills/$name/SKILL.md '---\ndescription: Steeps oolong leaves.\n---'; done";
const CODEX_OVER_BUDGET: &str = r#"write_file "$HOME/.codex/config.toml" 'model_context_window = 100'
    write_skill .agents/skills/tea"#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(COPIES, "doctor", 1).expect_hint("doctor --fix", Resolves),
        Scenario::new(COPIES, "doctor --fix --yes", 0)
            .expect_hint("undo", Satisfies("test ! -L .claude/skills/tea")),
        Scenario::new(format!("{COPIES}; write_file .agents/skills/tea/a.md Steep."), "doctor", 1)
            .expect_hint("doctor tea --diff", Prints("-Steep.")),
        Scenario::new(
            "for name in $(seq 20); do write_skill .claude/skills/a/$name; done",
            "doctor",
            1,
        )
        .expect_hint("why 1", Prints("grouping directory"))
        .expect_hint("doctor --all", Reports("20: ")),
        Scenario::new(SHADOWED_SKILL, "doctor", 1).expect_hint("why tea", Prints("shadowed")),
        Scenario::new(COPIES_IN_BOTH_SCOPES, "doctor --agent codex", 0)
            .expect_hint("why tea --agent codex", Prints("personal")),
        Scenario::new(UNUSED_PLUGIN_SKILL, "doctor", 0)
            .expect_hint("why kit:mint", Prints("plugin")),
        Scenario::new(FOREIGN_SKILL, "doctor", 0).expect_hint("adopt", Resolves),
        Scenario::new(COMPETING_SKILLS, "doctor", 0)
            .expect_hint("match --overlaps", Prints("oolong")),
        Scenario::new(CODEX_OVER_BUDGET, "doctor", 1)
            .expect_hint("budget --agent codex", Prints("tea")),
    ]
}
