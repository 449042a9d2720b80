//! The skills and packs of a source that has been fetched.

use std::path::Path;
use std::sync::Arc;

use super::tree::SourceTree;
use super::{Pack, ResolvedSource, SourceSkill, SourceSpec, SourceWarning, entry};
use crate::skill::exclusion::Exclusion;

/// Fetched files stay on disk for as long as this value, or one of its skills, exists.
#[derive(Clone, Debug)]
pub struct FetchedSource {
    /// What was requested.
    pub spec: SourceSpec,
    pub source: ResolvedSource,
    /// One for each name, sorted by name. Empty only if a pack is a [`RemotePlugin`](super::RemotePlugin).
    pub skills: Vec<SourceSkill>,
    /// Skills whose name is that of a preferred skill in `skills`.
    pub duplicates: Vec<SourceSkill>,
    /// Each `SKILL.md` that is a file of the skill at the top of the source. Found only by name.
    pub embedded: Vec<SourceSkill>,
    pub packs: Vec<Pack>,
    pub warnings: Vec<SourceWarning>,
    /// The subpath of a skill that spans all that was searched.
    pub(super) top_skill: Option<String>,
    pub(super) tree: Arc<SourceTree>,
}

impl FetchedSource {
    /// The paths of the submodules that may contain more skills, but could not be searched.
    pub fn iter_unsearched_submodules(&self) -> impl Iterator<Item = &str> {
        // One that is listed as a skill is rejected as that skill.
        let paths = self.warnings.iter().filter_map(SourceWarning::get_submodule_path);
        paths.filter(|path| self.find_by_subpath(path).is_none())
    }

    /// The full id of the commit that was read, for a git source.
    pub fn get_commit(&self) -> Option<&str> {
        self.source.get_commit()
    }

    /// The directory on disk that every subpath starts from.
    pub fn get_root(&self) -> &Path {
        &self.tree.root
    }

    /// The generated files at the top level of an archive, which were not unpacked.
    pub fn get_excluded(&self) -> &[(String, Exclusion)] {
        &self.tree.excluded
    }

    /// Every skill, duplicates last.
    pub fn iter_skills(&self) -> impl Iterator<Item = &SourceSkill> {
        self.skills.iter().chain(&self.duplicates)
    }

    /// The skill with this name, the name in its frontmatter, or this subpath.
    /// `plugin:` before any of those restricts it to a remote plugin.
    pub fn find_by_name(&self, name: &str) -> Option<&SourceSkill> {
        if let Ok(index) = self.skills.binary_search_by(|skill| skill.name.as_str().cmp(name)) {
            return Some(&self.skills[index]);
        }
        let (plugin, name) = match name.split_once(':') {
            Some((plugin, rest)) if self.find_pack(plugin).is_some() => {
                (self.find_pack(plugin), rest)
            }
            _ => (None, name),
        };
        let skills: Vec<_> = match plugin {
            Some(pack) => self.iter_pack_skills(pack).collect(),
            None => self.iter_skills().chain(&self.embedded).collect(),
        };
        let subpath = if name.is_empty() { None } else { entry::normalize_path(name).ok() };
        let has_name = |skill: &&&SourceSkill| {
            skill.name == name || skill.declared_name.as_deref() == Some(name)
        };
        let has_subpath = |skill: &&&SourceSkill| Some(&skill.subpath) == subpath.as_ref();
        skills.iter().find(has_name).or_else(|| skills.iter().find(has_subpath)).copied()
    }

    /// The skill in this directory of the source.
    pub fn find_by_subpath(&self, subpath: &str) -> Option<&SourceSkill> {
        self.iter_skills().find(|skill| skill.plugin.is_none() && skill.subpath == subpath)
    }

    /// The skill that the source as a whole is, if it is one. It may contain others.
    pub fn find_top_skill(&self) -> Option<&SourceSkill> {
        self.find_by_subpath(self.top_skill.as_ref()?)
    }

    pub fn find_pack(&self, name: &str) -> Option<&Pack> {
        self.packs.iter().find(|pack| pack.name == name)
    }

    /// The skills of one pack. A remote plugin has none until it is fetched.
    pub fn iter_pack_skills<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = &'a SourceSkill> {
        let remote = self.iter_skills().filter(|skill| skill.plugin.as_ref() == Some(&pack.name));
        pack.subpaths.iter().filter_map(|subpath| self.find_by_subpath(subpath)).chain(remote)
    }
}
