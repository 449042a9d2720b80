//! OpenCode: the `part` table of the SQLite database `opencode.db`.
//!
//! The model calls the `skill` tool. A typed command leaves only the skill's text as the prompt, so
//! that use is inferred. A forked session copies its parts under new ids, but with the same times.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row};
use serde::Deserialize;
use url::Url;

use super::{ReadRequest, Reader, has_extension};
use crate::agents::BaseDirectory;
use crate::config::Environment;
use crate::usage::json_lines::{LossyText, Prefilter, build_finders, contains_any};
use crate::usage::transcript::{FileResult, InvalidRecord, SkillCall, Transcript, Trigger};
use crate::util::paths;

pub(super) const READER: Reader = Reader {
    agent_id: "opencode",
    locate_roots,
    max_depth: 1,
    // A prerelease channel has its own `opencode-CHANNEL.db`.
    is_transcript: |path| {
        has_extension(path, "db") && paths::get_file_name(path).starts_with("opencode")
    },
    read: |request, result| {
        let uri = Url::from_file_path(request.path).map_err(|()| io::ErrorKind::InvalidFilename)?;
        let connection = open_database(request.path, &uri).map_err(io::Error::other)?;
        read_database(&connection, request, result).map_err(io::Error::other)
    },
};

const XDG_DATA: BaseDirectory = BaseDirectory::from_variable("XDG_DATA_HOME", ".local/share");
const DIRECTORY_PREFIX: &str = "Base directory for this skill: ";
/// SQLite loads a whole value into memory.
const MAX_PART_BYTES: i64 = 16 << 20;
const LOCKLESS_VFS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

static PREFILTER: Prefilter = Prefilter::new(|| build_finders(&[r#""skill""#, DIRECTORY_PREFIX]));

#[derive(Deserialize)]
struct Part {
    r#type: String,
    tool: Option<String>,
    text: Option<LossyText>,
}

#[derive(Deserialize)]
struct ToolPart {
    #[serde(rename = "callID")]
    call_id: Option<String>,
    state: ToolState,
}

#[derive(Deserialize)]
struct ToolState {
    status: String,
    input: Option<SkillReference>,
    metadata: Option<SkillReference>,
    time: Option<ToolTime>,
}

#[derive(Deserialize)]
struct SkillReference {
    name: Option<String>,
    dir: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ToolTime {
    start: i64,
}

fn locate_roots(environment: &Environment) -> Vec<PathBuf> {
    let directory = XDG_DATA.resolve_path(environment).join("opencode");
    vec![
        environment
            .get_variable("OPENCODE_DB")
            .map_or(directory.clone(), |file| directory.join(file)),
    ]
}

/// A plain read-only connection would create the `-wal` and `-shm` files, and write to the latter.
fn open_database(path: &Path, uri: &Url) -> rusqlite::Result<Connection> {
    let real_path = path.canonicalize().unwrap_or_else(|_| path.into());
    let has_sibling = |suffix: &str| {
        let mut sibling = real_path.clone().into_os_string();
        sibling.push(suffix);
        Path::new(&sibling).exists()
    };
    let open = |query: &str| {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Connection::open_with_flags(format!("{uri}?{query}"), flags)
    };
    if !has_sibling("-wal") {
        return open("immutable=1");
    }
    if has_sibling("-shm") {
        return open("readonly_shm=1");
    }
    // Without `-shm` no process has the log open. In exclusive mode its index is built in memory.
    let connection = open(&format!("vfs={LOCKLESS_VFS}"))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

fn read_database(
    connection: &Connection,
    request: &ReadRequest,
    result: &mut FileResult,
) -> rusqlite::Result<()> {
    let mut sessions = HashMap::<String, Transcript>::new();
    let outcome = read_parts(connection, request, &mut sessions, result);
    let mut statement = connection.prepare("SELECT * FROM session")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let Some(mut transcript) = sessions.remove(&row.get::<_, String>("id")?) else { continue };
        let directory = row.get::<_, String>("directory").ok().map(PathBuf::from);
        for call in &mut transcript.calls {
            call.invocation.working_directory.clone_from(&directory);
        }
        result.transcripts.push(Transcript { working_directory: directory, ..transcript });
    }
    result.transcripts.extend(sessions.into_values());
    outcome
}

fn read_parts(
    connection: &Connection,
    request: &ReadRequest,
    sessions: &mut HashMap<String, Transcript>,
    result: &mut FileResult,
) -> rusqlite::Result<()> {
    let mut statement = connection
        .prepare("SELECT * FROM part WHERE octet_length(data) <= ?1 ORDER BY rowid DESC")?;
    let mut rows = statement.query([MAX_PART_BYTES])?;
    let mut total_size = 0;
    while let Some(row) = rows.next()? {
        if request.options.max_bytes.is_some_and(|max_bytes| total_size >= max_bytes) {
            result.is_partial = true;
            return Ok(());
        }
        let data = row.get_ref("data")?.as_bytes().unwrap_or_default();
        total_size += data.len() as u64;
        let transcript = sessions.entry(row.get("session_id")?).or_default();
        transcript.extend_period(get_creation_time(row));
        if !data.trim_ascii_end().ends_with(b"}")
            || contains_any(data, &PREFILTER)
                && parse_part(connection, row, data, transcript).is_err()
        {
            result.skipped_record_count += 1;
        }
    }
    let count_query = "SELECT count(*) FROM part WHERE octet_length(data) > ?1";
    let oversize_count: u32 =
        connection.query_row(count_query, [MAX_PART_BYTES], |row| row.get(0))?;
    result.skipped_record_count += oversize_count as usize;
    Ok(())
}

fn parse_part(
    connection: &Connection,
    row: &Row,
    data: &[u8],
    transcript: &mut Transcript,
) -> Result<(), InvalidRecord> {
    let part: Part = serde_json::from_slice(data)?;
    if part.r#type == "tool" && part.tool.as_deref() == Some("skill") {
        let ToolPart { call_id, state } = serde_json::from_slice(data)?;
        if state.status != "completed" {
            return Ok(());
        }
        let time = state.time.and_then(|time| Timestamp::from_millisecond(time.start).ok());
        let mut call =
            transcript.build_call(None, time.or(get_creation_time(row)), Trigger::Model)?;
        // Some providers number the calls of each response from zero.
        call.id.push_str(&call_id.unwrap_or_default());
        call.name = Some(state.input.and_then(|input| input.name).ok_or(InvalidRecord)?);
        call.directory = state.metadata.and_then(|metadata| metadata.dir);
        transcript.calls.push(call);
    } else if part.r#type == "text"
        && let Some(directory) =
            part.text.as_ref().and_then(|text| find_skill_directory(&text.text))
    {
        let (is_from_user, time) = read_message(connection, row).unwrap_or((true, None));
        if is_from_user {
            let mut call =
                transcript.build_call(None, time.or(get_creation_time(row)), Trigger::User)?;
            call.invocation.is_inferred = true;
            transcript.calls.push(SkillCall { directory: Some(directory.into()), ..call });
        }
    }
    Ok(())
}

/// The directory in the lines that OpenCode appends to the body of a skill.
fn find_skill_directory(prompt: &str) -> Option<&str> {
    let (_, footer) = prompt.rsplit_once(&format!("\n{DIRECTORY_PREFIX}"))?;
    let (directory, rest) = footer.split_once('\n').unwrap_or((footer, ""));
    (rest.is_empty() || rest.starts_with("Relative paths in this skill")).then_some(directory)
}

/// Whether the user sent the message of the part in `row`, and its time.
fn read_message(connection: &Connection, row: &Row) -> rusqlite::Result<(bool, Option<Timestamp>)> {
    let query = "SELECT data ->> 'role' IS 'user', time_created FROM message WHERE id = ?1";
    let message_id: String = row.get("message_id")?;
    connection.query_row(query, [message_id], |row| Ok((row.get(0)?, get_creation_time(row))))
}

fn get_creation_time(row: &Row) -> Option<Timestamp> {
    Timestamp::from_millisecond(row.get("time_created").ok()?).ok()
}
