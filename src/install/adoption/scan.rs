//! Finds the skills that another installer manages and that no `skills.lock` records. Offline.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::error::{AdoptionError, RecordError, RecordFileError};
use super::installers::{INSTALLERS, Installer, Origin, Record, RecordStorage};
use crate::agents::iter_agents;
use crate::config::{Environment, InstallScope};
use crate::install::{InstallDirectory, InstallLocation};
use crate::util::{fs, paths, text};

/// The directory in which most installers keep the files that other agents link to.
const SHARED_DIRECTORY: &str = ".agents/skills";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScanExtent {
    /// Reads no skill, and therefore misses those of `gh skill`.
    Lockfiles,
    Complete,
}

#[derive(Default)]
pub struct ForeignScan {
    /// Sorted by name within each project directory.
    pub skills: Vec<ForeignSkill>,
    /// The names that an installer records, but that are in no agent's directory.
    pub missing: Vec<(String, &'static Installer)>,
    pub errors: Vec<RecordFileError>,
}

pub struct ForeignSkill {
    /// The name of its directory.
    pub name: String,
    pub installer: &'static Installer,
    /// The directories that contain it, as a copy or a symlink. Never empty; the main copy is first.
    pub locations: Vec<InstallLocation>,
    pub(super) origin: Result<Origin, AdoptionError>,
}

impl ForeignSkill {
    pub fn get_path(&self) -> PathBuf {
        self.locations[0].path.join(&self.name)
    }

    /// Whether its record is valid, and has a type of source that is supported.
    pub fn is_adoptable(&self) -> bool {
        self.origin.is_ok()
    }

    /// The recorded source, without credentials.
    pub fn format_source(&self) -> Option<String> {
        self.origin.as_ref().ok().map(|origin| origin.spec.to_string())
    }
}

/// Searches the home directory, or from the working directory up to the project root.
pub fn scan_foreign_skills(
    environment: &Environment,
    scope: InstallScope,
    extent: ScanExtent,
) -> ForeignScan {
    let bases = match scope {
        InstallScope::Project => environment.iter_project_ancestors().collect(),
        InstallScope::User => vec![environment.home.as_path()],
    };
    let mut scan = ForeignScan::default();
    for base in bases {
        scan_base(environment, scope, base, extent, &mut scan);
    }
    scan
}

fn scan_base(
    environment: &Environment,
    scope: InstallScope,
    base: &Path,
    extent: ScanExtent,
    scan: &mut ForeignScan,
) {
    let contents = LazyCell::new(|| BaseContents::read(environment, scope, base));
    let mut records = BTreeMap::new();
    for installer in INSTALLERS {
        let mut add_record = |Record { name, origin }| {
            records.entry(name).or_insert((installer, origin));
        };
        match installer.storage {
            RecordStorage::Lockfile { list_paths, parse_records } => {
                let paths = list_paths(environment, scope, base);
                let Some(path) = paths.into_iter().find(|path| path.is_file()) else { continue };
                let text = text::read_text(&path).map_err(RecordError::from);
                let text = text.map(|file| file.map(|(text, _)| text).unwrap_or_default());
                match text.and_then(|text| parse_records(&text, base)) {
                    Ok(parsed) => parsed.into_iter().for_each(add_record),
                    Err(cause) => scan.errors.push(RecordFileError { path, cause }),
                }
            }
            RecordStorage::Skill { read_origin } if extent == ScanExtent::Complete => {
                for (name, locations) in &contents.unlocked {
                    if let Some(origin) = read_origin(base, &locations[0].path.join(name)) {
                        add_record(Record { name: name.clone(), origin });
                    }
                }
            }
            RecordStorage::Skill { .. } => {}
        }
    }
    // A recorded name is only compared with directory entries, so it never becomes a path.
    for (name, (installer, origin)) in records {
        if let Some(locations) = contents.unlocked.get(&name).cloned() {
            scan.skills.push(ForeignSkill { name, installer, locations, origin });
        } else if !contents.locked_names.contains(&name) {
            scan.missing.push((name, installer));
        }
    }
}

/// The skills in every agent's directory at one base.
struct BaseContents {
    locked_names: HashSet<String>,
    unlocked: BTreeMap<String, Vec<InstallLocation>>,
}

impl BaseContents {
    fn read(environment: &Environment, scope: InstallScope, base: &Path) -> Self {
        let mut locations = list_locations(environment, scope, base);
        locations
            .retain(|location| location.path.is_dir() || location.get_lockfile_path().is_file());
        let mut locked_names = HashSet::new();
        for location in &locations {
            // The commands that depend on an invalid lockfile report it.
            if let Ok(directory) = InstallDirectory::open(environment, location.clone()) {
                locked_names.extend(directory.lockfile.skills.keys().map(ToString::to_string));
            }
        }
        let mut unlocked = BTreeMap::<_, Vec<_>>::new();
        for location in &locations {
            for entry in location.path.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if !locked_names.contains(&name) && entry.path().is_dir() {
                    unlocked.entry(name).or_default().push(location.clone());
                }
            }
        }
        for (name, locations) in &mut unlocked {
            locations.sort_by_key(|location| {
                let is_shared = location.path.ends_with(SHARED_DIRECTORY);
                let is_symlink = location.path.join(name).is_symlink();
                let is_own = is_install_directory(environment, location);
                (is_symlink, !is_own, location.path.is_symlink(), !is_shared)
            });
        }
        Self { locked_names, unlocked }
    }
}

/// Each distinct skills directory at `base`, with the first agent that uses it.
fn list_locations(
    environment: &Environment,
    scope: InstallScope,
    base: &Path,
) -> Vec<InstallLocation> {
    let mut seen_paths = HashSet::new();
    let mut locations = Vec::new();
    for agent in iter_agents() {
        let location = match scope {
            InstallScope::Project => InstallLocation::from_project_base(base, agent),
            InstallScope::User => InstallLocation::from_home(environment, agent),
        };
        if seen_paths.insert(location.path.clone()) {
            locations.push(location);
        }
    }
    // Other installers also write to the further directories that an agent reads.
    for agent in iter_agents() {
        let search_path = match scope {
            InstallScope::Project => {
                agent.get_project_search_path().iter().map(|path| base.join(path)).collect()
            }
            InstallScope::User => agent.resolve_user_search_path(environment),
        };
        for path in search_path.into_iter().filter(|path| seen_paths.insert(path.clone())) {
            locations.push(InstallLocation { agent, path, base: base.into(), scope });
        }
    }
    locations
}

/// Whether `location` is its agent's own directory, the only one that can have a lockfile.
pub(super) fn is_install_directory(environment: &Environment, location: &InstallLocation) -> bool {
    location.for_agent(environment, location.agent).path == location.path
}

/// The symlinks in agents' directories that removing `removed_paths` would break.
pub fn find_symlinks_to(
    environment: &Environment,
    scope: InstallScope,
    removed_paths: &[PathBuf],
) -> Vec<(InstallLocation, PathBuf)> {
    let mut bases = HashSet::new();
    match scope {
        InstallScope::Project => {
            let ancestors = removed_paths.iter().flat_map(|path| path.ancestors().skip(1));
            bases
                .extend(ancestors.filter(|path| path.starts_with(environment.find_project_root())));
        }
        InstallScope::User => bases.extend([environment.home.as_path()]),
    }
    let mut symlinks = Vec::new();
    for location in bases.into_iter().flat_map(|base| list_locations(environment, scope, base)) {
        let directories = [true, false].map(|is_enabled| location.get_directory(is_enabled));
        let entries = directories.iter().flat_map(|path| path.read_dir()).flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            if let Ok(target) = path.read_link() {
                let parent = fs::canonicalize_existing(paths::get_parent(&path));
                let target = fs::canonicalize_parent(&paths::normalize_path(&parent.join(target)));
                symlinks.push((location.clone(), path, target));
            }
        }
    }
    symlinks.sort_by(|left, right| left.1.cmp(&right.1));
    let mut removed: HashSet<_> =
        removed_paths.iter().map(|path| fs::canonicalize_parent(path)).collect();
    let mut broken = Vec::new();
    // A symlink can point to another symlink.
    while let Some(index) = symlinks.iter().position(|(.., target)| removed.contains(target)) {
        let (location, path, _) = symlinks.remove(index);
        if removed.insert(fs::canonicalize_parent(&path)) {
            broken.push((location, path));
        }
    }
    broken
}
