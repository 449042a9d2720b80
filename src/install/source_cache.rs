//! Finds locked skills in their sources, fetching each source once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::desired::{DesiredContent, DesiredDirectory};
use super::directory::InstallDirectory;
use super::error::RejectionReason;
use super::similarity::{MIN_RENAME_PERCENT, compute_similarity};
use super::tags;
use super::version::{get_locked_spec, get_update_spec, pin_spec};
use crate::lockfile::{LockEntry, SkillName};
use crate::skill::{self, SKILL_FILE, SkillFiles};
use crate::source::{
    self, FetchError, FetchedSource, Fetcher, SourceLocation, SourceSkill, SourceSpec, Url,
};

/// After this many requests for single skills, one request for the whole source is faster.
const MAX_DEFERRED_FETCHES: usize = 4;

/// It owns the fetched files, so it must outlive every plan that was made with it.
pub struct SourceCache {
    fetcher: Fetcher,
    /// Keeps the files of the results of `fetch_requested` on disk.
    requested: Vec<FetchedSource>,
    sources: HashMap<SourceKey, Result<Arc<IndexedSource>, FetchError>>,
    /// The number of deferred skills that have been fetched individually.
    deferred_counts: HashMap<SourceKey, usize>,
    tags: HashMap<Url, Vec<String>>,
}

#[derive(PartialEq, Eq, Hash)]
struct SourceKey {
    display: String,
    /// Includes the private query, which `display` omits.
    url: Option<Url>,
    commit: Option<String>,
}

impl SourceKey {
    fn new(spec: &SourceSpec) -> Self {
        let commit = spec.get_commit().map(String::from);
        Self { display: spec.to_string(), url: spec.get_url().cloned(), commit }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FetchExtent {
    /// Only what discovery needs, so a skill's files can be deferred.
    Discovery,
    Complete,
}

struct IndexedSource {
    fetched: FetchedSource,
    index_by_subpath: HashMap<String, usize>,
    extent: FetchExtent,
}

/// The skills that a source has gained since the locked commits.
pub struct NewUpstreamSkills {
    pub source: String,
    pub names: Vec<String>,
}

impl Default for SourceCache {
    fn default() -> Self {
        Self::new(Fetcher::new(source::FetchOptions::default()))
    }
}

impl SourceCache {
    pub fn new(fetcher: Fetcher) -> Self {
        Self {
            fetcher,
            requested: Vec::new(),
            sources: HashMap::new(),
            deferred_counts: HashMap::new(),
            tags: HashMap::new(),
        }
    }

    /// Fetches `specs` in parallel. A later request reports any failure.
    pub fn prefetch_sources<'a>(&mut self, specs: impl IntoIterator<Item = &'a SourceSpec>) {
        self.fetcher.prefetch_sources(specs);
    }

    /// As [`Self::prefetch_sources`], for the skills whose latest version is desired.
    pub fn prefetch_latest(&mut self, directories: &[DesiredDirectory]) {
        let mut specs = Vec::new();
        for DesiredDirectory { directory, skills } in directories {
            for skill in skills {
                if matches!(skill.content, DesiredContent::Latest(_))
                    && let Some(entry) = directory.get_entry(&skill.name)
                    && let Ok(spec) = get_locked_spec(directory, &skill.name, entry)
                {
                    specs.extend(spec);
                }
            }
        }
        self.prefetch_sources(&specs);
    }

    /// The source of a manifest entry, in which at least the skill `name` is complete.
    pub fn fetch_requested(
        &mut self,
        spec: &SourceSpec,
        name: &str,
        agents: &[&'static crate::agents::AgentSpec],
    ) -> Result<FetchedSource, FetchError> {
        let mut fetched = self.fetcher.fetch_selected(spec, &[name.into()], &[])?;
        if fetched.find_by_name(name).is_none() {
            fetched.fetch_plugins(&mut self.fetcher, |_: &str, plugin: &source::RemotePlugin| {
                plugin.mentions_skill(name)
            });
        }
        fetched.select_variants(agents);
        self.requested.push(fetched.clone());
        Ok(fetched)
    }

    /// The skill at the subpath of `entry`, or else the one that it has moved to.
    pub(super) fn find_skill(
        &mut self,
        spec: &SourceSpec,
        name: &str,
        entry: &LockEntry,
    ) -> Result<SourceSkill, RejectionReason> {
        let source = match self.fetch_source(spec, FetchExtent::Discovery) {
            Err(FetchError::NoSkills(_)) => return Err(RejectionReason::Gone),
            result => result?,
        };
        let index = source.index_by_subpath.get(&*entry.subpath);
        if let Some(skill) = index.and_then(|&index| source.fetched.iter_skills().nth(index)) {
            if !skill.is_deferred() {
                return Ok(skill.clone());
            }
            let deferred_count = self.deferred_counts.entry(SourceKey::new(spec)).or_default();
            *deferred_count += 1;
            if *deferred_count > MAX_DEFERRED_FETCHES && source.extent == FetchExtent::Discovery {
                self.fetch_source(spec, FetchExtent::Complete)?;
                return self.find_skill(spec, name, entry);
            }
        }
        // Discovery from the root does not search inside other skills or submodules.
        match self.fetch_source(&spec.clone().with_subpath(&entry.subpath)?, FetchExtent::Complete)
        {
            Ok(subtree) => {
                if let Some(skill) = subtree.fetched.find_by_subpath(&entry.subpath) {
                    return Ok(skill.clone());
                }
            }
            Err(FetchError::NoSkills(_) | FetchError::NoSubpath { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        self.find_moved_skill(spec, name, entry)
    }

    /// A source may also contain translations and samples with the skill's name.
    fn find_moved_skill(
        &mut self,
        spec: &SourceSpec,
        name: &str,
        entry: &LockEntry,
    ) -> Result<SourceSkill, RejectionReason> {
        let source = self.fetch_source(spec, FetchExtent::Complete)?;
        let source_name = entry.renamed_from.as_deref().unwrap_or(name);
        let mut candidates = Vec::new();
        for skill in source.fetched.iter_skills() {
            if skill.name != source_name || is_other_variant(skill, entry) {
                continue;
            }
            if has_locked_skill_file(skill, name, entry) {
                return Ok(skill.clone());
            }
            candidates.push(skill);
        }
        if candidates.is_empty() {
            return Err(match self.find_new_name(spec, entry, &source.fetched) {
                Some(new_name) => {
                    RejectionReason::Renamed { new_name, source_address: spec.to_string() }
                }
                None => RejectionReason::Gone,
            });
        }
        let [candidate] = candidates[..] else { return Err(RejectionReason::Gone) };
        let was_unique = match self.fetch_locked_commit(spec, entry, FetchExtent::Discovery) {
            Some(locked) => {
                locked.fetched.iter_skills().filter(|skill| skill.name == source_name).count() < 2
            }
            // Without history, assume that translations and samples are deeper than the original.
            None => candidate.subpath.matches('/').count() <= entry.subpath.matches('/').count(),
        };
        if was_unique { Ok(candidate.clone()) } else { Err(RejectionReason::Gone) }
    }

    /// The name of the skill that `latest` has gained and that is most like the locked one.
    fn find_new_name(
        &mut self,
        spec: &SourceSpec,
        entry: &LockEntry,
        latest: &FetchedSource,
    ) -> Option<String> {
        let locked = self.fetch_locked_commit(spec, entry, FetchExtent::Complete)?;
        let locked_files = locked.fetched.find_by_subpath(&entry.subpath)?.scan_retaining(&[]);
        let (percent, name) = latest
            .iter_skills()
            .filter(|skill| locked.fetched.find_by_name(&skill.name).is_none())
            .map(|skill| {
                (compute_similarity(&locked_files, &skill.scan_retaining(&[])), &skill.name)
            })
            .max()?;
        (percent >= MIN_RENAME_PERCENT).then(|| name.clone())
    }

    /// The newest tag after the one at which `entry` is pinned.
    pub fn find_newer_tag(
        &mut self,
        directory: &InstallDirectory,
        name: &str,
        entry: &LockEntry,
    ) -> Result<Option<String>, RejectionReason> {
        let pinned = entry.source.get_revision().filter(|tag| tags::parse_tag(tag).is_some());
        let Some(pinned) = pinned else { return Ok(None) };
        let spec = get_update_spec(directory, name, entry)?;
        let Some(url) = spec.as_ref().and_then(SourceSpec::get_url) else { return Ok(None) };
        if !self.tags.contains_key(url) {
            self.tags.insert(url.clone(), self.fetcher.list_tags(url)?);
        }
        Ok(tags::find_newer_tag(pinned, &self.tags[url]).cloned())
    }

    /// The new skills of each source of `directory` that has been fetched.
    pub fn find_new_upstream_skills(
        &mut self,
        directory: &InstallDirectory,
    ) -> Vec<NewUpstreamSkills> {
        let mut entries_by_source = BTreeMap::<_, Vec<_>>::new();
        for (name, entry) in &directory.lockfile.skills {
            entries_by_source.entry(entry.source.to_string()).or_default().push((name, entry));
        }
        let mut new_skills = Vec::new();
        for (source, entries) in entries_by_source {
            let names = self.find_new_names(directory, &entries).unwrap_or_default();
            if !names.is_empty() {
                new_skills.push(NewUpstreamSkills { source, names });
            }
        }
        new_skills
    }

    /// Only a git source distinguishes a new skill from one that was never imported.
    fn find_new_names(
        &mut self,
        directory: &InstallDirectory,
        entries: &[(&SkillName, &LockEntry)],
    ) -> Option<Vec<String>> {
        let (first_name, first_entry) = entries.first()?;
        let spec = get_locked_spec(directory, first_name, first_entry).ok()??;
        let latest = self.sources.get(&SourceKey::new(&spec))?.clone().ok()?;
        let public_skills = latest.fetched.skills.iter().filter(|skill| !skill.is_internal);
        let mut names: BTreeSet<_> = public_skills.map(|skill| skill.name.as_str()).collect();
        let mut seen_commits = HashSet::new();
        for (name, entry) in entries {
            names.remove(entry.renamed_from.as_deref().unwrap_or(name));
            if entry.source.get_commit().is_some_and(|commit| seen_commits.insert(commit)) {
                let locked = self.fetch_locked_commit(&spec, entry, latest.extent)?;
                names.retain(|name| locked.fetched.find_by_name(name).is_none());
            }
        }
        Some(names.into_iter().map(String::from).collect())
    }

    fn fetch_locked_commit(
        &mut self,
        spec: &SourceSpec,
        entry: &LockEntry,
        extent: FetchExtent,
    ) -> Option<Arc<IndexedSource>> {
        entry.source.get_commit()?;
        self.fetch_source(&pin_spec(spec, entry).ok()?, extent).ok()
    }

    fn fetch_source(
        &mut self,
        spec: &SourceSpec,
        extent: FetchExtent,
    ) -> Result<Arc<IndexedSource>, FetchError> {
        let is_git = matches!(spec.location, SourceLocation::Git { .. });
        let extent = if is_git { extent } else { FetchExtent::Complete };
        let key = SourceKey::new(spec);
        match self.sources.get(&key) {
            Some(Ok(cached)) if cached.extent < extent => {}
            Some(cached) => return cached.clone(),
            None => {}
        }
        let fetched = match extent {
            FetchExtent::Discovery => self.fetcher.fetch_selected(spec, &[], &[]),
            FetchExtent::Complete => self.fetcher.fetch(spec),
        };
        let result = fetched.map(|fetched| {
            let subpaths = fetched.iter_skills().map(|skill| skill.subpath.clone());
            let index_by_subpath = subpaths.zip(0..).collect();
            Arc::new(IndexedSource { fetched, index_by_subpath, extent })
        });
        self.sources.insert(key, result.clone());
        result
    }
}

/// The files of `skill` as they are installed under `name` for `entry`.
pub(super) fn read_skill_files(
    skill: &SourceSkill,
    name: &str,
    entry: &LockEntry,
) -> Result<SkillFiles, RejectionReason> {
    if !skill.errors.is_empty() {
        return Err(RejectionReason::InvalidFiles(skill.errors.clone()));
    }
    let mut files = skill.scan_retaining(&entry.files.paths().collect::<Vec<_>>());
    entry.files.include_pinned_secrets(&mut files, &skill.directory)?;
    files.files.retain(|file| !entry.omitted_files.contains(&file.path));
    if entry.renamed_from.is_some() {
        files = skill::with_name(&files, name)?;
    }
    Ok(files)
}

/// One agent's variant of a skill never replaces another's.
fn is_other_variant(skill: &SourceSkill, entry: &LockEntry) -> bool {
    let locked_agent = source::find_variant_agent(&entry.subpath);
    let agents = locked_agent.zip(source::find_variant_agent(&skill.subpath));
    agents.is_some_and(|(locked_agent, agent)| locked_agent.id() != agent.id())
}

fn has_locked_skill_file(skill: &SourceSkill, name: &str, entry: &LockEntry) -> bool {
    let Ok(files) = read_skill_files(skill, name, entry) else { return false };
    let pair = entry.files.0.get(SKILL_FILE).zip(files.get(SKILL_FILE));
    pair.is_some_and(|(checksum, file)| checksum.has_content_of(file).unwrap_or(false))
}

const _: () = {
    const fn assert_send<T: Send>() {}
    assert_send::<SourceCache>();
};
