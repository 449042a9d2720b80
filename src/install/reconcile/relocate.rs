//! Moves locked skills between a skills directory and its disabled sibling.

use std::sync::OnceLock;

use super::changes::Changes;
use crate::install::directory::InstallDirectory;
use crate::install::error::RejectionReason;
use crate::install::plan::{InstallAction, RejectedSkill, SkillId};
use crate::install::relocation::{DirectoryIndex, SkillMove};
use crate::lockfile::SkillName;
use crate::skill::SKILL_FILE;

pub(super) struct MovePlanner<'a> {
    directory: &'a InstallDirectory<'a>,
    /// Scanned for the first move.
    index: OnceLock<DirectoryIndex>,
}

impl<'a> MovePlanner<'a> {
    pub fn new(directory: &'a InstallDirectory<'a>) -> Self {
        Self { directory, index: OnceLock::new() }
    }

    /// `None` unless the skill is in the other directory than the one that `is_enabled` selects.
    pub fn plan_move(
        &self,
        name: &str,
        is_enabled: bool,
    ) -> Result<Option<SkillMove>, RejectionReason> {
        let InstallDirectory { location, environment, .. } = self.directory;
        let from = location.get_directory(!is_enabled).join(name);
        if !from.join(SKILL_FILE).exists() {
            return Ok(None);
        }
        let index = self.index.get_or_init(|| DirectoryIndex::scan(environment));
        let Some(mut skill_move) = index.plan_move(&from, is_enabled) else { return Ok(None) };
        skill_move.add_locked_links(self.directory, name);
        if let Some(path) = skill_move.find_conflict() {
            let display_path = environment.format_path(path);
            return Err(RejectionReason::Exists {
                display_path,
                is_locked: false,
                is_identical: false,
            });
        }
        Ok(Some(skill_move))
    }

    pub fn compare_location(&self, name: &SkillName, is_enabled: bool) -> Changes {
        let skill = SkillId::new(self.directory, name);
        let mut changes = Changes::default();
        match self.plan_move(name, is_enabled) {
            Ok(None) => {}
            Ok(Some(skill_move)) => {
                changes.actions.push(InstallAction::Move(skill, skill_move.into()));
            }
            Err(reason) => {
                let drifted_paths = vec![skill.path.clone()];
                changes.rejected.push(RejectedSkill { skill, reason, drifted_paths });
            }
        }
        changes
    }
}
