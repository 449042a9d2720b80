//! The facts about the key, tool, file or skill at a position.

use super::field_docs::FieldDocs;
use super::listing::AgentListing;
use super::view::{BufferView, TOOL_KEYS};
use crate::agents::claude::fields::{RETIRED_TOOLS, TOOLS};
use crate::lint::FileSystem;
use crate::skill::tokens::estimate_tokens;
use crate::skill::{is_skill_file, tools};
use crate::util::paths;
use crate::util::text::{self, Encoding, Span};

pub enum HoverFacts {
    /// `listings` is empty unless the key is part of the listing.
    Field {
        docs: FieldDocs,
        listings: Vec<AgentListing>,
    },
    Tool {
        name: String,
        pattern: Option<String>,
        is_denied: bool,
    },
    RetiredTool {
        name: &'static str,
        successor: &'static str,
    },
    /// `token_count` is `None` for a binary file.
    File {
        display_path: String,
        size: u64,
        token_count: Option<usize>,
    },
    Skill {
        display_path: String,
        description: Option<String>,
        body_token_count: usize,
    },
}

impl BufferView<'_> {
    /// The facts at `offset`, and the text that they are about.
    pub fn find_hover(&self, offset: usize) -> Option<(Span, HoverFacts)> {
        let offset = self.clamp_offset(offset);
        let key = self.find_key(offset);
        let is_listed_key = matches!(key, Some(("description" | "when_to_use", _)));
        if !is_listed_key
            && let Some(hover) =
                self.describe_reference(offset).or_else(|| self.describe_tool(offset))
        {
            return Some(hover);
        }
        let (key, key_span) = key.filter(|_| self.has_skill_fields())?;
        let docs = FieldDocs::from_key(key)?;
        let listings = if is_listed_key { self.list_agent_listings() } else { Vec::new() };
        let value_span = self.file.get(key).map(|value| value.span.clone());
        let span = value_span.filter(|span| span.contains(&offset)).unwrap_or(key_span);
        Some((span, HoverFacts::Field { docs, listings }))
    }

    fn describe_reference(&self, offset: usize) -> Option<(Span, HoverFacts)> {
        let definition = self.resolve_reference(offset)?;
        let target = self.overlay.read_skill(&definition.file, None).ok()?;
        let display_path = self.get_environment().format_path(&definition.file);
        let facts = if is_skill_file(&paths::get_file_name(&definition.file)) {
            HoverFacts::Skill {
                display_path,
                description: target.get_description().map(String::from),
                body_token_count: estimate_tokens(target.get_body()),
            }
        } else {
            let is_text = target.encoding != Encoding::Invalid && target.is_complete;
            let token_count = is_text.then(|| estimate_tokens(&target.text));
            HoverFacts::File { display_path, size: target.size, token_count }
        };
        Some((definition.span, facts))
    }

    fn describe_tool(&self, offset: usize) -> Option<(Span, HoverFacts)> {
        let (key, _) = self.find_key(offset)?;
        // A subagent's `tools` restricts what it has, and approves nothing.
        if !TOOL_KEYS.contains(&key) || key == "tools" {
            return None;
        }
        let span = self.find_word(offset, "_-");
        let source = &self.file.text;
        let name = &source[span.clone()];
        if let Some(&(name, successor)) = RETIRED_TOOLS.iter().find(|(retired, _)| *retired == name)
        {
            return Some((span, HoverFacts::RetiredTool { name, successor }));
        }
        if !name.starts_with("mcp__") && TOOLS.split(' ').all(|tool| tool != name) {
            return None;
        }
        let rest = source.get(span.start..text::find_line_at(source, offset).end())?;
        let entry = tools::split_tool_list(rest).into_iter().next()?;
        let arguments = entry.strip_prefix(name)?.strip_prefix('(');
        let pattern = arguments.and_then(|arguments| Some(arguments.rsplit_once(')')?.0.into()));
        let is_denied = key != "allowed-tools";
        Some((span, HoverFacts::Tool { name: name.into(), pattern, is_denied }))
    }
}
