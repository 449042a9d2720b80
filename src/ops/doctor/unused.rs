//! Which skills the transcripts show to be unused.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::inventory::{Inventory, is_project_entry, iter_checked};
use super::report::UsageEvidence;
use crate::agents::LoadScope;
use crate::agents::claude::settings::UserState;
use crate::catalog::subagents::find_subagents;
use crate::catalog::{Catalog, CatalogEntry, Status};
use crate::ops::OpsContext;
use crate::ops::lookup::get_names;
use crate::usage::{CatalogUsage, Period};
use crate::util::text::format_count;

/// The transcripts must extend this far past a skill's last change before it can be unused.
pub const MIN_OBSERVED_DURATION: SignedDuration = SignedDuration::from_hours(14 * 24);

pub struct UnusedEntry<'a> {
    pub catalog: &'a Catalog,
    pub entry: &'a CatalogEntry,
    /// The start of the period in which it could have been used.
    pub since: Timestamp,
    /// The length of that period.
    pub duration: SignedDuration,
}

pub struct UsageIndex<'a> {
    /// By name, over all agents.
    use_counts: HashMap<String, usize>,
    /// By name: the skills that no agent used, for each agent that has evidence of that.
    pub unused: BTreeMap<&'a str, Vec<UnusedEntry<'a>>>,
    pub evidence: Vec<UsageEvidence>,
}

impl<'a> UsageIndex<'a> {
    pub fn read(context: &OpsContext, inventory: &'a Inventory) -> Self {
        let environment = &context.environment;
        let mut index =
            Self { use_counts: HashMap::new(), unused: BTreeMap::new(), evidence: Vec::new() };
        let mut usages = Vec::new();
        for catalog in &inventory.catalogs {
            let usage = CatalogUsage::read(environment, catalog);
            index.add_usage(context, catalog, &usage);
            usages.push((catalog, usage));
        }
        // Claude Code's own counter outlives its transcripts, and a preload is no invocation.
        let counted_names = UserState::read(environment).skill_usage.into_keys();
        let preloaded_names =
            find_subagents(environment).into_iter().flat_map(|agent| agent.skills);
        for name in counted_names.chain(preloaded_names) {
            index.use_counts.entry(name).or_insert(1);
        }
        for (catalog, usage) in &usages {
            index.add_unused(context, catalog, usage);
        }
        index
    }

    pub fn get_use_count(&self, entry: &CatalogEntry) -> usize {
        let counts = get_names(entry).into_iter().filter_map(|name| self.use_counts.get(name));
        counts.copied().max().unwrap_or(0)
    }

    fn add_usage(&mut self, context: &OpsContext, catalog: &Catalog, usage: &CatalogUsage) {
        for warning in &usage.summary.warnings {
            context.reporter.on_warning(warning);
        }
        if usage.summary.skipped_record_count > 0 {
            context.reporter.on_warning(&format_args!(
                "skipped {} in {}'s transcripts",
                format_count(usage.summary.skipped_record_count, "invalid record"),
                catalog.agent.display_name()
            ));
        }
        let Some(period) = &usage.summary.period else { return };
        self.evidence.push(UsageEvidence {
            agent: catalog.agent.id(),
            transcript_count: usage.summary.transcript_count,
            start: format_date(period.start),
            end: format_date(period.end),
        });
        let mut seen_paths = HashSet::new();
        for entry in &catalog.entries {
            let count = usage.get_invocations(entry).len();
            if count > 0 && seen_paths.insert(entry.get_real_path()) {
                for name in HashSet::from(get_names(entry)) {
                    *self.use_counts.entry(name.into()).or_default() += count;
                }
            }
        }
    }

    fn add_unused(&mut self, context: &OpsContext, catalog: &'a Catalog, usage: &CatalogUsage) {
        let mut unused_entries = Vec::new();
        // Most settings match by name, so one copy without evidence protects the others.
        let mut protected_names = HashSet::new();
        for entry in iter_checked(context, catalog) {
            if entry.status.is_excluded()
                || entry.status == Status::Disabled
                || matches!(entry.scope, LoadScope::Managed | LoadScope::Added)
                || self.get_use_count(entry) > 0
            {
                continue;
            }
            // A personal setting would also match another project's skill of this name.
            let is_name_used = usage.other_names.contains(&entry.name)
                && !is_project_entry(&context.environment, entry);
            match find_observed_period(usage, entry).filter(|_| !is_name_used) {
                Some(Period { start: since, end }) => {
                    let duration = end.duration_since(since);
                    unused_entries.push(UnusedEntry { catalog, entry, since, duration });
                }
                None => drop(protected_names.insert(&entry.name)),
            }
        }
        for unused in unused_entries {
            if !protected_names.contains(&unused.entry.name) {
                self.unused.entry(&unused.entry.name).or_default().push(unused);
            }
        }
    }
}

/// `None` without transcripts, or if `entry` is too new for them.
fn find_observed_period(usage: &CatalogUsage, entry: &CatalogEntry) -> Option<Period> {
    let period = usage.find_period(entry)?;
    let mut changed_time = Timestamp::MIN;
    // Copying may preserve the time of a file, but rarely that of its directory or symlink.
    for path in entry.get_real_path().into_iter().chain(entry.get_directory()) {
        let modified_time = path.symlink_metadata().ok()?.modified().ok()?;
        changed_time = changed_time.max(Timestamp::try_from(modified_time).ok()?);
    }
    let is_observed = period.end.duration_since(changed_time) >= MIN_OBSERVED_DURATION;
    is_observed.then(|| Period { start: period.start.max(changed_time), ..period })
}

pub fn format_date(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}
