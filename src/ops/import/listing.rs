//! The skills and packs of a source.

use schemars::JsonSchema;
use serde::Serialize;

use super::selection::{report_internal_skills, report_pending_plugins};
use crate::config::Limits;
use crate::ops::OpsContext;
use crate::source::{FetchedSource, Pack, SourceSkill};

/// The result of `skills import --list`.
#[derive(Serialize, JsonSchema)]
pub struct ImportListReport {
    /// The source, without credentials.
    pub source: String,
    /// The commit that was read, for a git source.
    pub commit: Option<String>,
    /// The skills that are not internal.
    pub skills: Vec<ListedSkill>,
    /// The names of the skills that are imported only if they are named.
    pub internal: Vec<String>,
    /// The packs and plugins.
    pub packs: Vec<ListedPack>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedSkill {
    /// The name that it is installed under.
    pub name: String,
    /// The description in its frontmatter.
    pub description: Option<String>,
    /// Its directory within the source.
    pub path: String,
    /// The remote plugin that it belongs to.
    pub plugin: Option<String>,
    /// The number of its files.
    #[serde(rename = "files")]
    pub file_count: usize,
    /// Its total size.
    pub bytes: u64,
    /// Why an import would reject it.
    #[serde(rename = "refused")]
    pub rejection: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedPack {
    /// The name that `--pack` takes.
    pub name: String,
    /// The description in its manifest.
    pub description: Option<String>,
    /// The names of its skills that are not internal.
    pub skills: Vec<String>,
    /// The repository of a remote plugin.
    pub source: Option<String>,
    /// Whether its skills are known.
    #[serde(rename = "fetched")]
    pub is_fetched: bool,
    /// Why a remote plugin cannot be imported.
    pub error: Option<String>,
}

pub fn list_source(fetched: &FetchedSource, limits: &Limits) -> ImportListReport {
    let (internal, public): (Vec<_>, Vec<_>) =
        fetched.skills.iter().partition(|skill| skill.is_internal);
    ImportListReport {
        source: fetched.source.to_string(),
        commit: fetched.get_commit().map(String::from),
        skills: public.into_iter().map(|skill| describe_skill(skill, limits)).collect(),
        internal: internal.into_iter().map(|skill| skill.name.clone()).collect(),
        packs: fetched.packs.iter().map(|pack| describe_pack(fetched, pack)).collect(),
    }
}

/// Reports the internal skills and the plugins that a listing omits.
pub fn report_unlisted(context: &OpsContext, fetched: &FetchedSource) {
    let internal: Vec<_> = fetched.skills.iter().filter(|skill| skill.is_internal).collect();
    report_internal_skills(context, &internal);
    report_pending_plugins(context, fetched);
}

fn describe_skill(skill: &SourceSkill, limits: &Limits) -> ListedSkill {
    let rejection = match skill.errors.first() {
        Some(error) => Some(error.to_string()),
        None => skill.files.find_limit_violations(limits).first().map(ToString::to_string),
    };
    ListedSkill {
        name: skill.name.clone(),
        description: skill.description.clone(),
        path: skill.subpath.clone(),
        plugin: skill.plugin.clone(),
        file_count: skill.files.files.len(),
        bytes: skill.files.compute_size(),
        rejection,
    }
}

fn describe_pack(fetched: &FetchedSource, pack: &Pack) -> ListedPack {
    let public_skills = fetched.iter_pack_skills(pack).filter(|skill| !skill.is_internal);
    let remote = pack.remote.as_ref();
    ListedPack {
        name: pack.name.clone(),
        description: pack.description.clone(),
        skills: public_skills.map(|skill| skill.name.clone()).collect(),
        source: remote.and_then(|plugin| plugin.source.as_ref().ok()).map(ToString::to_string),
        is_fetched: remote.is_none_or(|plugin| plugin.is_fetched),
        error: remote.and_then(|plugin| plugin.source.as_ref().err()).map(ToString::to_string),
    }
}
