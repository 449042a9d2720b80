//! The hints of `import`, `update`, `sync`, `remove`, `enable` and `disable`.

use super::scenario::Effect::{Prints, Resolves, Satisfies};
use super::scenario::Scenario;

const SOURCE: &str = "write_skill ../source/tea";
const REMOTE_IMPORT: &str =
    r#"write_skill ../source/tea; skills import "$URL" --allow-private --enable --yes"#;
const PLUGIN: &str = r#"write_skill ~/kit/skills/mint
    write_file ~/.claude/settings.json '{"enabledPlugins": {"kit@shop": true}}'
    write_file ~/shop/.claude-plugin/marketplace.json '{"name": "shop", "owner": {"name": "o"}, "plugins": [{"name": "kit", "source": "./kit"}]}'
    write_file ~/.claude/plugins/known_marketplaces.json "{\"shop\": {\"installLocation\": \"$HOME/shop\"}}"
    write_file ~/.claude/plugins/installed_plugins.json "{\"plugins\": {\"kit@shop\": [{\"installPath\": \"$HOME/kit\"}]}}""#;
/// Edits each conflict copy, and no other `SKILL.md`.
const RESOLVE_CONFLICT: &str = r#"find "$ROOT" -path '*/conflicts/*' -name SKILL.md -exec sed -i -E '/^[<=>|]{7}|Boil|Chill/d; s/Filter/Pour/' {} +"#;

pub fn build_scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(SOURCE, "import ../source/tea --yes", 0)
            .expect_hint("enable tea", Satisfies("assert_status tea active")),
        Scenario::new(SOURCE, "import ../source/tea --yes --brief -g --agent claude-code,codex", 0).expect_hint(
            "enable tea -g --agent claude-code,codex",
            Satisfies("assert_status tea active; assert_status tea active --agent codex"),
        ),
        Scenario::new("write_oversize_skill ../source/tea", "import ../source/tea --yes --brief --allow-oversize", 0)
            .expect_hint("enable tea", Satisfies("assert_status tea active")),
        Scenario::new("import_skill --enable; sed -i s/Boil/Chill/ ../source/tea/SKILL.md", "import ../source/tea --yes --replace", 0)
            .expect_hint("undo", Satisfies("grep Boil .claude/skills/tea/SKILL.md")),
        Scenario::new(
            "import_skill --enable --agent codex; write_oversize_skill ../source/tea",
            "import ../source/tea --yes --agent codex --allow-oversize",
            1,
        )
        .expect_hint("update tea --allow-oversize --agent codex", Satisfies("test -f .agents/skills/tea/notes.md")),
        Scenario::new(
            format!("{REMOTE_IMPORT}; sed -i s/Boil/Chill/ ../source/tea/SKILL.md"),
            r#"import "$URL" --allow-private --yes"#,
            1,
        )
        .with_server()
        .expect_hint("update tea --allow-private", Satisfies("grep Chill .claude/skills/tea/SKILL.md")),
        Scenario::new(format!("{REMOTE_IMPORT}; create_conflict .claude/skills/tea"), "update --allow-private --yes", 1)
            .with_server()
            .with_manual_step(RESOLVE_CONFLICT)
            .expect_hint("update tea --allow-private --ours", Satisfies("grep Filter .claude/skills/tea/SKILL.md; skills update --check --allow-private"))
            .expect_hint("update tea --allow-private --theirs", Satisfies("grep Chill .claude/skills/tea/SKILL.md"))
            .expect_hint("update tea --allow-private --resolved", Satisfies("grep Pour .claude/skills/tea/SKILL.md")),
        Scenario::new(
            "import_skill --enable -g; write_oversize_skill ../source/tea; create_conflict ~/.claude/skills/tea",
            "update -g --agent claude-code --allow-oversize --yes",
            1,
        )
        .with_manual_step(RESOLVE_CONFLICT)
        .expect_hint("update tea -g --allow-oversize --agent claude-code --ours", Resolves)
        .expect_hint("update tea -g --allow-oversize --agent claude-code --theirs", Resolves)
        .expect_hint("update tea -g --allow-oversize --agent claude-code --resolved", Resolves),
        Scenario::new(format!("{REMOTE_IMPORT}; rm -r .claude/skills/tea"), "update tea --allow-private", 1)
            .with_server()
            .expect_hint("sync --allow-private", Resolves),
        Scenario::new(
            "import_skill --enable --agent codex,claude-code; skills disable tea; write_file ../source/tea/.claude-plugin/plugin.json '{\"name\": \"tea\"}'",
            "update --yes --agent codex",
            1,
        )
        .expect_hint("enable tea", Resolves),
        Scenario::new("import_skill --enable; echo Stir. >> .claude/skills/tea/SKILL.md", "sync", 1)
            .expect_hint("patch tea", Resolves)
            .expect_hint("sync --force", Resolves),
        Scenario::new("import_skill --enable; rm -r .claude/skills/tea", "sync --check", 1)
            .expect_hint("sync", Resolves),
        Scenario::new("import_skill --enable; rm -r .claude/skills/tea", "update tea", 1)
            .expect_hint("sync", Resolves),
        Scenario::new("import_skill --agent codex,claude-code; find .claude .agents -type l -delete", "sync --check", 1)
            .expect_hint("sync", Resolves),
        Scenario::new(r"import_skill; printf '<<<<<<< ours\n=======\n>>>>>>> theirs\n' >> .claude/skills.lock", "update --check", 2)
            .expect_hint("sync", Satisfies("skills sync --check")),
        Scenario::new(SOURCE, "sync -g", 0).expect_hint("import SOURCE -g", Resolves),
        Scenario::new(format!("{REMOTE_IMPORT}; rm -r .claude/skills/tea"), "sync --check --allow-private", 1)
            .with_server()
            .expect_hint("sync --allow-private", Resolves),
        Scenario::new("write_skill vendor/tea; skills import vendor/tea --enable --yes; echo Stir. >> .claude/skills/tea/SKILL.md", "sync --agent claude-code", 1)
            .expect_hint("patch tea --agent claude-code", Resolves)
            .expect_hint("sync --agent claude-code --force", Resolves),
        Scenario::new("git init -q; import_skill --agent codex; write_skill .agents/skills/mint", "sync --check", 1)
            .expect_hint("remove PATH", Resolves),
        Scenario::new("import_skill -g", "remove tea -g --yes", 0)
            .expect_hint("undo -g", Satisfies("assert_status tea disabled")),
        Scenario::new("import_skill --enable -g --agent kode", "disable tea --agent kode", 2)
            .expect_hint("disable tea -g --agent kode --shared", Satisfies("assert_status tea disabled --agent kode")),
        Scenario::new("import_skill", "why tea", 0)
            .expect_hint("enable tea", Satisfies("assert_status tea active")),
        Scenario::new("", "remove simplify", 1)
            .expect_hint("disable simplify", Satisfies("assert_status simplify disabled")),
        Scenario::new(PLUGIN, "disable kit:mint", 1)
            .expect_hint("new NAME --from kit:mint", Satisfies("assert_status tea active")),
        Scenario::new(PLUGIN, "remove kit:mint -g", 1)
            .expect_hint("new NAME -g --from kit:mint", Satisfies("test -f ~/.claude/skills/tea/SKILL.md")),
        Scenario::new("write_skill '../my source/tea'", "enable '../my source/tea' --agent codex", 1)
            .expect_hint("why '../my source/tea' --agent codex", Prints("tea is not-loaded in Codex")),
    ]
}
