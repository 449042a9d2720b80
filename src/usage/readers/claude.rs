//! Claude Code: `projects/PROJECT/SESSION.jsonl`, with subagents in `SESSION/subagents/`.
//!
//! A call of the `Skill` tool or a typed command is followed by an `isMeta` record that starts with
//! the skill's directory. A command file, a forked skill and a repeated call have no such record.

use std::fs::File;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{Reader, find_between, has_extension};
use crate::agents::claude::HOME;
use crate::usage::json_lines::{
    Content, LossyText, PendingCalls, Prefilter, RecordParser, build_finders, contains_any,
    read_records,
};
use crate::usage::transcript::{InvalidRecord, SkillCall, Transcript, Trigger};

pub(super) const READER: Reader = Reader {
    agent_id: "claude-code",
    locate_roots: |environment| vec![HOME.resolve_path(environment).join("projects")],
    max_depth: 6,
    is_transcript: |path| has_extension(path, "jsonl"),
    read: |request, result| {
        read_records(File::open(request.path)?, Parser::new(), Transcript::default(), result)
    },
};

const DIRECTORY_PREFIX: &str = "Base directory for this skill: ";
const LOCAL_COMMAND_PREFIX: &str = "<local-command-caveat>";

static PREFILTER: Prefilter =
    Prefilter::new(|| build_finders(&[r#""Skill""#, "command-", DIRECTORY_PREFIX]));
static DIRECTORY_KEY: Prefilter = Prefilter::new(|| build_finders(&[r#""cwd""#]));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    r#type: String,
    uuid: Option<String>,
    timestamp: Option<Timestamp>,
    cwd: Option<PathBuf>,
    is_meta: Option<bool>,
    is_forked_skill_reply: Option<bool>,
    #[serde(rename = "sourceToolUseID")]
    source_tool_use_id: Option<String>,
    message: Option<Message>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<Content<Block>>,
}

#[derive(Deserialize)]
struct Block {
    r#type: String,
    text: Option<LossyText>,
    id: Option<String>,
    name: Option<String>,
    input: Option<ToolInput>,
    tool_use_id: Option<String>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
struct ToolInput {
    /// Another tool may have a parameter of this name with any type.
    skill: Option<Value>,
}

struct Parser {
    pending_calls: PendingCalls<()>,
    /// A typed command that may be built in, such as `/clear`, or be only text.
    unconfirmed_command: Option<SkillCall>,
    /// Whether the previous record announced a command that runs without the main conversation.
    expects_local_command: bool,
    has_directory: bool,
}

impl RecordParser for Parser {
    fn is_candidate(&self, line: &[u8]) -> bool {
        self.expects_local_command
            || contains_any(line, &PREFILTER)
            || self.pending_calls.is_mentioned_in(line)
            || !self.has_directory && contains_any(line, &DIRECTORY_KEY)
    }

    fn parse_record(
        &mut self,
        line: &[u8],
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        let follows_caveat = std::mem::take(&mut self.expects_local_command);
        let mut record: Record = serde_json::from_slice(line)?;
        if let Some(directory) = record.cwd.take() {
            self.has_directory = true;
            transcript.working_directory = Some(directory);
        }
        let content = record.message.take().and_then(|message| message.content).unwrap_or_default();
        match record.r#type.as_str() {
            "assistant" => {
                for block in content.blocks {
                    self.add_tool_call(block, &record, transcript)?;
                }
            }
            "user" => {
                self.add_user_text(&content.text, &record, follows_caveat, transcript)?;
                for block in content.blocks {
                    if let Some(id) = &block.tool_use_id {
                        self.add_tool_result(id, block.is_error == Some(true), transcript);
                    } else if let Some(LossyText { text, .. }) = &block.text {
                        self.add_user_text(text, &record, follows_caveat, transcript)?;
                    }
                }
            }
            "system" if record.is_forked_skill_reply == Some(true) => {
                transcript.calls.extend(self.unconfirmed_command.take());
            }
            _ => {}
        }
        Ok(())
    }
}

impl Parser {
    fn new() -> Self {
        Self {
            pending_calls: PendingCalls::new(r#""tool_use_id""#),
            unconfirmed_command: None,
            expects_local_command: false,
            has_directory: false,
        }
    }

    fn add_tool_call(
        &mut self,
        block: Block,
        record: &Record,
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        if block.r#type != "tool_use" || block.name.as_deref() != Some("Skill") {
            return Ok(());
        }
        let name = block.input.and_then(|input| input.skill);
        let name = name.as_ref().and_then(Value::as_str).ok_or(InvalidRecord)?;
        let call = transcript.build_call(block.id.as_deref(), record.timestamp, Trigger::Model)?;
        self.unconfirmed_command = None;
        self.pending_calls.insert(call.id.clone(), ());
        let call = name_call(call, name, transcript);
        transcript.calls.push(call);
        Ok(())
    }

    fn add_tool_result(&mut self, id: &str, is_error: bool, transcript: &mut Transcript) {
        if self.pending_calls.remove(id).is_some() && is_error {
            transcript.calls.retain(|call| call.id != id);
        }
    }

    fn add_user_text(
        &mut self,
        text: &str,
        record: &Record,
        follows_caveat: bool,
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        if record.is_meta == Some(true) {
            self.expects_local_command |= text.starts_with(LOCAL_COMMAND_PREFIX);
            let directory =
                text.strip_prefix(DIRECTORY_PREFIX).and_then(|rest| rest.lines().next());
            if let Some(directory) = directory {
                self.set_directory(directory, record.source_tool_use_id.as_deref(), transcript);
            }
            return Ok(());
        }
        let text = text.trim();
        let name = if text.starts_with("<command-") {
            find_between(text, "<command-name>", "</command-name>")
        } else {
            text.split_whitespace().next().filter(|word| follows_caveat && word.starts_with('/'))
        };
        let Some(name) = name else { return Ok(()) };
        let call =
            transcript.build_call(record.uuid.as_deref(), record.timestamp, Trigger::User)?;
        self.unconfirmed_command = Some(name_call(call, name, transcript));
        // The record of a built-in command starts with its name instead.
        if text.starts_with("<command-message>")
            && (text.ends_with("</command-args>") || text.ends_with("</command-name>"))
        {
            transcript.calls.extend(self.unconfirmed_command.take());
        }
        Ok(())
    }

    fn set_directory(
        &mut self,
        directory: &str,
        tool_id: Option<&str>,
        transcript: &mut Transcript,
    ) {
        if tool_id.is_none() {
            transcript.calls.extend(self.unconfirmed_command.take());
        }
        let mut calls = transcript.calls.iter_mut().rev();
        let call = match tool_id {
            Some(id) => calls.find(|call| call.id == id),
            // The last call is another skill's if this one was preloaded.
            None => calls.next().filter(|call| {
                call.directory.is_none()
                    || call.name.as_ref().is_some_and(|name| directory.ends_with(name))
            }),
        };
        if let Some(call) = call {
            call.directory = Some(directory.into());
        }
    }
}

/// `call` with `name`, and with the directory of the session's previous call of that name.
fn name_call(call: SkillCall, name: &str, transcript: &Transcript) -> SkillCall {
    let name = Some(name.trim().trim_start_matches('/').to_string());
    let previous_call = transcript.calls.iter().rfind(|call| call.name == name);
    SkillCall { name, directory: previous_call.and_then(|call| call.directory.clone()), ..call }
}
