//! Codex's installed plugins, and the prefix that a plugin manifest gives to skill names.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::agents::json::{iter_strings, read_strict_json};
use crate::util::paths;

/// Only the first that exists is read.
const MANIFEST_PATHS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

/// The version directory that takes precedence over every numbered one.
const LOCAL_VERSION: &str = "local";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    skills: Value,
}

fn read_manifest(directory: &Path) -> Option<Manifest> {
    let file =
        MANIFEST_PATHS.iter().map(|path| directory.join(path)).find(|file| file.is_file())?;
    read_strict_json(&file).ok()?
}

/// The plugin name in the first of `directories` that has a valid manifest.
pub fn find_namespace<'a>(mut directories: impl Iterator<Item = &'a Path>) -> Option<String> {
    directories.find_map(|directory| {
        let name = read_manifest(directory)?.name;
        Some(if name.trim().is_empty() { paths::get_file_name(directory).into() } else { name })
    })
}

/// The skills directories of the installed plugin `id`, which has the form `name@marketplace`.
pub fn find_skills_directories(codex_home: &Path, id: &str) -> Option<Vec<PathBuf>> {
    let (name, marketplace) = id.rsplit_once('@')?;
    let directory =
        find_active_version(&codex_home.join("plugins/cache").join(marketplace).join(name))?;
    let manifest = read_manifest(&directory)?;
    let mut directories = Vec::new();
    for path in iter_strings(&manifest.skills).filter_map(|path| path.strip_prefix("./")) {
        if !path.is_empty() && Path::new(path).components().all(|part| part != Component::ParentDir)
        {
            directories.push(directory.join(path));
        }
    }
    if directories.is_empty() {
        directories.push(directory.join("skills"));
    }
    Some(directories)
}

fn find_active_version(plugin_directory: &Path) -> Option<PathBuf> {
    let children = plugin_directory.read_dir().ok()?.flatten().map(|entry| entry.path());
    children.filter(|path| path.is_dir()).max_by_key(|path| {
        let version = paths::get_file_name(path).into_owned();
        (version == LOCAL_VERSION, semver::Version::parse(&version).ok(), version)
    })
}
