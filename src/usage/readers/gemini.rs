//! Gemini CLI: `.gemini/tmp/PROJECT/chats/session-*.jsonl`, or one JSON document in `*.json`.
//!
//! A message is written again whenever it changes, and `$set` can repeat all of them. A call that
//! `$rewindTo` removes from the conversation still ran, so it still counts.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{ReadRequest, Reader, find_between, has_extension};
use crate::agents::GEMINI_HOME;
use crate::usage::json_lines::{
    LineReader, Prefilter, RecordParser, build_finders, contains_any, read_records,
};
use crate::usage::transcript::{FileResult, InvalidRecord, SkillCall, Transcript, Trigger};
use crate::util::hash::Hash;
use crate::util::{paths, text};

pub(super) const READER: Reader = Reader {
    agent_id: "gemini",
    locate_roots: |environment| vec![GEMINI_HOME.resolve_path(environment).join(".gemini/tmp")],
    max_depth: 4,
    is_transcript: |path| {
        path.iter().nth(1).is_some_and(|name| name == CHATS_DIRECTORY)
            && (has_extension(path, "jsonl") || has_extension(path, "json"))
    },
    read: read_session,
};

const CHATS_DIRECTORY: &str = "chats";
const SKILL_TOOL: &str = "activate_skill";

static TOOL_PREFILTER: Prefilter = Prefilter::new(|| build_finders(&[r#""activate_skill""#]));
static PREFILTER: Prefilter = Prefilter::new(|| {
    build_finders(&[r#""activate_skill""#, r#""displayContent""#, r#""startTime""#])
});

/// A message, the session's header, an update of that, or a whole session.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    timestamp: Option<Timestamp>,
    start_time: Option<Timestamp>,
    last_updated: Option<Timestamp>,
    tool_calls: Option<Vec<ToolCall>>,
    #[serde(rename = "displayContent", deserialize_with = "deserialize_command_name")]
    command_name: Option<String>,
    messages: Vec<Record>,
    #[serde(rename = "$set")]
    update: Option<Box<Record>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: Option<String>,
    name: String,
    args: ToolArguments,
    status: String,
    timestamp: Option<Timestamp>,
    #[serde(rename = "resultDisplay", deserialize_with = "deserialize_directory")]
    directory: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
struct ToolArguments {
    /// Another tool may have a parameter of this name with any type.
    name: Option<Value>,
}

/// Reduces what the user typed to the name of its slash command.
fn deserialize_command_name<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<String>, D::Error> {
    let content = Value::deserialize(input)?;
    let text = content.as_str().or(content[0]["text"].as_str()).unwrap_or_default();
    Ok(text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next()).map(String::from))
}

/// Reduces the displayed result of a call to the directory of the skill that it activated.
fn deserialize_directory<'de, D: Deserializer<'de>>(input: D) -> Result<Option<PathBuf>, D::Error> {
    let display = Value::deserialize(input)?;
    let text = display.as_str().unwrap_or_default();
    Ok(find_between(text, "Resources loaded from `", "`").map(PathBuf::from))
}

fn read_session(request: &ReadRequest, result: &mut FileResult) -> io::Result<()> {
    let mut transcript = locate_project(request).unwrap_or_default();
    let file = File::open(request.path)?;
    if has_extension(request.path, "jsonl") {
        return read_records(file, Parser, transcript, result);
    }
    if !skim_document(file, &mut transcript)? {
        match serde_json::from_reader(BufReader::new(File::open(request.path)?)) {
            Ok(record) => result.skipped_record_count += add_record(record, &mut transcript),
            Err(error) if error.is_io() => return Err(error.into()),
            Err(_) => result.skipped_record_count += 1,
        }
    }
    result.transcripts.push(transcript);
    Ok(())
}

/// Reads the period of an indented JSON document without parsing its messages. Returns whether that
/// is sufficient, because the document is complete and does not mention the skill tool.
fn skim_document(file: File, transcript: &mut Transcript) -> io::Result<bool> {
    let (mut lines, mut line) = (LineReader::new(file), Vec::new());
    let mut is_complete = false;
    while lines.read_line(&mut line)? {
        if contains_any(&line, &TOOL_PREFILTER) {
            return Ok(false);
        }
        for prefix in [r#"  "startTime": ""#, r#"  "lastUpdated": ""#] {
            let value =
                line.strip_prefix(prefix.as_bytes()).and_then(|rest| str::from_utf8(rest).ok());
            transcript.extend_period(value.and_then(|value| value.split('"').next()?.parse().ok()));
        }
        is_complete = line == b"}";
    }
    Ok(is_complete && transcript.period.is_some())
}

/// An empty transcript, in the project that its directory stands for.
fn locate_project(request: &ReadRequest) -> Option<Transcript> {
    let chats_directory = request.path.ancestors().find(|path| path.ends_with(CHATS_DIRECTORY))?;
    let directory = chats_directory.parent()?;
    let project_id = paths::get_file_name(directory);
    let read_file = |path: &Path| Some(text::read_text(path).ok()??.0);
    let read_registry = || {
        let registry = read_file(&directory.parent()?.with_file_name("projects.json"))?;
        let registry: Value = serde_json::from_str(&registry).ok()?;
        let mut projects = registry["projects"].as_object()?.iter();
        projects.find(|(_, id)| id.as_str() == Some(&project_id)).map(|(root, _)| root.clone())
    };
    if let Some(root) = read_file(&directory.join(".project_root")).or_else(read_registry) {
        let working_directory = Some(root.trim_end_matches(['\r', '\n']).into());
        return Some(Transcript { working_directory, ..Transcript::default() });
    }
    // An older release named the directory after the hash of the project's path.
    let hash = Hash::try_from(project_id.to_string()).ok()?;
    let mut ancestors = request.environment.iter_project_ancestors();
    let root = ancestors.find(|root| Hash::from_bytes(root.as_os_str().as_encoded_bytes()) == hash);
    Some(Transcript {
        working_directory: root.map(PathBuf::from),
        is_in_other_project: root.is_none(),
        ..Transcript::default()
    })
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
        match add_record(serde_json::from_slice(line)?, transcript) {
            0 => Ok(()),
            _ => Err(InvalidRecord),
        }
    }
}

/// Returns the number of invalid calls in `record`.
fn add_record(record: Record, transcript: &mut Transcript) -> usize {
    for time in [record.timestamp, record.start_time, record.last_updated] {
        transcript.extend_period(time);
    }
    let mut invalid_count = 0;
    for tool_call in record.tool_calls.into_iter().flatten() {
        if tool_call.name == SKILL_TOOL && tool_call.status == "success" {
            invalid_count +=
                usize::from(add_call(tool_call, record.timestamp, transcript).is_err());
        }
    }
    // A slash command makes the call first, and then sends the user's message.
    if let Some(command_name) = record.command_name
        && let Some(call) = transcript.calls.last_mut()
        && call.name.as_deref().map(|name| name.replace(' ', "-")).as_deref()
            == command_name.rsplit(':').next()
    {
        call.invocation.trigger = Trigger::User;
    }
    for nested_record in record.messages.into_iter().chain(record.update.map(|update| *update)) {
        invalid_count += add_record(nested_record, transcript);
    }
    invalid_count
}

fn add_call(
    tool_call: ToolCall,
    message_time: Option<Timestamp>,
    transcript: &mut Transcript,
) -> Result<(), InvalidRecord> {
    let name = tool_call.args.name.as_ref().and_then(Value::as_str).ok_or(InvalidRecord)?;
    let time = tool_call.timestamp.or(message_time);
    let call = transcript.build_call(tool_call.id.as_deref(), time, Trigger::Model)?;
    let call = SkillCall { name: Some(name.into()), directory: tool_call.directory, ..call };
    if transcript.calls.iter().all(|other| (&other.id, &other.name) != (&call.id, &call.name)) {
        transcript.calls.push(call);
    }
    Ok(())
}
