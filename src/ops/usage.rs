//! `usage`: how often, and when last, each skill ran.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::ScopeMatch;
use super::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::agents::{self, AgentSpec, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent, Status};
use crate::usage::{
    self, CatalogUsage, Invocation, Period, ReadOptions, TranscriptSummary, Trigger,
};

#[derive(Clone, Debug, Default)]
pub struct UsageOptions {
    /// Names, paths or globs. Empty for every skill.
    pub names: Vec<String>,
    pub since: Option<Timestamp>,
}

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error(
        "the transcript format of {} is unknown; `--agent` must be one of {}",
        .0.display_name(),
        Vec::from_iter(iter_supported_agents().map(AgentSpec::id)).join(", ")
    )]
    UnsupportedAgent(&'static AgentSpec),
    #[error("`{0}` is built into the agent, and only your own skills are counted")]
    Bundled(String),
    #[error("expected a duration such as 12h, 30d, 2w or 6mo, or a date such as 2026-01-31")]
    InvalidTime,
    #[error("this time is in the future")]
    FutureTime,
}

impl Diagnostic for UsageError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }
}

#[derive(Serialize, JsonSchema)]
pub struct UsageReport {
    /// The value of `--since`, in RFC 3339 format.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// What was read, by agent id.
    pub agents: BTreeMap<&'static str, TranscriptSummary>,
    /// The most used comes first. Among the unused, the most expensive does.
    pub skills: Vec<SkillUsage>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct UsageCounts {
    /// The number of invocations.
    pub count: usize,
    /// The time of the last one, in RFC 3339 format.
    #[schemars(with = "Option<String>")]
    pub last_used: Option<Timestamp>,
    /// How many the model made.
    pub by_model: usize,
    /// How many the user made.
    pub by_user: usize,
    /// How many are inferred from a side effect, such as a shell command that reads the skill.
    pub inferred: usize,
    /// The time in which the transcripts would show an invocation. Null if there is no evidence.
    pub period: Option<Period>,
    /// Whether older transcripts were not read. Only `why` and `budget` have this limit.
    pub is_partial: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SkillUsage {
    /// The name that the agent uses.
    pub name: String,
    /// Its status in the agent where it is most available.
    pub status: Status,
    #[serde(flatten)]
    pub counts: UsageCounts,
    /// The number of invocations by agent id, for the agents that have any.
    pub by_agent: BTreeMap<&'static str, usize>,
    /// The estimated tokens that are always loaded, for the agent that loads the most. An agent
    /// without transcripts counts only if no agent that loads the skill has any.
    pub tokens: usize,
    /// The files that have this name. Symlinks to one file are one copy.
    pub copies: Vec<CopyUsage>,
    /// Each invocation, the newest first. Only for a skill that the command names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub invocations: Vec<InvocationRow>,
    #[serde(skip)]
    pub times: Vec<Timestamp>,
    /// Whether `tokens` is for an agent that has transcripts.
    #[serde(skip)]
    is_cost_in_use: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CopyUsage {
    /// The Markdown file, with symlinks resolved.
    pub path: PathBuf,
    /// The number of invocations of this copy.
    pub count: usize,
    /// The same by agent id, for each agent that finds this copy.
    pub by_agent: BTreeMap<&'static str, usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct InvocationRow {
    /// In RFC 3339 format.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The agent's id.
    pub agent: &'static str,
    /// Who invoked the skill.
    pub trigger: Trigger,
    /// Whether the invocation is inferred from a side effect.
    pub inferred: bool,
    /// The `path` of the copy that ran.
    pub path: PathBuf,
    /// The session's working directory, if the transcript has it.
    pub directory: Option<PathBuf>,
}

/// Parses the value of `--since`: a duration before now, a local date, or an RFC 3339 time.
pub fn parse_since(input: &str) -> Result<Timestamp, UsageError> {
    let now = ZonedDateTime::now();
    let subtract_span =
        || Some(now.checked_sub(input.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let parse_date = || {
        Some(input.parse::<Date>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp())
    };
    let time = input.parse().ok().or_else(parse_date).or_else(subtract_span);
    match time.ok_or(UsageError::InvalidTime)? {
        time if time > now.timestamp() => Err(UsageError::FutureTime),
        time => Ok(time),
    }
}

pub fn compute_usage(
    context: &OpsContext,
    options: &UsageOptions,
) -> Result<UsageReport, OpsError> {
    let context = &select_supported_agents(context)?;
    let catalog_options = context.build_catalog_options(SearchExtent::Nested);
    let catalogs = context.load_catalogs(&options.names, &catalog_options);
    let mut selected_keys = HashSet::new();
    for name in
        context.expand_globs(&options.names, &catalogs, context.iter_readable_names(&catalogs))?
    {
        selected_keys.extend(context.find_in_all(&catalogs, &name)?.into_iter().map(get_skill_key));
    }
    let has_names = !options.names.is_empty();
    let read_options = ReadOptions { since: options.since, max_bytes: None };
    let mut skills = BTreeMap::<&str, SkillUsage>::new();
    let mut agents = BTreeMap::new();
    for catalog in &catalogs {
        let usage = CatalogUsage::read_with_options(&context.environment, catalog, read_options);
        for entry in &catalog.entries {
            let key = get_skill_key(entry);
            let is_selected = if has_names {
                selected_keys.contains(key)
            } else {
                context.is_in_scope(entry, ScopeMatch::Visible)
            };
            if let Some(file) = entry.get_real_path().filter(|_| is_selected) {
                skills
                    .entry(key)
                    .or_insert_with(|| SkillUsage::new(entry))
                    .add_copy(catalog, entry, file, &usage);
            }
        }
        for warning in &usage.summary.warnings {
            context.reporter.on_warning(warning);
        }
        agents.insert(catalog.agent.id(), usage.summary);
    }
    if has_names && skills.is_empty() {
        return Err(UsageError::Bundled(options.names.join(", ")).into());
    }
    let mut skills: Vec<_> = skills.into_values().collect();
    for skill in &mut skills {
        skill.times = skill.invocations.iter().map(|invocation| invocation.time).collect();
        skill.invocations.retain(|_| has_names);
        skill.invocations.sort_by_key(|invocation| Reverse(invocation.time));
    }
    skills.sort_by_key(|skill| Reverse((skill.counts.count, skill.tokens)));
    Ok(UsageReport { since: options.since, agents, skills })
}

/// The usage in the newest transcripts of `catalog`'s agent, for a command that must stay quick.
pub fn read_newest_usage(context: &OpsContext, catalog: &Catalog) -> CatalogUsage {
    CatalogUsage::read_with_options(&context.environment, catalog, ReadOptions::NEWEST)
}

impl UsageCounts {
    /// `None` if no transcript could show an invocation of `entry`.
    pub fn from_entry(usage: &CatalogUsage, entry: &CatalogEntry) -> Option<Self> {
        let period = usage.find_period(entry).filter(|_| entry.get_path().is_some())?;
        let mut counts =
            Self { period: Some(period), is_partial: usage.summary.is_partial, ..Self::default() };
        counts.add_invocations(usage.get_invocations(entry));
        Some(counts)
    }

    fn add_invocations(&mut self, invocations: &[Invocation]) {
        for invocation in invocations {
            self.count += 1;
            self.last_used = self.last_used.max(Some(invocation.time));
            self.by_model += usize::from(invocation.trigger == Trigger::Model);
            self.by_user += usize::from(invocation.trigger == Trigger::User);
            self.inferred += usize::from(invocation.is_inferred);
        }
    }
}

impl SkillUsage {
    fn new(entry: &CatalogEntry) -> Self {
        Self {
            name: entry.name.clone(),
            status: entry.status,
            counts: UsageCounts::default(),
            by_agent: BTreeMap::new(),
            tokens: 0,
            copies: Vec::new(),
            invocations: Vec::new(),
            times: Vec::new(),
            is_cost_in_use: false,
        }
    }

    fn add_copy(
        &mut self,
        catalog: &Catalog,
        entry: &CatalogEntry,
        file: &Path,
        usage: &CatalogUsage,
    ) {
        let agent = catalog.agent.id();
        self.status = std::cmp::min_by_key(self.status, entry.status, |&status| status as u8);
        let is_in_use = usage.summary.period.is_some() && !entry.status.is_excluded();
        let cost = (is_in_use, catalog.compute_listing_tokens(entry));
        (self.is_cost_in_use, self.tokens) = cost.max((self.is_cost_in_use, self.tokens));
        if entry.scope != LoadScope::Elsewhere {
            self.counts.period = Period::merge([self.counts.period, usage.find_period(entry)]);
        }
        let copy = match self.copies.iter().position(|copy| copy.path == file) {
            Some(index) => &mut self.copies[index],
            None => self.copies.push_mut(CopyUsage {
                path: file.into(),
                count: 0,
                by_agent: BTreeMap::new(),
            }),
        };
        let invocations = usage.get_invocations(entry);
        // One agent can find a file through several symlinks.
        if copy.by_agent.insert(agent, invocations.len()).is_some() || invocations.is_empty() {
            return;
        }
        copy.count += invocations.len();
        *self.by_agent.entry(agent).or_default() += invocations.len();
        self.counts.add_invocations(invocations);
        self.invocations.extend(invocations.iter().map(|invocation| InvocationRow {
            time: invocation.time,
            agent,
            trigger: invocation.trigger,
            inferred: invocation.is_inferred,
            path: file.into(),
            directory: invocation.working_directory.clone(),
        }));
    }
}

/// Agents name a skill differently, so its copies are grouped by directory name, unless its name
/// has a namespace.
fn get_skill_key(entry: &CatalogEntry) -> &str {
    if entry.name.contains(':') { &entry.name } else { &entry.directory_name }
}

fn iter_supported_agents() -> impl Iterator<Item = &'static AgentSpec> {
    agents::iter_agents().filter(|agent| usage::has_reader(agent))
}

/// `context` with the selected agents that have a reader, or by default with all that have one.
fn select_supported_agents(context: &OpsContext) -> Result<OpsContext, UsageError> {
    let selected_agents = context.collect_selected_or_known_agents().into_iter();
    let (agents, unsupported_agents): (Vec<_>, Vec<_>) =
        selected_agents.partition(|agent| usage::has_reader(agent));
    if context.is_agent_explicit && !context.selects_all_agents {
        for agent in unsupported_agents {
            if agents.is_empty() {
                return Err(UsageError::UnsupportedAgent(agent));
            }
            let name = agent.display_name();
            context
                .reporter
                .on_warning(&format!("skipped {name}, whose transcript format is unknown"));
        }
    }
    let mut context = context.clone();
    context.agents = agents;
    Ok(context)
}
