//! The result of `skills adopt`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::install::adoption::{
    Adoption, AdoptionError, BaseMatch, BaseVersion, ForeignSkill, Installer, PathRewrite,
};
use crate::lockfile::FileChange;
use crate::ops::OpsContext;

/// The result of `skills adopt`.
#[derive(Serialize, JsonSchema)]
pub struct AdoptReport {
    /// Each selected skill that another installer records.
    pub skills: Vec<AdoptRow>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct AdoptRow {
    /// The name of the installed directory.
    pub name: String,
    /// `npx-skills`, `gh-skill`, `apm`, `dotagents` or `skillshare`.
    pub installer: &'static str,
    #[serde(skip)]
    pub installer_name: &'static str,
    /// Whether the skill is adopted.
    pub status: AdoptStatus,
    /// Why it is not.
    pub reason: Option<String>,
    /// The directory of the main copy.
    pub path: Option<String>,
    /// The URL or the path of the source.
    pub source: Option<String>,
    /// The branch or tag that an update follows; null for the default branch.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// The skill's directory within the source.
    pub subpath: Option<String>,
    /// The commit of the version that was installed.
    pub commit: Option<String>,
    /// How that version was identified.
    #[serde(rename = "base")]
    pub base_match: Option<BaseMatch>,
    /// Whether a hard limit excluded older versions from the search for the closest.
    #[serde(rename = "search_truncated")]
    pub is_search_truncated: bool,
    /// The agent of the main copy, then those that have a symlink or a copy.
    pub agents: Vec<String>,
    /// How the files differ from that version. An update merges these edits.
    pub edits: Vec<FileChange>,
    /// The files and symlinks that are rewritten, mostly to revert the installer's changes.
    pub rewritten: Vec<String>,
    /// The separate copies with the skill's name, which stay unmanaged.
    pub unmanaged: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AdoptStatus {
    Adopted,
    Failed,
    /// The installer records the skill, but it is in no agent's directory.
    #[default]
    NotInstalled,
}

impl AdoptRow {
    pub(super) fn new(name: String, installer: &Installer) -> Self {
        Self {
            name,
            installer: installer.id,
            installer_name: installer.display_name,
            ..Self::default()
        }
    }

    pub(super) fn from_error(
        context: &OpsContext,
        skill: &ForeignSkill,
        error: &AdoptionError,
    ) -> Self {
        Self {
            status: AdoptStatus::Failed,
            reason: Some(error.to_string()),
            path: Some(context.environment.format_path(&skill.get_path())),
            source: skill.format_source(),
            ..Self::new(skill.name.clone(), skill.installer)
        }
    }

    pub(super) fn from_adoption(
        context: &OpsContext,
        skill: &ForeignSkill,
        adoption: &Adoption,
        base: &BaseVersion,
    ) -> Self {
        let environment = &context.environment;
        let entry = &adoption.version.entry;
        let mut rewritten = Vec::new();
        for (path, rewrite) in &adoption.rewrites {
            if let PathRewrite::Patch { written, deleted } = rewrite {
                let files = written.iter().map(|file| &file.path).chain(deleted);
                rewritten.extend(files.map(|file| environment.format_path(&path.join(file))));
            } else {
                rewritten.push(environment.format_path(path));
            }
        }
        let mut agents = vec![adoption.location.agent.id().to_owned()];
        agents.extend(entry.linked_agents.iter().cloned());
        let url = entry.source.get_url().map(|locked| locked.url.clone());
        Self {
            status: AdoptStatus::Adopted,
            path: Some(environment.format_path(&adoption.get_path())),
            source: url.or_else(|| skill.format_source()),
            revision: entry.source.get_revision().map(String::from),
            subpath: Some(entry.subpath.to_string()),
            commit: entry.source.get_commit().map(ToString::to_string),
            base_match: Some(base.base_match),
            is_search_truncated: base.is_search_truncated,
            agents,
            edits: adoption.local_edits.clone(),
            rewritten,
            unmanaged: adoption
                .unrelated_paths
                .iter()
                .map(|path| environment.format_path(path))
                .collect(),
            ..Self::new(skill.name.clone(), skill.installer)
        }
    }
}
