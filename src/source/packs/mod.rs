//! Named groups of skills, from a `catalog.yaml` or a `.claude-plugin/marketplace.json`.

mod catalog;
mod marketplace;

use std::path::{Path, PathBuf};

pub use marketplace::{PluginError, RemotePlugin, find_members};
use rustc_hash::FxHashSet;

use super::tree::SourceTree;
use super::{ResolvedSource, SourceSkill, SourceWarning};
use crate::agents::claude::plugins;
use crate::agents::claude::plugins::MARKETPLACE;
use crate::util::paths;

const CATALOG: &str = "catalog.yaml";

#[derive(Clone, Debug, Default)]
pub struct Pack {
    pub name: String,
    pub description: Option<String>,
    /// Other packs that its author expects to be installed too.
    pub depends_on: Vec<String>,
    /// Those of its skills that the source contains. See [`super::FetchedSource::iter_pack_skills`].
    pub subpaths: Vec<String>,
    /// Set for a marketplace's plugin that is in another repository.
    pub remote: Option<RemotePlugin>,
}

pub fn is_manifest(file: &Path) -> bool {
    file.ends_with(CATALOG) || file.ends_with(MARKETPLACE)
}

/// The packs of every manifest, the first of each name, and a warning for each invalid manifest.
pub fn read_packs(
    tree: &SourceTree,
    source: &ResolvedSource,
    manifests: &[PathBuf],
    skills: &[SourceSkill],
) -> (Vec<Pack>, Vec<SourceWarning>) {
    let root = &tree.root;
    let mut names = FxHashSet::default();
    let mut packs = Vec::<Pack>::new();
    let mut warnings = Vec::new();
    for file in manifests {
        let result = if file.ends_with(CATALOG) {
            catalog::read_packs(root, file, skills).map_err(|error| error.to_string())
        } else {
            let directory = paths::get_parent(paths::get_parent(file));
            match plugins::read_marketplace(directory) {
                Ok(content) => {
                    Ok(marketplace::read_packs(tree, source, directory, &content, skills))
                }
                Err(error) => Err(error.to_string()),
            }
        };
        match result {
            Ok(manifest_packs) => {
                packs.extend(
                    manifest_packs.into_iter().filter(|pack| names.insert(pack.name.clone())),
                );
            }
            Err(message) => {
                let path = compute_subpath(root, file).unwrap_or_default();
                warnings.push(SourceWarning::InvalidManifest { path, message });
            }
        }
    }
    (packs, warnings)
}

fn compute_subpath(root: &Path, path: &Path) -> Option<String> {
    paths::normalize_path(path)
        .strip_prefix(paths::normalize_path(root))
        .ok()
        .map(paths::to_slash_string)
}
