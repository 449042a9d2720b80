//! Copilot CLI: `session-state/SESSION/events.jsonl`, which has an event for each invocation.

use std::fs::File;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;

use super::{Reader, has_extension};
use crate::agents::COPILOT_HOME;
use crate::usage::json_lines::{
    Prefilter, RecordParser, build_finders, contains_any, read_records,
};
use crate::usage::transcript::{InvalidRecord, SkillCall, Transcript, Trigger};
use crate::util::paths;

pub(super) const READER: Reader = Reader {
    agent_id: "copilot",
    locate_roots: |environment| vec![COPILOT_HOME.resolve_path(environment).join("session-state")],
    max_depth: 2,
    is_transcript: |path| has_extension(path, "jsonl"),
    read: |request, result| {
        read_records(File::open(request.path)?, Parser, Transcript::default(), result)
    },
};

static PREFILTER: Prefilter = Prefilter::new(|| build_finders(&[r#""skill.invoked"#, r#""cwd""#]));

#[derive(Deserialize)]
struct EventKind {
    r#type: String,
}

#[derive(Deserialize)]
struct Event<Data> {
    id: Option<String>,
    timestamp: Option<Timestamp>,
    data: Data,
}

#[derive(Deserialize)]
struct SessionData {
    cwd: Option<PathBuf>,
    context: Option<Box<SessionData>>,
}

#[derive(Deserialize)]
struct SkillData {
    name: String,
    path: Option<PathBuf>,
    trigger: Option<String>,
}

struct Parser;

impl RecordParser for Parser {
    fn is_candidate(&self, line: &[u8]) -> bool {
        contains_any(line, &PREFILTER)
    }

    fn parse_record(
        &mut self,
        line: &[u8],
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        match serde_json::from_slice::<EventKind>(line)?.r#type.as_str() {
            "session.start" | "session.resume" | "session.context_changed" => {
                let Event::<SessionData> { data, .. } = serde_json::from_slice(line)?;
                let directory = data.cwd.or(data.context.and_then(|context| context.cwd));
                transcript.working_directory = directory.or(transcript.working_directory.take());
            }
            // The second is a repeated invocation, which refers to the content of the first.
            "skill.invoked" | "skill.invoked_ref" => {
                let Event::<SkillData> { id, timestamp, data } = serde_json::from_slice(line)?;
                let trigger = match data.trigger.as_deref() {
                    Some("agent-invoked") => Trigger::Model,
                    Some("user-invoked") => Trigger::User,
                    _ => Trigger::Unknown,
                };
                let call = transcript.build_call(id.as_deref(), timestamp, trigger)?;
                let file = data.path.filter(|file| file.ends_with(crate::skill::SKILL_FILE));
                let directory = file.map(|file| paths::get_parent(&file).into());
                transcript.calls.push(SkillCall { name: Some(data.name), directory, ..call });
            }
            _ => {}
        }
        Ok(())
    }
}
