//! The plugins of a `.claude-plugin/marketplace.json`, in the same source or in other repositories.

use std::path::Path;

use serde_json::Value;

use super::{Pack, compute_subpath};
use crate::agents::RootLayout;
use crate::agents::claude::plugins::{Plugin, resolve_source_directory};
use crate::source::tree::SourceTree;
use crate::source::{FetchError, ResolvedSource, SourceError, SourceSkill, SourceSpec, entry};

/// A marketplace entry whose files are outside the marketplace's own source.
#[derive(Clone, Debug)]
pub struct RemotePlugin {
    /// Where it is, or why it cannot be imported.
    pub source: Result<SourceSpec, PluginError>,
    /// Whether its skills have been added to the marketplace's.
    pub is_fetched: bool,
    pub(in crate::source) entry: Value,
    /// Whether the marketplace is a local directory or repository, whose addresses are trusted.
    pub(in crate::source) is_marketplace_local: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum PluginError {
    #[error("the source type `{0}` is not supported")]
    UnsupportedType(String),
    #[error("the marketplace entry has no valid `{0}`")]
    InvalidField(&'static str),
    #[error("the path `{0}` is outside the marketplace's source")]
    OutsidePath(String),
    #[error("only a marketplace in a local directory or repository can name a local repository")]
    LocalAddress,
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Fetch(FetchError),
}

impl RemotePlugin {
    /// Whether it can be fetched, and has not been.
    pub fn is_pending(&self) -> bool {
        !self.is_fetched && self.source.is_ok()
    }

    /// Whether the marketplace entry suggests, without a fetch, that it has the skill `name`.
    pub fn mentions_skill(&self, name: &str) -> bool {
        let skill_paths = self.entry["skills"].as_array().into_iter().flatten();
        let mut values = skill_paths.chain([&self.entry["name"], &self.entry["source"]["path"]]);
        values.any(|value| value.as_str().is_some_and(|path| Path::new(path).ends_with(name)))
    }
}

/// Those of `skills` that `plugin` loads. `root` is the directory that their subpaths start from.
pub fn find_members<'a>(
    root: &Path,
    plugin: &Plugin,
    skills: impl Iterator<Item = &'a SourceSkill>,
) -> Vec<&'a SourceSkill> {
    let roots = plugin
        .build_search_roots()
        .into_iter()
        .filter(|search_root| search_root.layout != RootLayout::Commands);
    let directories: Vec<_> =
        roots.filter_map(|search_root| compute_subpath(root, &search_root.directory)).collect();
    let is_member = |skill: &&SourceSkill| {
        directories
            .iter()
            .any(|directory| entry::strip_directory_prefix(&skill.subpath, directory).is_some())
    };
    skills.filter(is_member).collect()
}

/// A pack for each plugin of the marketplace in `directory` that has skills or is remote.
pub(super) fn read_packs(
    tree: &SourceTree,
    source: &ResolvedSource,
    directory: &Path,
    marketplace: &Value,
    skills: &[SourceSkill],
) -> Vec<Pack> {
    // An archive on disk was most likely downloaded, so it counts as remote.
    let is_local =
        !tree.is_temporary() || source.get_url().is_some_and(|url| url.to_local_path().is_some());
    let mut packs = Vec::new();
    for entry in marketplace["plugins"].as_array().into_iter().flatten() {
        let description = entry["description"].as_str().map(String::from);
        let source = match entry["source"].as_str() {
            Some(url) if url.contains(':') => parse_repository(url, None, is_local),
            Some(path) => {
                if let Some(plugin_directory) =
                    resolve_source_directory(directory, marketplace, entry)
                    && compute_subpath(&tree.root, &plugin_directory).is_some()
                {
                    let plugin = Plugin::read(&plugin_directory, entry);
                    let members = find_members(&tree.root, &plugin, skills.iter());
                    let subpaths = members.iter().map(|skill| skill.subpath.clone()).collect();
                    let pack = Pack { name: plugin.name, description, subpaths, ..Pack::default() };
                    packs.extend((!members.is_empty()).then_some(pack));
                    continue;
                }
                Err(PluginError::OutsidePath(path.into()))
            }
            None => parse_source(&entry["source"], is_local),
        };
        let name = entry["name"].as_str().unwrap_or("unnamed").into();
        let remote = Some(RemotePlugin {
            source,
            is_fetched: false,
            entry: entry.clone(),
            is_marketplace_local: is_local,
        });
        packs.push(Pack { name, description, remote, ..Pack::default() });
    }
    packs
}

/// Parses a `source` object. Every field is untrusted, and is validated like user input.
fn parse_source(fields: &Value, is_local: bool) -> Result<SourceSpec, PluginError> {
    let get_field = |key| fields[key].as_str().ok_or(PluginError::InvalidField(key));
    let url = match get_field("source")? {
        "github" => {
            expand_shorthand(get_field("repo")?).ok_or(PluginError::InvalidField("repo"))?
        }
        "url" | "git" | "git-subdir" => {
            let url = get_field("url")?;
            expand_shorthand(url).unwrap_or_else(|| url.into())
        }
        other => return Err(PluginError::UnsupportedType(other.into())),
    };
    let revision = fields["ref"].as_str();
    let commit = fields["sha"].as_str();
    // With no `ref` to follow, an update stays on the commit that the marketplace pins.
    let mut source = parse_repository(&url, revision.or(commit), is_local)?;
    if let Some(commit) = commit {
        source = source.with_commit(commit)?;
    }
    Ok(source.with_subpath(fields["path"].as_str().unwrap_or_default())?)
}

fn parse_repository(
    url: &str,
    revision: Option<&str>,
    is_local: bool,
) -> Result<SourceSpec, PluginError> {
    let source = if Path::new(url).is_absolute() {
        SourceSpec::from_repository_path(url.as_ref(), revision)?
    } else {
        SourceSpec::from_git_url(url, revision)?
    };
    let is_file_url = source.get_url().is_some_and(|url| url.get_remote_host().is_none());
    if is_file_url && !is_local { Err(PluginError::LocalAddress) } else { Ok(source) }
}

/// The URL of a GitHub repository that is written as `owner/repo`.
fn expand_shorthand(text: &str) -> Option<String> {
    let (owner, repository) = text.strip_suffix(".git").unwrap_or(text).split_once('/')?;
    let is_name = |name: &str| {
        !name.trim_matches('.').is_empty()
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    (is_name(owner) && is_name(repository))
        .then(|| format!("https://github.com/{owner}/{repository}.git"))
}
