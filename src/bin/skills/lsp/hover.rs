//! Renders hover facts as Markdown, in which a user's text stays text.

use skills::ops::editor::{AgentListing, FieldDocs, HoverFacts};
use skills::util::text::{
    collapse_whitespace, escape_invisible, escape_invisible_multiline, escape_markdown,
    format_byte_size, format_count,
};

pub fn render_hover(facts: HoverFacts) -> String {
    let paragraphs = match facts {
        HoverFacts::Field { docs, listings } => {
            render_field(docs).into_iter().chain(listings.iter().flat_map(render_listing)).collect()
        }
        HoverFacts::Tool { name, pattern, is_denied } => {
            let calls = match pattern {
                Some(pattern) => format!("the calls that match **{}**", escape_text(&pattern)),
                None => "every call".into(),
            };
            let effect = if is_denied { "denies" } else { "pre-approves" };
            vec![
                format!("`{name}`: tool"),
                format!("While the skill is active, Claude Code {effect} {calls}."),
            ]
        }
        HoverFacts::RetiredTool { name, successor } => {
            vec![format!("Claude Code no longer has `{name}`. Its successor is `{successor}`.")]
        }
        HoverFacts::File { display_path, size, token_count } => {
            let mut cost = format_byte_size(size);
            if let Some(token_count) = token_count {
                cost += &format!(", {} when the model reads it", format_tokens(token_count));
            }
            vec![format!("**{}**", escape_text(&display_path)), cost]
        }
        HoverFacts::Skill { display_path, description, body_token_count } => vec![
            format!("**{}**", escape_text(&display_path)),
            description.as_deref().map_or("It has no description.".into(), escape_text),
            format!("Its body is {}.", format_tokens(body_token_count)),
        ],
    };
    paragraphs.join("\n\n")
}

fn render_field(docs: FieldDocs) -> Vec<String> {
    let mut paragraphs =
        vec![format!("`{}`: {}", docs.key, docs.get_type_name()), docs.summary.into()];
    if !docs.get_choices().is_empty() {
        paragraphs.push(format!("Values: `{}`", docs.get_choices().join("`, `")));
    }
    paragraphs
}

fn render_listing(listing: &AgentListing) -> Vec<String> {
    let cost = match listing.line {
        Some(_) => format!("{} in every request", format_tokens(listing.token_count)),
        None => "not listed for the model".into(),
    };
    let mut heading = format!("**{}**: {cost}.", listing.agent_names.join(", "));
    if let Some(note) = &listing.note {
        heading += &format!(" {}", escape_text(note));
    }
    std::iter::once(heading).chain(listing.line.as_deref().map(render_code_block)).collect()
}

/// The fence is longer than any run of backticks in `text`.
fn render_code_block(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", escape_invisible_multiline(text))
}

fn escape_text(text: &str) -> String {
    escape_markdown(&escape_invisible(&collapse_whitespace(text)))
}

fn format_tokens(token_count: usize) -> String {
    format!("about {}", format_count(token_count, "token"))
}
