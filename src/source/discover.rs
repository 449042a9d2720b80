//! Finds the skills and manifests in a tree. Every kind of source is read this way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::entry::{RESOURCE_DIRECTORIES, is_in_resource_directory};
use super::skill::{SkillReader, find_escaping_target};
use super::tree::SourceTree;
use super::{FetchError, FetchedSource, ResolvedSource, SourceSpec, entry, hard_limits, packs};
use crate::skill::discovery::{is_skill_document, is_skipped_directory};
use crate::skill::{SKILL_FILE, is_skill_file};
use crate::util::{parallel, paths};

pub fn discover_skills(
    tree: Arc<SourceTree>,
    spec: &SourceSpec,
    source: ResolvedSource,
) -> Result<FetchedSource, FetchError> {
    let mut walker =
        Walker { tree: &tree, discovery: Discovery::default(), visited: FxHashSet::default() };
    let start = tree.root.join(&source.subpath);
    if find_escaping_target(&start, &tree.root).is_some() {
        walker.discovery.skills.push(source.subpath.clone());
    } else {
        walker.visit_directory(&start, 0, true);
        walker.follow_symlinks();
        walker.add_unwritten_skills(&source.subpath);
    }
    let Discovery { mut skills, manifests, top_skill, .. } = walker.discovery;
    skills.sort_unstable();
    skills.dedup();

    let reader = SkillReader::new(&tree, &source);
    let skills = parallel::map(skills, |subpath| reader.read_source_skill(subpath));
    let (embedded, skills): (Vec<_>, Vec<_>) = skills.into_iter().partition(|skill| {
        top_skill.as_ref().is_some_and(|top| is_embedded(&tree, top, &skill.subpath))
    });
    let (packs, warnings) = packs::read_packs(&tree, &source, &manifests, &skills);
    if skills.is_empty() && packs.iter().all(|pack| pack.remote.is_none()) {
        let origin = source.location.to_string();
        return Err(match source.subpath {
            subpath if subpath.is_empty() => FetchError::NoSkills(origin),
            subpath => FetchError::NoSubpath { origin, subpath },
        });
    }
    let duplicates = Vec::new();
    let mut fetched = FetchedSource {
        spec: spec.clone(),
        source,
        skills,
        duplicates,
        embedded,
        packs,
        warnings,
        top_skill,
        tree,
    };
    fetched.select_variants(&[]);
    Ok(fetched)
}

/// Whether the `SKILL.md` in `subpath` is only a file of the skill in `top`, not a skill beside it.
fn is_embedded(tree: &SourceTree, top: &str, subpath: &str) -> bool {
    let Some(inner) = entry::strip_directory_prefix(subpath, top).filter(|inner| !inner.is_empty())
    else {
        return false;
    };
    let is_repository = top.is_empty() && !tree.is_root_named;
    let is_in_skills_directory = inner.split('/').rev().skip(1).any(|name| name == "skills");
    is_in_resource_directory(inner)
        || RESOURCE_DIRECTORIES.contains(&inner)
        || !is_repository && !is_in_skills_directory
}

#[derive(Default)]
struct Discovery {
    /// Subpaths.
    skills: Vec<String>,
    /// The subpath of a skill that spans all that is searched. Only this one is searched for more.
    top_skill: Option<String>,
    manifests: Vec<PathBuf>,
    /// Symlinks to directories, which are visited after every real directory.
    symlinks: Vec<PathBuf>,
}

struct Walker<'a> {
    tree: &'a SourceTree,
    discovery: Discovery,
    /// Subpaths of the directories visited, so that a symlink to one yields no duplicate.
    visited: FxHashSet<PathBuf>,
}

impl Walker<'_> {
    /// `is_top` is true for the start, and for an archive's single top-level directory.
    fn visit_directory(&mut self, directory: &Path, depth: usize, is_top: bool) {
        let mut entries: Vec<_> = (directory.read_dir().into_iter().flatten().flatten())
            .filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
            .collect();
        self.visited.insert(self.strip_root(directory).into());
        if entries.iter().any(|(path, kind)| !kind.is_dir() && is_skill_marker(path, depth)) {
            let subpath = paths::to_slash_string(self.strip_root(directory));
            self.discovery.skills.push(subpath.clone());
            if !is_top {
                return;
            }
            self.discovery.top_skill = Some(subpath);
        }
        let is_wrapper = depth == 0 && entries.len() == 1 && self.tree.is_temporary();
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        for (path, kind) in entries {
            if is_skipped_directory(&paths::get_file_name(&path))
                || path.ends_with(crate::config::DISABLED_DIRECTORY_NAME)
            {
                continue;
            }
            if kind.is_dir() && depth < hard_limits::MAX_DEPTH {
                self.visit_directory(&path, depth + 1, is_wrapper);
            } else if kind.is_symlink() && path.is_dir() {
                self.discovery.symlinks.push(path);
            } else if kind.is_file() && packs::is_manifest(&path) {
                self.discovery.manifests.push(path);
            }
        }
    }

    /// A symlink to a skill outside the source is listed, so that its rejection names it.
    fn follow_symlinks(&mut self) {
        let Ok(real_root) = self.tree.root.canonicalize() else { return };
        for symlink in std::mem::take(&mut self.discovery.symlinks) {
            let Ok(target) = symlink.canonicalize() else { continue };
            match target.strip_prefix(&real_root) {
                Ok(inner) if self.visited.insert(inner.into()) => {
                    self.visit_directory(&symlink, 1, false)
                }
                Err(_) if symlink.join(SKILL_FILE).exists() => {
                    self.discovery.skills.push(paths::to_slash_string(self.strip_root(&symlink)));
                }
                _ => {}
            }
        }
    }

    /// A skill whose `SKILL.md` was not written is listed too, so that its rejection is reported.
    fn add_unwritten_skills(&mut self, start: &str) {
        let Discovery { skills, top_skill, .. } = &self.discovery;
        let closed_skills: FxHashSet<_> =
            skills.iter().filter(|&skill| Some(skill) != top_skill.as_ref()).cloned().collect();
        for (path, _) in &self.tree.unwritten {
            if let Some(subpath) = entry::get_skill_directory(path)
                && entry::strip_directory_prefix(subpath, start)
                    .is_some_and(|rest| !rest.split('/').any(is_skipped_directory))
                && !entry::iter_parent_directories(subpath)
                    .any(|parent| closed_skills.contains(parent))
            {
                self.discovery.skills.push(subpath.into());
            }
        }
    }

    fn strip_root<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.tree.root).unwrap_or(path)
    }
}

/// Near the root of a source, a `skill.md` in any letter case is what the user asked to import.
fn is_skill_marker(file: &Path, depth: usize) -> bool {
    depth <= 1 && is_skill_file(&paths::get_file_name(file)) || is_skill_document(file)
}
