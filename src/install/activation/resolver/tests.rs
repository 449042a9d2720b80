use tempfile::TempDir;

use super::*;
use crate::agents::find_agent;
use crate::catalog::CatalogOptions;

const PROJECT_SKILL: &str = "project/.claude/skills/tea/SKILL.md";
const USER_SKILL: &str = "home/.claude/skills/tea/SKILL.md";
const LOCAL_SETTINGS: &str = "project/.claude/settings.local.json";
const TEAM_SETTINGS: &str = "project/.claude/settings.json";
const MANAGED_SETTINGS: &str = "managed/managed-settings.json";
const SKILL_TEXT: &str = "---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n";
const TEA_OFF: &str = r#"{"skillOverrides": {"tea": "off"}}"#;
const TEA_ON: &str = r#"{"skillOverrides": {"tea": "on"}}"#;

/// A project and a home directory in a temporary directory.
struct Fixture {
    _directory: TempDir,
    root: PathBuf,
    environment: Environment,
    catalog: Catalog,
}

impl Fixture {
    fn new(agent_id: &str, files: &[(&str, &str)]) -> Self {
        let directory = TempDir::new().unwrap();
        let root = directory.path().canonicalize().unwrap();
        fs_err::create_dir_all(root.join("project/.git")).unwrap();
        for (path, text) in files {
            fs_err::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs_err::write(root.join(path), text).unwrap();
        }
        let variables = [
            ("CLAUDE_CONFIG_DIR", "home/.claude"),
            ("CODEX_HOME", "home/.codex"),
            ("COPILOT_HOME", "home/.copilot"),
            ("GEMINI_CLI_HOME", "home"),
            ("SKILLS_MANAGED_DIR", "managed"),
        ];
        let variables =
            variables.map(|(name, path)| (name.into(), root.join(path).display().to_string()));
        let mut environment = Environment::new(&root.join("project"))
            .unwrap()
            .with_variables(&variables.into())
            .into_owned();
        environment.home = root.join("home");
        let agent = find_agent(agent_id).unwrap();
        let catalog = Catalog::load(&environment, agent, &CatalogOptions::default());
        Self { _directory: directory, root, environment, catalog }
    }

    fn build_resolver(&self, scope: InstallScope) -> ActivationResolver<'_> {
        ActivationResolver::new(&self.environment, scope, &self.catalog)
    }

    fn build_key(&self, path: &str) -> ActivationKey {
        ActivationKey { name: "tea".into(), file: self.root.join(path) }
    }

    /// The conflict, if any, of disabling the skill at `path` in the project.
    fn find_disable_conflict(
        &self,
        path: &str,
        replaced: &[PathBuf],
    ) -> Option<ActivationConflict> {
        self.build_resolver(InstallScope::Project)
            .find_activation_conflict(&self.build_key(path), ActivationMode::Off, replaced)
            .unwrap()
    }
}

#[test]
fn enable_edit_removes_key_unless_lower_file_disables_skill() {
    for (file, expected) in [(LOCAL_SETTINGS, None), (TEAM_SETTINGS, Some("on"))] {
        let fixture = Fixture::new("claude-code", &[(PROJECT_SKILL, SKILL_TEXT), (file, TEA_OFF)]);
        let edit = fixture
            .build_resolver(InstallScope::Project)
            .build_edit(&fixture.build_key(PROJECT_SKILL), ActivationMode::On)
            .unwrap();
        assert_eq!(edit.file, fixture.root.join(LOCAL_SETTINGS));
        assert!(
            matches!(edit.operation.as_json_edit(), Some(JsonEdit::Key { value, .. }) if *value == expected),
            "{edit:?}"
        );
    }
}

#[test]
fn overriding_file_is_found_only_at_higher_precedence() {
    for (file, scope, is_overriding) in [
        (MANAGED_SETTINGS, InstallScope::Project, true),
        (LOCAL_SETTINGS, InstallScope::Project, false),
        (TEAM_SETTINGS, InstallScope::Project, false),
        (TEAM_SETTINGS, InstallScope::User, true),
    ] {
        let fixture = Fixture::new("claude-code", &[(PROJECT_SKILL, SKILL_TEXT), (file, TEA_OFF)]);
        let resolver = fixture.build_resolver(scope);
        let key = fixture.build_key(PROJECT_SKILL);
        let edit = resolver.build_edit(&key, ActivationMode::On).unwrap();
        let expected = is_overriding.then(|| fixture.root.join(file));
        assert_eq!(resolver.find_overriding_file(&key, &edit), expected.as_deref(), "{file}");
    }
}

#[test]
fn disable_conflicts_with_managed_setting() {
    let fixture = Fixture::new("claude-code", &[(MANAGED_SETTINGS, TEA_ON)]);
    let conflict = fixture.find_disable_conflict(PROJECT_SKILL, &[]);
    assert!(matches!(conflict, Some(ActivationConflict::Overridden { .. })), "{conflict:?}");
}

#[test]
fn disable_conflicts_with_same_name_unless_replaced() {
    let fixture = Fixture::new("claude-code", &[(USER_SKILL, SKILL_TEXT)]);
    assert_eq!(
        fixture.find_disable_conflict(PROJECT_SKILL, &[]).unwrap().to_string(),
        "the setting matches by name, and would also disable ~/.claude/skills/tea/SKILL.md"
    );
    assert!(fixture.find_disable_conflict(PROJECT_SKILL, &[fixture.root.join("home")]).is_none());
}

#[test]
fn disable_by_path_ignores_same_name() {
    let fixture = Fixture::new("codex", &[("home/.agents/skills/tea/SKILL.md", SKILL_TEXT)]);
    assert_eq!(fixture.build_resolver(InstallScope::Project).iter_named("tea").count(), 1);
    assert!(fixture.find_disable_conflict("project/.agents/skills/tea/SKILL.md", &[]).is_none());
}

#[test]
fn cleanup_keeps_setting_that_disables_remaining_skill() {
    for (settings, is_removed) in [(TEA_OFF, false), (TEA_ON, true)] {
        let files =
            [(PROJECT_SKILL, SKILL_TEXT), (USER_SKILL, SKILL_TEXT), (LOCAL_SETTINGS, settings)];
        let fixture = Fixture::new("claude-code", &files);
        let edit = fixture
            .build_resolver(InstallScope::Project)
            .build_cleanup_edit(&fixture.build_key(PROJECT_SKILL), |entry| {
                entry.scope == LoadScope::Project
            });
        assert_eq!(edit.unwrap().is_some(), is_removed, "{settings}");
    }
}

#[test]
fn extent_audience_depends_on_agent() {
    for (agent_id, expected) in [
        ("claude-code", SettingAudience::User),
        ("codex", SettingAudience::User),
        ("gemini", SettingAudience::Team),
        ("copilot", SettingAudience::AllProjects),
    ] {
        let fixture = Fixture::new(agent_id, &[]);
        let resolver = fixture.build_resolver(InstallScope::Project);
        let extent = resolver.find_extent(&fixture.build_key(PROJECT_SKILL), ActivationMode::Off);
        assert_eq!(extent.unwrap().audience, expected, "{agent_id}");
    }
}
