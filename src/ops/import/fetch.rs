//! Fetches a source, and those of its remote plugins that the request needs.

use crate::ops::{OpsContext, OpsError};
use crate::skill::pattern::{is_glob, split_patterns};
use crate::source::{FetchedSource, Fetcher, RemotePlugin, SourceSpec};

/// The most plugins that are fetched without being requested. Public marketplaces list hundreds.
const MAX_UNREQUESTED_PLUGINS: usize = 8;

pub struct SourceOptions {
    /// A path, `owner/repo` or a URL.
    pub source: String,
    pub revision: Option<String>,
    pub subpath: Option<String>,
    /// Whether the query of the URL may be displayed and written to the lockfile.
    pub is_query_public: bool,
    /// Whether the source is fetched to be listed, so that every skill's files are needed.
    pub is_listing: bool,
}

/// The skills that the user requested. With no field set, the source decides.
pub struct SkillRequest {
    /// Names, paths or globs, or comma-separated lists of them.
    pub names: Vec<String>,
    pub packs: Vec<String>,
    pub is_all: bool,
}

impl SkillRequest {
    /// Includes the skill that `owner/repo@skill` names.
    pub(super) fn collect_names(&self, spec: &SourceSpec) -> Vec<String> {
        let names = self.names.iter().flat_map(|list| split_patterns(list));
        let names = names.map(|name| name.strip_suffix("/SKILL.md").unwrap_or(name));
        names.chain(spec.skill.as_deref()).map(String::from).collect()
    }
}

pub fn fetch_source(
    context: &OpsContext,
    fetcher: &mut Fetcher,
    options: &SourceOptions,
    request: &SkillRequest,
) -> Result<FetchedSource, OpsError> {
    let mut spec = SourceSpec::parse(
        &options.source,
        options.revision.as_deref(),
        options.subpath.as_deref(),
        &context.environment,
    )?;
    if options.is_query_public {
        spec = spec.with_public_query();
    }
    let names = request.collect_names(&spec);
    let is_unselected = names.is_empty() && request.packs.is_empty();
    let mut fetched = if options.is_listing || request.is_all || is_unselected {
        fetcher.fetch(&spec)?
    } else {
        fetcher.fetch_selected(&spec, &names, &request.packs)?
    };

    let mut fetch_plugins =
        |fetched: &mut FetchedSource, is_needed: &dyn Fn(&str, &RemotePlugin) -> bool| {
            fetched.fetch_plugins(fetcher, is_needed);
            fetched.select_variants(&context.agents);
        };
    fetch_plugins(&mut fetched, &|plugin, _| {
        let prefix = format!("{plugin}:");
        request.is_all && !options.is_listing
            || request.packs.iter().any(|pack| pack == plugin)
            || names.iter().any(|name| name.starts_with(&prefix))
    });
    for name in &names {
        if fetched.find_by_name(name).is_none() {
            fetch_plugins(&mut fetched, &|_, plugin| plugin.mentions_skill(name));
        }
    }
    let needs_every_plugin = if is_unselected {
        options.is_listing || fetched.skills.is_empty()
    } else {
        let mut unqualified = names.iter().filter(|name| !name.contains(':'));
        unqualified.any(|name| is_glob(name) || fetched.find_by_name(name).is_none())
    };
    if needs_every_plugin && count_pending_plugins(&fetched) <= MAX_UNREQUESTED_PLUGINS {
        fetch_plugins(&mut fetched, &|_, _| true);
    }
    for warning in &fetched.warnings {
        context.reporter.on_warning(warning);
    }
    Ok(fetched)
}

/// The number of remote plugins whose skills are unknown because they were not fetched.
pub(super) fn count_pending_plugins(fetched: &FetchedSource) -> usize {
    let plugins = fetched.packs.iter().filter_map(|pack| pack.remote.as_ref());
    plugins.filter(|plugin| plugin.is_pending()).count()
}
