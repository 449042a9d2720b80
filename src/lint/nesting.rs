//! Classifies a `SKILL.md` that is inside another skill's directory.

use std::path::Path;

use super::document;
use super::file_system::FileSystem;
use super::input::InputLocation;
use crate::skill::files::SkillFile;
use crate::skill::{SKILL_FILE, Skill};
use crate::util::paths;

/// The nearest skill with frontmatter above `skill`, within its repository or skills directory.
pub fn find_outer_skill(
    file_system: &dyn FileSystem,
    skill: &Skill,
    location: &InputLocation,
) -> Option<Skill> {
    let boundary = location.skills_directory.as_ref().or(location.root.as_ref())?;
    let ancestors = skill.get_directory().ancestors().skip(1);
    ancestors
        .take_while(|directory| directory.starts_with(boundary))
        .filter_map(|directory| file_system.read_skill(&directory.join(SKILL_FILE), None).ok())
        .find(|outer| outer.frontmatter.block.is_some())
}

/// Whether `skill` has no frontmatter and the outer skill names it, so that it is a reference file.
pub fn is_reference(file_system: &dyn FileSystem, skill: &Skill, location: &InputLocation) -> bool {
    skill.frontmatter.block.is_none()
        && find_outer_skill(file_system, skill, location)
            .is_some_and(|outer| mentions_path(&outer, &skill.path))
}

/// As [`is_reference`], for a bundled `file` of `outer`.
pub fn is_bundled_reference(outer: &Skill, file: &SkillFile) -> bool {
    let path = outer.get_directory().join(&file.path);
    mentions_path(outer, &path)
        && document::read_text(file).ok().flatten().is_some_and(|text| {
            Skill::from_bytes(path, text.as_bytes()).frontmatter.block.is_none()
        })
}

fn mentions_path(outer: &Skill, path: &Path) -> bool {
    path.strip_prefix(outer.get_directory())
        .is_ok_and(|relative_path| outer.text.contains(&paths::to_slash_string(relative_path)))
}
