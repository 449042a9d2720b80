//! Counts how often each skill ran, from the agents' local transcripts.
//!
//! A reader reduces a transcript to names, paths and times. No prompt or argument leaves it.

mod attribution;
mod json_lines;
mod readers;
mod shell;
mod transcript;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use attribution::{Attributor, is_project_entry};
use jiff::Timestamp;
use readers::TranscriptFile;
use schemars::JsonSchema;
use serde::Serialize;
pub use transcript::{Invocation, Period, Trigger};

use crate::agents::AgentSpec;
use crate::catalog::{Catalog, CatalogEntry};
use crate::config::Environment;
use crate::util::parallel;

/// Which transcripts to read. The default is all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Earlier invocations are ignored.
    pub since: Option<Timestamp>,
    /// Older transcripts are ignored once the newer ones total this size.
    pub max_bytes: Option<u64>,
}

impl ReadOptions {
    /// For a command whose main job is not usage, and which must stay quick.
    pub const NEWEST: Self = Self { since: None, max_bytes: Some(64 << 20) };
}

/// What was read of one agent's transcripts.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct TranscriptSummary {
    /// The number of transcripts, of all projects.
    pub transcript_count: usize,
    /// The time that they cover. Null if there is none.
    pub period: Option<Period>,
    /// The number of records that are truncated or have an unknown format.
    pub skipped_record_count: usize,
    /// Whether older transcripts were not read. Only `why` and `budget` have this limit.
    pub is_partial: bool,
    /// One for each file or directory that could not be read to its end.
    pub warnings: Vec<String>,
}

/// The invocations of the skills in one agent's catalog.
#[derive(Debug, Default)]
pub struct CatalogUsage {
    pub summary: TranscriptSummary,
    /// The invoked names that belong to no entry, such as those of other projects' skills.
    pub other_names: HashSet<String>,
    project_period: Option<Period>,
    /// By the real path of the Markdown file.
    invocations: HashMap<PathBuf, Vec<Invocation>>,
}

/// Whether the format of `agent`'s transcripts is known.
pub fn has_reader(agent: &AgentSpec) -> bool {
    readers::find_reader(agent).is_some()
}

impl CatalogUsage {
    /// Reads every transcript of the catalog's agent.
    pub fn read(environment: &Environment, catalog: &Catalog) -> Self {
        Self::read_with_options(environment, catalog, ReadOptions::default())
    }

    /// Never fails: whatever cannot be read is counted in the summary.
    pub fn read_with_options(
        environment: &Environment,
        catalog: &Catalog,
        options: ReadOptions,
    ) -> Self {
        let mut usage = Self::default();
        let Some(reader) = readers::find_reader(catalog.agent) else { return usage };
        let summary = &mut usage.summary;
        let mut files = reader.find_files(environment, &mut summary.warnings);
        summary.is_partial = select_files(&mut files, options);
        tracing::debug!(
            agent = catalog.agent.id(),
            file_count = files.len(),
            "reading transcripts"
        );
        if files.is_empty() {
            return usage;
        }
        let mut attributor = Attributor::new(environment, catalog);
        let mut calls = Vec::new();
        for result in parallel::map(files, |file| reader.read_file(environment, &file, options)) {
            summary.skipped_record_count += result.skipped_record_count;
            summary.is_partial |= result.is_partial;
            summary.warnings.extend(result.warning);
            for transcript in result.transcripts {
                let period = transcript.compute_period();
                let Some(period) = period.and_then(|period| period.clamp_start(options.since))
                else {
                    continue;
                };
                summary.transcript_count += 1;
                summary.period = Period::merge([summary.period, Some(period)]);
                let directory = transcript.working_directory.as_deref();
                if directory.is_some_and(|directory| attributor.is_in_project(directory)) {
                    usage.project_period = Period::merge([usage.project_period, Some(period)]);
                }
                for call in transcript.calls {
                    if let Some(file) = attributor.find_file(&call, transcript.is_in_other_project)
                    {
                        calls.push((file, call));
                    } else {
                        usage.other_names.extend(call.name);
                    }
                }
            }
        }
        // A forked session repeats calls, possibly with the time of the fork, so the first one counts.
        calls.sort_by_key(|(_, call)| call.invocation.time);
        let mut seen_calls = HashSet::<(&Path, String)>::new();
        for (file, call) in calls {
            if seen_calls.insert((file, call.id))
                && options.since.is_none_or(|since| call.invocation.time >= since)
            {
                usage.invocations.entry(file.into()).or_default().push(call.invocation);
            }
        }
        usage
    }

    /// The oldest comes first. Symlinks to one file have the same invocations.
    pub fn get_invocations(&self, entry: &CatalogEntry) -> &[Invocation] {
        let invocations = entry.get_real_path().and_then(|file| self.invocations.get(file));
        invocations.map_or(&[], Vec::as_slice)
    }

    /// The time in which the transcripts would show an invocation of `entry`. For a project's skill,
    /// only that project's sessions count. `None` means that there is no evidence.
    pub fn find_period(&self, entry: &CatalogEntry) -> Option<Period> {
        let period =
            if is_project_entry(entry) { self.project_period } else { self.summary.period };
        let times = self.get_invocations(entry).iter().map(|invocation| invocation.time);
        Period::merge(times.map(|time| Some(Period::from(time))).chain([period]))
    }
}

/// Retains the `files` that `options` selects, and returns whether `max_bytes` excluded any.
fn select_files(files: &mut Vec<TranscriptFile>, options: ReadOptions) -> bool {
    files.retain(|file| options.since.is_none_or(|since| file.modified >= since));
    files.sort_by_key(|file| Reverse(file.modified));
    let file_count = files.len();
    let mut total_size = 0;
    files.retain(|file| {
        let is_selected = options.max_bytes.is_none_or(|max_bytes| total_size < max_bytes);
        total_size += file.size;
        is_selected
    });
    files.len() < file_count
}
