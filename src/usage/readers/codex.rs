//! Codex: `sessions/YYYY/MM/DD/rollout-*.jsonl` and `archived_sessions/`, compressed once old.
//!
//! A skill that the user names is inserted as a message. The model has no skill tool, so its use is
//! inferred from shell commands. A skill counts once in a turn, however many commands read it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use serde::Deserialize;
use serde_json::Value;

use super::{ReadRequest, Reader, find_between, has_extension};
use crate::agents::CODEX_HOME;
use crate::config::Environment;
use crate::usage::json_lines::{
    Content, LossyText, PendingCalls, Prefilter, RecordParser, build_finders, contains_any,
    read_records,
};
use crate::usage::shell::{SkillAccess, find_skill_accesses};
use crate::usage::transcript::{FileResult, InvalidRecord, SkillCall, Transcript, Trigger};
use crate::util::paths;
use crate::util::text::quote_shell_word;

pub(super) const READER: Reader = Reader {
    agent_id: "codex",
    locate_roots: |environment| {
        let home = CODEX_HOME.resolve_path(environment);
        vec![home.join("sessions"), home.join("archived_sessions")]
    },
    max_depth: 4,
    is_transcript: |path| {
        has_extension(path, "jsonl") || paths::get_file_name(path).ends_with(".jsonl.zst")
    },
    read: read_rollout,
};

const SHELL_TOOLS: [&str; 3] = ["exec_command", "shell", "shell_command"];
const EXIT_STATUS_PREFIXES: [&str; 3] =
    ["Process exited with code ", "Exit code: ", "\"exit_code\":"];
/// The `type` of a record precedes its payload.
const HEADER_BYTES: usize = 512;

static ACCESS_PREFILTER: Prefilter = Prefilter::new(|| build_finders(&["SKILL.md", "scripts/"]));
static CONTEXT_PREFILTER: Prefilter =
    Prefilter::new(|| build_finders(&[r#""session_meta""#, r#""turn_context""#]));

fn read_rollout(request: &ReadRequest, result: &mut FileResult) -> io::Result<()> {
    let file = File::open(request.path)?;
    let input: Box<dyn Read> = if has_extension(request.path, "zst") {
        Box::new(ZstdFrames { input: Some(BufReader::new(file)), frame: None })
    } else {
        Box::new(file)
    };
    let parser = Parser {
        environment: request.environment,
        turn_id: None,
        pending_calls: PendingCalls::new(r#""call_id""#),
    };
    read_records(input, parser, Transcript::default(), result)
}

/// Decodes every frame of a Zstandard file. `StreamingDecoder` stops after one.
struct ZstdFrames {
    /// `None` while `frame` owns it.
    input: Option<BufReader<File>>,
    frame: Option<StreamingDecoder<BufReader<File>, FrameDecoder>>,
}

impl Read for ZstdFrames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(mut input) = self.input.take()
                && !input.fill_buf()?.is_empty()
            {
                self.frame = Some(StreamingDecoder::new(input).map_err(io::Error::other)?);
            }
            let Some(frame) = &mut self.frame else { return Ok(0) };
            match frame.read(buffer)? {
                0 => self.input = self.frame.take().map(StreamingDecoder::into_inner),
                length => return Ok(length),
            }
        }
    }
}

#[derive(Deserialize)]
struct Record<P> {
    timestamp: Option<Timestamp>,
    payload: P,
}

#[derive(Deserialize)]
struct RecordKind {
    r#type: String,
    payload: Option<PayloadKind>,
}

#[derive(Deserialize)]
struct PayloadKind {
    r#type: Option<String>,
    cwd: Option<PathBuf>,
    turn_id: Option<String>,
    call_id: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    role: String,
    content: Content<TextBlock>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    metadata: Option<MessageMetadata>,
}

#[derive(Deserialize)]
struct TextBlock {
    text: Option<LossyText>,
}

#[derive(Deserialize)]
struct MessageMetadata {
    /// The origin of each block, which tells an inserted skill from text that the user typed.
    content_item_kinds: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ToolCall {
    name: Option<String>,
    /// JSON text.
    arguments: Option<String>,
    /// The JavaScript source of a call in code mode.
    input: Option<String>,
    action: Option<ShellCommand>,
}

#[derive(Deserialize)]
struct ShellCommand {
    /// A script, or a program and its arguments.
    #[serde(alias = "cmd")]
    command: Option<Content<String>>,
    #[serde(alias = "working_directory")]
    workdir: Option<String>,
}

#[derive(Deserialize)]
struct ToolOutput {
    output: Value,
}

/// The accesses of one tool call, each with its index in `Transcript::calls`.
type IndexedAccesses = Vec<(usize, SkillAccess)>;

struct Parser<'a> {
    environment: &'a Environment,
    turn_id: Option<String>,
    pending_calls: PendingCalls<IndexedAccesses>,
}

impl RecordParser for Parser<'_> {
    fn is_candidate(&self, line: &[u8]) -> bool {
        contains_any(line, &ACCESS_PREFILTER)
            || contains_any(&line[..line.len().min(HEADER_BYTES)], &CONTEXT_PREFILTER)
            || self.pending_calls.is_mentioned_in(line)
    }

    fn parse_record(
        &mut self,
        line: &[u8],
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        let RecordKind { r#type, payload } = serde_json::from_slice(line)?;
        let Some(payload) = payload else { return Ok(()) };
        match (r#type.as_str(), payload.r#type.as_deref().unwrap_or_default()) {
            ("session_meta" | "turn_context", _) => {
                self.turn_id = payload.turn_id;
                transcript.working_directory = payload.cwd.or(transcript.working_directory.take());
            }
            ("response_item", "message") => {
                self.add_message(serde_json::from_slice(line)?, transcript)?
            }
            ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.add_tool_call(serde_json::from_slice(line)?, payload.call_id, transcript)?;
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                if let Some(accesses) =
                    payload.call_id.and_then(|id| self.pending_calls.remove(&id))
                {
                    let record: Record<ToolOutput> = serde_json::from_slice(line)?;
                    discard_failed_accesses(accesses, &record.payload.output, transcript);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Parser<'_> {
    fn add_message(
        &self,
        Record { timestamp, payload: message }: Record<Message>,
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        let kinds = message.metadata.and_then(|metadata| metadata.content_item_kinds);
        let has_skill =
            kinds.is_none_or(|kinds| kinds.iter().any(|kind| kind.starts_with("skills.")));
        if message.role != "user" || !has_skill {
            return Ok(());
        }
        for LossyText { text, .. } in
            message.content.blocks.into_iter().filter_map(|block| block.text)
        {
            if let Some((name, rest)) =
                text.strip_prefix("<skill>\n<name>").and_then(|rest| rest.split_once("</name>\n"))
                && rest.starts_with("<path>")
                && let Some(file) = find_between(rest, "<path>", "</path>")
            {
                let id = self.turn_id.as_deref().or(message.id.as_deref());
                let call = transcript.build_call(id, timestamp, Trigger::User)?;
                let directory = Some(paths::get_parent(Path::new(file)).into());
                transcript.calls.push(SkillCall { name: Some(name.into()), directory, ..call });
            }
        }
        Ok(())
    }

    fn add_tool_call(
        &mut self,
        Record { timestamp, payload: tool_call }: Record<ToolCall>,
        call_id: Option<String>,
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord> {
        let commands = match (tool_call.name.as_deref(), tool_call.arguments, tool_call.input) {
            (Some(name), Some(arguments), _) if SHELL_TOOLS.contains(&name) => {
                vec![serde_json::from_str(&arguments)?]
            }
            (Some("exec"), _, Some(source)) => find_code_mode_commands(&source),
            _ => Vec::from_iter(tool_call.action),
        };
        let mut accesses = Vec::new();
        for ShellCommand { command, workdir } in commands {
            let script = format_script(command.unwrap_or_default());
            let session_directory = transcript.working_directory.clone().unwrap_or_default();
            let directory = session_directory.join(workdir.unwrap_or_default());
            for access in find_skill_accesses(self.environment, &script, &directory) {
                let id = self.turn_id.as_deref().or(call_id.as_deref());
                let mut call = transcript.build_call(id, timestamp, Trigger::Model)?;
                call.directory = Some(access.directory.clone());
                call.invocation.is_inferred = true;
                accesses.push((transcript.calls.len(), access));
                transcript.calls.push(call);
            }
        }
        if let Some(call_id) = call_id.filter(|_| !accesses.is_empty()) {
            self.pending_calls.insert(call_id, accesses);
        }
        Ok(())
    }
}

/// The script of `["bash", "-lc", SCRIPT]`, or the command line of any other argument list.
fn format_script(command: Content<String>) -> String {
    match command.blocks.as_slice() {
        [] => command.text,
        [_, .., flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => {
            script.clone()
        }
        words => Vec::from_iter(words.iter().map(|word| quote_shell_word(word))).join(" "),
    }
}

/// The commands in `source` of the form `exec_command({cmd: "…", workdir: "…"})`.
fn find_code_mode_commands(source: &str) -> Vec<ShellCommand> {
    let parse_call = |arguments: &str| ShellCommand {
        command: find_property(arguments, "cmd").map(|text| Content { text, blocks: Vec::new() }),
        workdir: find_property(arguments, "workdir"),
    };
    source.split("exec_command(").skip(1).map(parse_call).collect()
}

/// The value of the JavaScript property `key` in `source`, if that is a string literal.
fn find_property(source: &str, key: &str) -> Option<String> {
    let value = source.split_once(key)?.1.trim_start_matches(['"', '\'']).trim_start();
    let value = value.strip_prefix(':')?.trim_start();
    match value.chars().next()? {
        quote @ ('\'' | '`') => value.split(quote).nth(1).map(String::from),
        _ => serde_json::Deserializer::from_str(value).into_iter().next()?.ok(),
    }
}

/// Clears the directory of each access that `output` shows to have failed, so that it matches no
/// skill. A script that ran and then failed is still a use.
fn discard_failed_accesses(accesses: IndexedAccesses, output: &Value, transcript: &mut Transcript) {
    let blocks = output.as_array().into_iter().flatten().map(|block| &block["text"]);
    let output: String = blocks.chain([output]).filter_map(Value::as_str).collect();
    let status = EXIT_STATUS_PREFIXES.iter().find_map(|prefix| output.split_once(prefix));
    if status.is_none_or(|(_, rest)| rest.trim_start().starts_with('0')) {
        return;
    }
    for (index, access) in accesses {
        let has_failed =
            access.is_sole_read || output.contains(&format!("{}: No such file", access.argument));
        if has_failed && let Some(call) = transcript.calls.get_mut(index) {
            call.directory = None;
        }
    }
}
