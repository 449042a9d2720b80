//! The parts of a Markdown text that matter to a skill: links, code, headings and inline commands.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use rustc_hash::FxHashMap;

use crate::util::text;
use crate::util::text::Span;

/// CommonMark's limit on a link's label.
const MAX_LABEL_LENGTH: usize = 1000;
/// Bytes of an HTML tag that are searched for its link.
const MAX_TAG_LENGTH: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub links: Vec<Link>,
    /// In order, and never overlapping.
    pub literals: Vec<Literal>,
    /// The anchor of each heading, as GitHub makes them.
    pub anchors: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub destination: String,
    /// The destination as written, in the link or its definition; failing that, the whole of either.
    pub span: Span,
}

/// Code or a comment, whose content is not parsed as Markdown.
#[derive(Clone, Debug)]
pub struct Literal {
    /// With its backticks or fences.
    pub span: Span,
    pub kind: LiteralKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    CodeSpan,
    /// Contains the first word after the fence, in lower case.
    Fenced(String),
    Indented,
    Comment,
}

impl Outline {
    /// Parses `text[start..]` as CommonMark. Spans are offsets into `text`.
    pub fn parse(text: &str, start: usize) -> Self {
        let mut outline = Self::default();
        let mut heading = None::<String>;
        let mut anchor_counts = FxHashMap::<String, usize>::default();
        let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
        let mut events = Parser::new_ext(&text[start..], options).into_offset_iter();
        while let Some((event, span)) = events.next() {
            let span = start + span.start..start + span.end;
            if let (Some(title), Event::Text(fragment) | Event::Code(fragment)) =
                (&mut heading, &event)
            {
                title.push_str(fragment);
            }
            let kind = match event {
                Event::Code(_) => LiteralKind::CodeSpan,
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => LiteralKind::Indented,
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => LiteralKind::Fenced(
                    info.split_whitespace().next().unwrap_or_default().to_lowercase(),
                ),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)
                    if text[span.clone()].trim_start().starts_with("<!--") =>
                {
                    LiteralKind::Comment
                }
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    for (offset, destination) in scan_html_destinations(&text[span.clone()]) {
                        let span = span.start + offset..span.start + offset + destination.len();
                        outline.links.push(Link { destination: destination.into(), span });
                    }
                    continue;
                }
                Event::Start(
                    Tag::Link { link_type, dest_url, id, .. }
                    | Tag::Image { link_type, dest_url, id, .. },
                ) => {
                    let definition = events
                        .reference_definitions()
                        .get(&id)
                        .map(|item| start + item.span.start..start + item.span.end);
                    let span = definition.unwrap_or(span);
                    let url_offset = text[span.clone()].rfind(&*dest_url);
                    let span = url_offset.map_or(span.clone(), |offset| {
                        span.start + offset..span.start + offset + dest_url.len()
                    });
                    if link_type != LinkType::Email {
                        outline.links.push(Link { destination: dest_url.into_string(), span });
                    }
                    continue;
                }
                Event::Start(Tag::Heading { .. }) => {
                    heading = Some(String::new());
                    continue;
                }
                Event::End(TagEnd::Heading(_)) => {
                    let anchor = build_anchor(&heading.take().unwrap_or_default());
                    let occurrence_count = anchor_counts.entry(anchor.clone()).or_default();
                    outline.anchors.push(if *occurrence_count == 0 {
                        anchor
                    } else {
                        format!("{anchor}-{occurrence_count}")
                    });
                    *occurrence_count += 1;
                    continue;
                }
                _ => continue,
            };
            outline.literals.push(Literal { span, kind });
        }
        outline
    }

    /// The code or comment that contains `offset`.
    pub fn find_literal_at(&self, offset: usize) -> Option<&Literal> {
        let next = self.literals.partition_point(|literal| literal.span.end <= offset);
        self.literals.get(next).filter(|literal| literal.span.contains(&offset))
    }
}

fn build_anchor(title: &str) -> String {
    let characters = title
        .trim()
        .chars()
        .filter(|&character| character.is_alphanumeric() || matches!(character, ' ' | '-' | '_'));
    characters
        .flat_map(char::to_lowercase)
        .map(|character| if character == ' ' { '-' } else { character })
        .collect()
}

/// A superset of the link destinations in an [`Outline`] of `text`, found without parsing.
pub fn scan_link_destinations(text: &str) -> impl Iterator<Item = &str> {
    let html_destinations = scan_html_destinations(text).map(|(_, destination)| destination);
    let markdown_destinations = memchr::memchr_iter(b']', text.as_bytes()).filter_map(|offset| {
        let is_definition = || {
            let preceding_text =
                &text[text.floor_char_boundary(offset.saturating_sub(MAX_LABEL_LENGTH))..offset];
            text::find_line_at(preceding_text, preceding_text.len())
                .text
                .trim_start_matches([' ', '>', '-', '*', '\t'])
                .starts_with('[')
        };
        let rest = match text.as_bytes().get(offset + 1)? {
            b'(' => &text[offset + 2..],
            b':' if is_definition() => &text[offset + 2..],
            _ => return None,
        };
        let rest = rest[..rest.floor_char_boundary(512)].trim_start();
        rest.split([')', ' ', '\n', '\r']).next()
    });
    markdown_destinations.chain(html_destinations)
}

/// The offset and the value of the quoted `href` of each `<a>`, and `src` of each `<img>`.
fn scan_html_destinations(text: &str) -> impl Iterator<Item = (usize, &str)> {
    memchr::memchr_iter(b'<', text.as_bytes()).filter_map(|offset| {
        let attribute = match text.as_bytes()[offset + 1..] {
            [b'a', b' ', ..] => " href=",
            [b'i', b'm', b'g', b' ', ..] => " src=",
            _ => return None,
        };
        let window = &text[offset..text.floor_char_boundary(offset + MAX_TAG_LENGTH)];
        let tag = window.split('>').next()?;
        let quote_offset = tag.find(attribute)? + attribute.len();
        let quote =
            tag[quote_offset..].chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        let (destination, _) = tag[quote_offset + 1..].split_once(quote)?;
        Some((offset + quote_offset + 1, destination))
    })
}

/// A command that Claude Code runs without confirmation whenever the skill is invoked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineCommand<'a> {
    pub command: &'a str,
    /// The whole directive, from the start of the text that was given.
    pub span: Span,
    /// Whether it is a fence marked `!`, rather than an exclamation mark and backticks.
    pub is_block: bool,
}

/// Finds the inline commands in `body` as Claude Code does: also in code blocks and comments.
pub fn find_inline_commands(body: &str) -> Vec<InlineCommand<'_>> {
    let mut commands = Vec::new();
    let mut consumed_end = 0;
    for offset in memchr::memchr_iter(b'!', body.as_bytes()) {
        let (before, after) = (&body[..offset], &body[offset + 1..]);
        if offset < consumed_end {
            continue;
        }
        let (start, open, close) = if before.ends_with("```") {
            (offset - 3, offset + 1, "```")
        } else if after.starts_with('`')
            && before.chars().next_back().is_none_or(char::is_whitespace)
        {
            (offset, offset + 2, "`")
        } else {
            continue;
        };
        let Some(length) = body[open..].find(close) else { continue };
        consumed_end = open + length + close.len();
        let command = body[open..open + length].trim();
        if !command.is_empty() {
            commands.push(InlineCommand {
                command,
                span: start..consumed_end,
                is_block: start < offset,
            });
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outline_ignores_links_in_code() {
        let outline =
            Outline::parse("[a](a.md) `[b](b.md)` [c][r]\n\n~~~\n[d](d.md)\n~~~\n\n[r]: c.md\n", 0);
        let destinations: Vec<_> =
            outline.links.iter().map(|link| link.destination.as_str()).collect();
        assert_eq!(destinations, ["a.md", "c.md"]);
    }

    #[test]
    fn outline_numbers_repeated_headings() {
        assert_eq!(
            Outline::parse("# Use `x`: now!\n# Use x now\n", 0).anchors,
            ["use-x-now", "use-x-now-1"]
        );
    }

    #[test]
    fn inline_command_requires_preceding_whitespace() {
        let commands =
            find_inline_commands("Shout `ready!` and `pour`. !`date` a=!`no`\n```!\nls\n```");
        assert_eq!(commands.iter().map(|item| item.command).collect::<Vec<_>>(), ["date", "ls"]);
    }
}
