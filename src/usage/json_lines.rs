//! Streams a JSON Lines file in bounded memory, so that a reader parses only the lines it needs.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;
use std::{fmt, mem};

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::transcript::{FileResult, InvalidRecord, Transcript};

const BUFFER_BYTES: usize = 128 << 10;
/// The strings of a longer line are shortened. If it is still longer, it is skipped.
const MAX_LINE_BYTES: usize = 1 << 20;
/// The names and paths that a reader needs are at the start of a string.
const MAX_STRING_BYTES: usize = 4 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

static TIMESTAMP_KEY: Prefilter = Prefilter::new(|| build_finders(&[r#""timestamp""#]));

pub(super) type Prefilter = LazyLock<Vec<Finder<'static>>>;

pub(super) fn build_finders(needles: &[&'static str]) -> Vec<Finder<'static>> {
    needles.iter().map(|needle| Finder::new(*needle)).collect()
}

pub(super) fn contains_any(line: &[u8], finders: &[Finder]) -> bool {
    finders.iter().any(|finder| finder.find(line).is_some())
}

/// The tool calls that have no result yet, each with a `T`.
pub(super) struct PendingCalls<T> {
    /// The key of the call's id in its result.
    id_key: Finder<'static>,
    calls: Vec<(String, T)>,
}

impl<T> PendingCalls<T> {
    /// A call of an interrupted session never gets a result.
    const MAX_CALLS: usize = 16;

    pub fn new(id_key: &'static str) -> Self {
        Self { id_key: Finder::new(id_key), calls: Vec::new() }
    }

    pub fn insert(&mut self, id: String, value: T) {
        if self.calls.len() == Self::MAX_CALLS {
            self.calls.remove(0);
        }
        self.calls.push((id, value));
    }

    pub fn remove(&mut self, id: &str) -> Option<T> {
        let index = self.calls.iter().position(|(pending_id, _)| pending_id == id)?;
        Some(self.calls.remove(index).1)
    }

    /// Whether `line` has the id of a pending call. It takes one pass for any number of calls.
    pub fn is_mentioned_in(&self, line: &[u8]) -> bool {
        !self.calls.is_empty()
            && self.id_key.find_iter(line).any(|offset| {
                let rest = &line[offset + self.id_key.needle().len()..];
                let value = rest.split(|&byte| byte == b'"').nth(1);
                self.calls.iter().any(|(id, _)| Some(id.as_bytes()) == value)
            })
    }
}

/// The state of one agent's reader within one file.
pub(super) trait RecordParser {
    /// A quick test, without parsing, of whether `line` may be relevant.
    fn is_candidate(&self, line: &[u8]) -> bool;

    fn parse_record(
        &mut self,
        line: &[u8],
        transcript: &mut Transcript,
    ) -> Result<(), InvalidRecord>;
}

/// Adds `transcript` to `result`, with the records of `input` up to its end or the first I/O error.
pub(super) fn read_records(
    input: impl Read,
    mut parser: impl RecordParser,
    mut transcript: Transcript,
    result: &mut FileResult,
) -> io::Result<()> {
    let mut lines = LineReader::new(input);
    let (mut line, mut last_timed_line) = (Vec::new(), Vec::new());
    let outcome = loop {
        match lines.read_line(&mut line) {
            Ok(true) => {}
            end => break end.map(drop),
        }
        let record = trim_line(&line);
        if record.is_empty() {
            continue;
        }
        let is_object = record.starts_with(b"{") && record.ends_with(b"}");
        if !is_object
            || line.len() > MAX_LINE_BYTES
            || parser.is_candidate(record) && parser.parse_record(record, &mut transcript).is_err()
        {
            result.skipped_record_count += 1;
        } else if contains_any(record, &TIMESTAMP_KEY) {
            if transcript.period.is_none() {
                transcript.extend_period(parse_timestamp(record));
            }
            mem::swap(&mut line, &mut last_timed_line);
        }
    };
    transcript.extend_period(parse_timestamp(trim_line(&last_timed_line)));
    result.transcripts.push(transcript);
    outcome
}

fn trim_line(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

fn parse_timestamp(record: &[u8]) -> Option<Timestamp> {
    #[derive(Deserialize)]
    struct TimedRecord {
        timestamp: Timestamp,
    }
    serde_json::from_slice::<TimedRecord>(record).ok().map(|record| record.timestamp)
}

pub(super) struct LineReader<R>(BufReader<R>);

impl<R: Read> LineReader<R> {
    pub fn new(input: R) -> Self {
        Self(BufReader::with_capacity(BUFFER_BYTES, input))
    }

    /// Replaces `line` with the next line, and returns false at the end of the input. `line` is
    /// incomplete if it is longer than `MAX_LINE_BYTES`.
    pub fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        line.clear();
        let mut shortener = None;
        loop {
            let buffer = self.0.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!line.is_empty());
            }
            let newline_offset = memchr::memchr(b'\n', buffer);
            let chunk = &buffer[..newline_offset.unwrap_or(buffer.len())];
            if shortener.is_none() && line.len() + chunk.len() > MAX_LINE_BYTES {
                shortener.insert(StringShortener::default()).append(&mem::take(line), line);
            }
            match &mut shortener {
                None => line.extend_from_slice(chunk),
                Some(shortener) if line.len() <= MAX_LINE_BYTES => shortener.append(chunk, line),
                Some(_) => {}
            }
            let consumed_length = chunk.len() + usize::from(newline_offset.is_some());
            self.0.consume(consumed_length);
            if newline_offset.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Copies JSON text, with each string truncated to about `MAX_STRING_BYTES`.
#[derive(Default)]
struct StringShortener {
    /// The bytes that were copied of the current string. `None` outside a string.
    string_length: Option<usize>,
    follows_backslash: bool,
    /// The digits that remain of a `\u` escape sequence.
    hex_digit_count: u8,
    is_skipping: bool,
}

impl StringShortener {
    fn append(&mut self, mut input: &[u8], output: &mut Vec<u8>) {
        while let Some((&byte, rest)) = input.split_first() {
            input = rest;
            let is_escaped = self.follows_backslash;
            self.follows_backslash = byte == b'\\' && !is_escaped;
            if byte == b'"' && !is_escaped {
                *self = Self { string_length: self.string_length.xor(Some(0)), ..Self::default() };
            } else if let Some(length) = &mut self.string_length {
                let is_in_escape = is_escaped || self.hex_digit_count > 0;
                let is_continuation_byte = byte & 0xc0 == 0x80;
                self.is_skipping |=
                    *length >= MAX_STRING_BYTES && !is_in_escape && !is_continuation_byte;
                self.hex_digit_count = match byte {
                    b'u' if is_escaped => 4,
                    _ => self.hex_digit_count.saturating_sub(1),
                };
                *length += 1;
            }
            if !self.is_skipping {
                output.push(byte);
            } else if !self.follows_backslash {
                input = &input[memchr::memchr2(b'"', b'\\', input).unwrap_or(input.len())..];
            }
        }
    }
}

/// A string or a list of blocks. Unlike `String`, it accepts the unpaired surrogates that JavaScript
/// writes when it truncates a text.
pub(super) struct Content<Block> {
    pub text: String,
    pub blocks: Vec<Block>,
}

/// A string that may be invalid Unicode.
pub(super) type LossyText = Content<serde::de::IgnoredAny>;

impl<Block> Default for Content<Block> {
    fn default() -> Self {
        Self { text: String::new(), blocks: Vec::new() }
    }
}

impl<'de, Block: Deserialize<'de>> Deserialize<'de> for Content<Block> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl<'de, Block: Deserialize<'de>> Visitor<'de> for Content<Block> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or an array")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self { text: String::from_utf8_lossy(bytes).into(), ..self })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self, A::Error> {
        Ok(Self { blocks: Vec::deserialize(SeqAccessDeserializer::new(blocks))?, ..self })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::util::test_strategy::{build_config, build_token_strategy};

    proptest! {
        #![proptest_config(build_config(128))]

        #[test]
        fn shortened_json_is_valid_at_any_chunk_size(
            text in build_token_strategy("\"|\\|\u{1}|\n|u|é|abc"),
            chunk_size in 1..64_usize,
        ) {
            let text = text.repeat(2 * MAX_STRING_BYTES / text.len() + 1);
            let json = serde_json::to_vec(&[&text, "last"]).unwrap();
            let (mut shortener, mut output) = (StringShortener::default(), Vec::new());
            for chunk in json.chunks(chunk_size) {
                shortener.append(chunk, &mut output);
            }
            let [first, last]: [String; 2] = serde_json::from_slice(&output).unwrap();
            prop_assert!(output.len() < MAX_STRING_BYTES + 32);
            prop_assert!(text.starts_with(&first));
            prop_assert_eq!(last, "last");
        }
    }
}
