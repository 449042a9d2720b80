//! One skill as data, parsed once, with error recovery.
//!
//! An invalid skill still parses. How each agent parses the same bytes is in [`crate::agents`].

pub mod edit;
pub use edit::{EditError, with_field, with_name, with_standard_file_name};
pub mod capabilities;
pub mod discovery;
pub mod exclusion;
pub mod fence;
pub mod files;
pub mod frontmatter;
pub mod markdown;
pub mod name;
pub mod pattern;
pub mod recover;
pub mod scaffold;
pub mod tokens;
pub mod tools;
pub mod yaml;

use std::borrow::Cow;
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use files::SkillFiles;
pub use frontmatter::Frontmatter;
pub use name::Owner;

use crate::config::hard_limits;
use crate::util::text::{Encoding, Span};
use crate::util::{paths, text};

pub const SKILL_FILE: &str = "SKILL.md";

/// Enough for nearly every real frontmatter and the line after it.
const HEAD_BYTES: u64 = 2048;

/// Whether a file name is `SKILL.md` in any letter case.
pub fn is_skill_file(name: &str) -> bool {
    name.eq_ignore_ascii_case(SKILL_FILE)
}

#[derive(Clone, Debug)]
pub struct Skill {
    /// The Markdown file, with symlinks unresolved.
    pub path: PathBuf,
    /// The decoded text, which every span points into. It is a prefix unless `is_complete`.
    pub text: String,
    pub encoding: Encoding,
    /// Bytes in the whole file.
    pub size: u64,
    pub is_complete: bool,
    pub frontmatter: Frontmatter,
}

impl Skill {
    /// Reads the file, up to [`hard_limits::MAX_PARSED_BYTES`].
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::read_sized(path, text::get_regular_file_size(path)?, true)
    }

    /// Reads no further than the frontmatter and the first line of the body need.
    pub fn read_head(path: &Path) -> io::Result<Self> {
        Self::read_sized(path, text::get_regular_file_size(path)?, false)
    }

    /// As [`Self::read`] or [`Self::read_head`], for a regular file of a known `size`.
    pub fn read_sized(path: &Path, size: u64, includes_body: bool) -> io::Result<Self> {
        let read_limit =
            size.min(if includes_body { hard_limits::MAX_PARSED_BYTES } else { HEAD_BYTES });
        let mut bytes = Vec::with_capacity(read_limit as usize);
        fs_err::File::open(path)?.take(read_limit).read_to_end(&mut bytes)?;
        let skill = Self::parse(path.into(), &bytes, size);
        let has_complete_head =
            || skill.frontmatter.is_clean() && !skill.get_body().trim_start().is_empty();
        if includes_body || skill.is_complete || has_complete_head() {
            Ok(skill)
        } else {
            Self::read_sized(path, size, true)
        }
    }

    /// Parses a file that is already in memory.
    pub fn from_bytes(path: PathBuf, bytes: &[u8]) -> Self {
        Self::parse(
            path,
            &bytes[..bytes.len().min(hard_limits::MAX_PARSED_BYTES as usize)],
            bytes.len() as u64,
        )
    }

    fn parse(path: PathBuf, bytes: &[u8], size: u64) -> Self {
        let is_complete = bytes.len() as u64 >= size;
        // A prefix ends at a line break, so that no character or fence is split.
        let last_line = if is_complete { None } else { memchr::memrchr(b'\n', bytes) };
        let (text, encoding) = text::decode_text(last_line.map_or(bytes, |end| &bytes[..=end]));
        let frontmatter = Frontmatter::parse(&text);
        Self { path, text: text.into_owned(), encoding, size, is_complete, frontmatter }
    }

    pub fn get_directory(&self) -> &Path {
        paths::get_parent(&self.path)
    }

    pub fn get_directory_name(&self) -> Cow<'_, str> {
        paths::get_file_name(self.get_directory())
    }

    pub fn get_body_span(&self) -> Span {
        self.frontmatter.block.as_ref().map_or(0, |block| block.body)..self.text.len()
    }

    /// The Markdown after the frontmatter.
    pub fn get_body(&self) -> &str {
        &self.text[self.get_body_span()]
    }

    /// A top-level value as YAML reads it. The last of a repeated key wins.
    pub fn get(&self, key: &str) -> Option<&yaml::Node> {
        self.frontmatter.root.get(key)
    }

    /// A top-level value as the intended text, even if YAML parses it differently.
    pub fn get_text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key).and_then(|node| frontmatter::recover_text(node, &self.text))
    }

    /// The `name` in the frontmatter.
    pub fn get_name(&self) -> Option<Cow<'_, str>> {
        self.get_text("name")
    }

    pub fn get_description(&self) -> Option<Cow<'_, str>> {
        self.get_text("description")
    }

    pub fn get_category(&self) -> Option<&str> {
        let nested = self.get("metadata").and_then(|metadata| metadata.get("category"));
        nested.or_else(|| self.get("category"))?.as_scalar()
    }

    /// The entries of `allowed-tools` or `disallowed-tools`, in whichever form they are written.
    pub fn get_tools(&self, key: &str) -> Vec<String> {
        self.get(key).map(tools::parse_tools).unwrap_or_default()
    }
}
