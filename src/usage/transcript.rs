//! What a reader extracts from a transcript, in the same form for every agent.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

/// Who invoked a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Trigger {
    Model,
    User,
    /// The transcript names neither, or the agent preloaded the skill.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub time: Timestamp,
    pub trigger: Trigger,
    /// Whether the transcript has only a side effect, such as a shell command that reads the skill.
    pub is_inferred: bool,
    pub working_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Period {
    /// The time of the first record, in RFC 3339 format.
    #[schemars(with = "String")]
    pub start: Timestamp,
    /// The time of the last record.
    #[schemars(with = "String")]
    pub end: Timestamp,
}

impl From<Timestamp> for Period {
    fn from(time: Timestamp) -> Self {
        Self { start: time, end: time }
    }
}

impl Period {
    /// The shortest period that contains all of `periods`.
    pub fn merge(periods: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        periods.into_iter().flatten().reduce(|left, right| Self {
            start: left.start.min(right.start),
            end: left.end.max(right.end),
        })
    }

    /// The part from `since` on, if there is one.
    pub(super) fn clamp_start(self, since: Option<Timestamp>) -> Option<Self> {
        let start = since.map_or(self.start, |since| since.max(self.start));
        (start <= self.end).then_some(Self { start, ..self })
    }
}

/// An invocation of a skill that is not yet matched to a catalog entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SkillCall {
    /// Calls of one skill with the same `id` count once, in whichever transcripts they are.
    pub id: String,
    pub name: Option<String>,
    /// The skill's directory.
    pub directory: Option<PathBuf>,
    pub invocation: Invocation,
}

/// One session.
#[derive(Debug, Default)]
pub(super) struct Transcript {
    pub working_directory: Option<PathBuf>,
    /// Whether `working_directory` is unknown, but is known not to be this project.
    pub is_in_other_project: bool,
    pub period: Option<Period>,
    pub calls: Vec<SkillCall>,
}

impl Transcript {
    /// A call in this session, without a name or a directory. `id` defaults to `time`.
    pub fn build_call(
        &self,
        id: Option<&str>,
        time: Option<Timestamp>,
        trigger: Trigger,
    ) -> Result<SkillCall, InvalidRecord> {
        let time = time.ok_or(InvalidRecord)?;
        let working_directory = self.working_directory.clone();
        Ok(SkillCall {
            id: id.map_or_else(|| time.to_string(), String::from),
            name: None,
            directory: None,
            invocation: Invocation { time, trigger, is_inferred: false, working_directory },
        })
    }

    pub fn extend_period(&mut self, time: Option<Timestamp>) {
        self.period = Period::merge([self.period, time.map(Period::from)]);
    }

    /// `period`, extended to contain every call.
    pub fn compute_period(&self) -> Option<Period> {
        let call_periods = self.calls.iter().map(|call| Some(call.invocation.time.into()));
        Period::merge(call_periods.chain([self.period]))
    }
}

/// A record is truncated or has an unknown format. The parser's error is discarded, because its
/// message can quote a prompt.
#[derive(Debug)]
pub(super) struct InvalidRecord;

impl From<serde_json::Error> for InvalidRecord {
    fn from(_: serde_json::Error) -> Self {
        Self
    }
}

/// The sessions in one file.
#[derive(Debug, Default)]
pub(super) struct FileResult {
    pub transcripts: Vec<Transcript>,
    pub skipped_record_count: usize,
    /// Whether `ReadOptions::max_bytes` excluded a part of the file.
    pub is_partial: bool,
    pub warning: Option<String>,
}
