//! The hints of `list`, `why`, `show`, `match` and `hook`.

use super::scenario::Effect::{Prints, Resolves, Satisfies};
use super::scenario::Scenario;
use crate::sandbox::Sandbox;

const TEA: &str = "write_skill .claude/skills/tea";
const DISABLED_PERSONAL: &str = "write_skill ~/.claude/skills/tea; skills disable -g tea";
const INVALID_YAML: &str = r"write_file .claude/skills/tea/SKILL.md '---\nname: tea\ndescription: Brews blend #7.\n---\nBoil.'";

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(
            "write_skill .claude/skills/tea; write_skill .claude/skills/mint",
            "list tea",
            2,
        )
        .expect_hint("list --name tea", Prints("1 skill")),
        Scenario::new("write_skill ../source/tea", "list --agent gemini", 0)
            .expect_hint("new NAME --agent gemini", Resolves)
            .expect_hint("import SOURCE --agent gemini", Resolves),
        Scenario::new("write_skill library/tea", "list", 0)
            .expect_hint("list --all", Prints("tea elsewhere not-loaded"))
            .expect_hint("validate", Prints("Checked 1 skill")),
        Scenario::new("write_skill .gemini/skills/tea", "list --agent claude-code,gemini", 0)
            .expect_hint("why NAME --agent claude-code,gemini", Prints("tea is active in Gemini")),
        Scenario::new("write_long_listing", "list --context-window 1k", 0)
            .expect_hint("budget --context-window 1000", Prints("over")),
        Scenario::new("write_skill web/.claude/skills/group/tea", "list web", 0)
            .expect_hint("-C '$ROOT/my project/web' why NAME", Prints("tea is not-loaded")),
        Scenario::new(
            "write_skill .claude/skills/group/tea",
            "list --file 'my app.ts' --context-window 1k",
            0,
        )
        .expect_hint(
            "why NAME --file 'my app.ts' --context-window 1000",
            Prints("tea is not-loaded"),
        ),
        Scenario::new("write_long_listing", "why tea --context-window 1k", 0)
            .expect_hint("budget --context-window 1000", Prints("over")),
        Scenario::new("write_skill ./-library/tea", "why tea --agent gemini", 0).expect_hint(
            "import --agent gemini --enable -- -library/tea",
            Satisfies("assert_status tea active --agent gemini"),
        ),
        Scenario::new("write_skill 'c#@2/tea'", "why tea -g", 0).expect_hint(
            "import 'c#@2/tea' -g --enable",
            Satisfies("test -f ~/.claude/skills/tea/SKILL.md"),
        ),
        Scenario::new(
            "write_skill \".claude/skills/-it's tea\"; skills disable -- \"-it's tea\"",
            "why -- \"-it's tea\"",
            0,
        )
        .expect_hint(r"enable -- '-it'\''s tea'", Resolves),
        Scenario::new(
            "write_skill library/tea; skills disable tea --dir library",
            "why tea --dir library --format json",
            0,
        )
        .expect_hint("enable tea --dir library", Resolves),
        Scenario::new(DISABLED_PERSONAL, "why tea -g", 0).expect_hint("enable tea", Resolves),
        Scenario::new(DISABLED_PERSONAL, "why tea", 0)
            .with_shell_directory("~/")
            .expect_hint("enable tea -g", Resolves),
        Scenario::new(
            "write_skill ~/.agents/skills/tea; skills disable -g tea --agent codex,gemini,opencode",
            "why tea --agent codex,gemini,opencode",
            0,
        )
        .expect_hint(
            "enable tea --agent codex",
            Satisfies("assert_status tea active --agent codex"),
        )
        .expect_hint(
            "enable tea -g --agent gemini",
            Satisfies("assert_status tea active --agent gemini"),
        )
        .expect_hint(
            "enable tea --agent opencode",
            Satisfies("assert_status tea active --agent opencode"),
        ),
        Scenario::new(
            "write_skill .gemini/skills/tea; skills disable -g tea --agent gemini",
            "why tea --agent gemini",
            0,
        )
        .expect_hint("enable tea -g --agent gemini", Resolves),
        Scenario::new(INVALID_YAML, "why tea", 0)
            .expect_hint("validate .claude/skills/tea --fix", Resolves),
        Scenario::new("write_skill library/tea", "show cocoa --dir library", 1)
            .expect_hint("list --dir library --all", Prints("tea added active")),
        Scenario::new("write_skill ~/.claude/skills/tea", "show 'x*' -g", 1)
            .expect_hint("list -g", Prints("tea personal active")),
        Scenario::new(TEA, "match kubernetes", 0).expect_hint("list", Prints("tea project active")),
        Scenario::new("write_skill .claude/skills/tea; skills disable tea", "match --check tea", 1)
            .expect_hint("why tea", Prints("tea is disabled")),
        Scenario::new("write_skill library/tea", "hook --dir library", 1)
            .with_terminal()
            .expect_hint(
                "hook install --dir library",
                Satisfies("grep 'hook --dir .*library' .claude/settings.local.json"),
            )
            .expect_hint("match PROMPT --dir library", Prints("tea")),
    ]
}

#[test]
fn why_gives_no_hint_for_active_skill() {
    let sandbox = Sandbox::new();
    let import = ["import", "vendor/tea", "--agent", "claude-code,codex", "--enable", "--yes"];
    sandbox.write_skill("vendor/tea").run(&import).assert_success();
    sandbox
        .run(&["why", "tea", "--agent", "claude-code,codex"])
        .assert_success()
        .assert_output_lacks("→");
}
