//! The hints of `new`, `validate`, `rules`, `export` and `serve`.

use super::scenario::Effect::{Prints, Reports, Resolves, Satisfies};
use super::scenario::Scenario;

const FILL_PLACEHOLDERS: &str =
    "find \"$ROOT\" -name SKILL.md -exec sed -i 's/TODO(skill)/Use when brewing/' {} +";
const BROKEN_LINK: &str =
    "write_skill ../source/tea; echo '[Cups](cups.md)' >> ../source/tea/SKILL.md";
/// The start of an MCP session, as an unterminated here-document.
const HANDSHAKE: &str = r#"cat > ../session.jsonl <<'END'
{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}"#;
const PROPOSAL: &str = r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "propose_skill", "arguments": {"name": "tea", "files": [{"path": "cups.md", "content": "Porcelain."}]}}}"#;
const LISTING: &str = r#"{"jsonrpc": "2.0", "id": 2, "method": "prompts/list", "params": {}}"#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new("", "new tea -g", 0)
            .with_manual_step(FILL_PLACEHOLDERS)
            .expect_hint("validate ~/.claude/skills/tea", Prints("Checked 1 skill: no findings")),
        Scenario::new("write_oversize_skill ../source/mint", "new tea --from ../source/mint --allow-oversize", 0)
            .expect_hint("validate .claude/skills/tea --allow-oversize", Prints("Checked 1 skill")),
        Scenario::new("write_skill library/tea", "new tea --allow-clash --dir library", 0)
            .with_manual_step(FILL_PLACEHOLDERS)
            .expect_hint("why tea --dir library", Prints("library/tea/SKILL.md"))
            .expect_hint("validate .claude/skills/tea", Prints("Checked 1 skill")),
        Scenario::new(r#"write_file .claude/settings.local.json '{"skillOverrides": {"tea": "off"}}'"#, "new tea", 0)
            .with_manual_step(FILL_PLACEHOLDERS)
            .expect_hint("why tea", Prints("settings.local.json"))
            .expect_hint("validate .claude/skills/tea", Prints("Checked 1 skill")),
        Scenario::new("write_skill ~/.claude/skills/tea 'when_to_use: For blend #7.'", "validate -g --fix", 0)
            .expect_hint("undo -g", Satisfies("grep 'when_to_use: For' ~/.claude/skills/tea/SKILL.md")),
        Scenario::new(BROKEN_LINK, "validate ../source --select broken-link --baseline 'my baseline.json'", 2)
            .expect_hint("validate ../source --select broken-link --write-baseline 'my baseline.json'", Resolves),
        Scenario::new(BROKEN_LINK, "validate --dir ../source --pedantic --write-baseline", 0).expect_hint(
            "validate --dir $ROOT/source --pedantic --baseline skills-baseline.json",
            Prints("more in the baseline"),
        ),
        Scenario::new("write_skill library/tea 'model: opus'", "validate --target spec --write-baseline", 0)
            .expect_hint("validate --target spec --baseline skills-baseline.json", Prints("1 more in the baseline")),
        Scenario::new("write_skill library/tea; echo '<!-- skills: ignore[zzzzzz] -->' >> library/tea/SKILL.md", "validate", 0)
            .expect_hint("rules", Prints("broken-link")),
        Scenario::new("", "rules zzzzzz", 2).expect_hint("rules", Prints("broken-link")),
        Scenario::new("write_skill ~/.claude/skills/claude-tea", "export claude-tea -g --target claude-ai", 1)
            .expect_hint("validate ~/.claude/skills/claude-tea --target claude-ai", Reports("SKILL.md:2")),
        Scenario::new(
            format!("write_skill ~/.claude/skills/tea; {HANDSHAKE}\n{PROPOSAL}\nEND"),
            "serve --allow-proposals < ../session.jsonl",
            0,
        )
        .expect_hint("import '$ROOT/my project/.git/skills-state/drafts/tea' -g", Satisfies("grep Porcelain ~/.claude/skills/tea/cups.md")),
        Scenario::new(format!("write_skill .agents/skills/tea; {HANDSHAKE}\n{LISTING}\nEND"), "hook install --agent codex", 2)
            .with_stdin("../session.jsonl")
            .expect_hint("serve --agent codex", Prints("Brews tea")),
    ]
}
