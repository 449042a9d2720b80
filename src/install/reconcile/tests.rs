use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::agents::DEFAULT_AGENT;
use crate::install::SkipReason;
use crate::install::{
    AbsentSkills, ConflictResolution, EditPolicy, InstallLocation, MergeSide, RejectionReason,
    RestorePolicy,
};
use crate::lockfile::{FileChecksums, LockEntry, LockedPath, LockedSource, Lockfile};
use crate::skill::SkillFiles;
use crate::transaction::TransactionError;

const MERGE: EditPolicy = EditPolicy::Merge(ConflictResolution::Stop);

/// A repository in which `tea` is installed from `vendor/tea`, and is unchanged.
struct Project {
    root: TempDir,
}

impl Project {
    fn new() -> Self {
        let project = Self { root: tempfile::tempdir().unwrap() };
        project.write_file(".git/HEAD", "ref: refs/heads/main\n");
        project.write_skill("vendor/tea", "base");
        project.write_skill(".claude/skills/tea", "base");
        let source = project.root.path().join("vendor/tea");
        let files = FileChecksums::from_files(&SkillFiles::scan(&source, &source)).unwrap();
        let source = LockedSource::Local(LockedPath::Project("../vendor/tea".into()));
        let skills = [("tea".parse().unwrap(), LockEntry::new(source, files))].into();
        project.write_file(
            ".claude/skills.lock",
            &Lockfile { skills, is_legacy: false }.to_text().unwrap(),
        );
        project
    }

    fn write_file(&self, path: &str, text: &str) {
        let path = self.root.path().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }

    fn write_skill(&self, directory: &str, body: &str) {
        let text = format!("---\nname: tea\ndescription: Brews tea.\n---\n{body}\n");
        self.write_file(&format!("{directory}/SKILL.md"), &text);
    }

    fn plan_content(&self, content: DesiredContent) -> InstallPlan {
        let mut environment = Environment::new(self.root.path()).unwrap();
        environment.home = environment.cwd.join("home");
        let location = InstallLocation::from_project_base(&environment.cwd, DEFAULT_AGENT);
        let directory = InstallDirectory::open(&environment, location).unwrap();
        let skills = vec![DesiredSkill { name: "tea".parse().unwrap(), content }];
        let desired = DesiredState {
            operation: Operation::Sync,
            directories: vec![DesiredDirectory { directory, skills }],
            absent: AbsentSkills::default(),
        };
        let reconciler = Reconciler {
            environment: &environment,
            scope: InstallScope::Project,
            catalogs: &[],
            limits: Limits::default(),
            sources: &mut SourceCache::default(),
        };
        reconciler.reconcile(desired).unwrap()
    }
}

#[test]
fn reconciler_plans_nothing_when_skill_is_current() {
    let plan = Project::new().plan_content(DesiredContent::Latest(MERGE));
    assert!(matches!(plan.skipped[0].reason, SkipReason::Current(None)));
    assert!(plan.transaction.is_empty());
}

#[test]
fn reconciler_writes_nothing_for_conflict() {
    let project = Project::new();
    project.write_skill("vendor/tea", "theirs");
    project.write_skill(".claude/skills/tea", "ours");
    let plan = project.plan_content(DesiredContent::Latest(MERGE));
    assert_eq!(plan.conflicts[0].conflicts()[0].path, "SKILL.md");
    assert!(plan.transaction.is_empty());
    assert!(!project.root.path().join(".git/skills-state").exists());
}

#[test]
fn reconciler_stages_backup_then_files_then_lockfile() {
    let project = Project::new();
    project.write_skill("vendor/tea", "theirs");
    project.write_skill(".claude/skills/tea", "ours");
    let plan =
        project.plan_content(DesiredContent::Latest(EditPolicy::Overwrite(MergeSide::Theirs)));
    let paths: Vec<_> = plan.transaction.list_changes().map(|change| change.path).collect();
    let find_index = |suffix| paths.iter().position(|path| path.ends_with(suffix)).unwrap();
    assert!(find_index(Path::new("saved/tea.1")) < find_index(Path::new("skills/tea")));
    assert_eq!(find_index(Path::new("skills.lock")), paths.len() - 1);
}

#[test]
fn reconciler_restores_edited_skill_only_under_policy_all() {
    let project = Project::new();
    project.write_skill(".claude/skills/tea", "ours");
    let plan = project.plan_content(DesiredContent::Locked(RestorePolicy::Unedited));
    assert!(matches!(plan.skipped[0].reason, SkipReason::Drifted(_)));
    let plan = project.plan_content(DesiredContent::Locked(RestorePolicy::All));
    assert!(
        matches!(&plan.actions[0], InstallAction::Restore(action) if action.paths[0].1.is_some())
    );
}

#[test]
fn plan_is_stale_when_lockfile_that_was_only_read_changes() {
    let project = Project::new();
    project.write_skill(".claude/skills/tea", "ours");
    let plan = project.plan_content(DesiredContent::Locked(RestorePolicy::All));
    plan.transaction.check_preconditions().unwrap();
    project.write_file(".claude/skills.lock", "version = 1\n");
    assert!(matches!(plan.transaction.check_preconditions(), Err(TransactionError::Changed(_))));
}

#[test]
fn invalid_lockfile_source_is_not_unreachable() {
    let project = Project::new();
    let text = fs_err::read_to_string(project.root.path().join(".claude/skills.lock")).unwrap();
    let git_keys = format!("\"git\"\ncommit = \"{}\"", "0".repeat(40));
    let text = text.replace("\"local\"", &git_keys).replace("../vendor/tea", "ext::true");
    project.write_file(".claude/skills.lock", &text);
    let reason = &project.plan_content(DesiredContent::Latest(MERGE)).rejected[0].reason;
    assert!(matches!(reason, RejectionReason::InvalidSource(_)) && !reason.is_unreachable());
}
