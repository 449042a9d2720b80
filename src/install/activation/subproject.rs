//! The skills that load only when the agent starts in another directory of the repository. A
//! setting in the root's settings file matches them by name too.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::key::{ActivationKey, is_configurable};
use crate::agents::{ActivationMode, AgentSpec, InstallScope};
use crate::catalog::repository_scan::scan_repository;
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions};
use crate::config::Environment;
use crate::util::{parallel, paths};

pub struct SubprojectSkill {
    pub entry: CatalogEntry,
    /// Its mode when the agent starts in the subproject.
    pub mode: ActivationMode,
    /// The file to which its setting would be written from the subproject.
    pub settings_file: PathBuf,
}

/// The skills of the repository that `catalog` lacks, by the name of their [`ActivationKey`].
pub fn find_subproject_skills(
    environment: &Environment,
    scope: InstallScope,
    catalog: &Catalog,
) -> HashMap<String, Vec<SubprojectSkill>> {
    let Some(root) = environment.repository.as_deref() else { return HashMap::new() };
    let scan = scan_repository(root, Some(root), None);
    let agent_directories = (scan.skills_directories.iter().map(|path| paths::get_parent(path)))
        .chain(scan.claude_directories.iter().map(PathBuf::as_path));
    let mut subprojects: BTreeSet<_> = agent_directories.map(paths::get_parent).collect();
    subprojects.remove(&*environment.cwd);

    let loaded_entries = catalog.entries.iter().filter(|entry| is_configurable(entry));
    let loaded_paths: HashSet<_> = loaded_entries.map(CatalogEntry::get_path).collect();
    let skills = parallel::flat_map(subprojects.into_iter().collect(), |directory| {
        load_subproject(directory, catalog.agent, scope, &loaded_paths).into_iter()
    });

    let mut skills_by_name = HashMap::<_, Vec<_>>::new();
    let mut seen = HashSet::new();
    for skill in skills {
        if seen.insert((skill.entry.get_path().map(PathBuf::from), skill.settings_file.clone())) {
            let name = ActivationKey::from_entry(&skill.entry).name;
            skills_by_name.entry(name).or_default().push(skill);
        }
    }
    skills_by_name
}

/// The skills that `agent` loads from `directory`, except those at `excluded_paths`.
fn load_subproject(
    directory: &Path,
    agent: &'static AgentSpec,
    scope: InstallScope,
    excluded_paths: &HashSet<Option<&Path>>,
) -> Vec<SubprojectSkill> {
    let Ok(environment) = Environment::new(directory) else { return Vec::new() };
    let catalog = Catalog::load(&environment, agent, &CatalogOptions::default());
    let mut skills = Vec::new();
    for entry in catalog.entries {
        if !is_configurable(&entry) || excluded_paths.contains(&entry.get_path()) {
            continue;
        }
        let key = ActivationKey::from_entry(&entry);
        let edit = agent.build_settings_edit(
            &environment,
            scope,
            &key.name,
            &key.file,
            ActivationMode::Off,
        );
        if let Ok(edit) = edit {
            let mode = key.get_mode(&catalog.config);
            skills.push(SubprojectSkill { entry, mode, settings_file: edit.file });
        }
    }
    skills
}
