//! The requests about a position in a document. Each returns `None` where it has no answer.

use std::path::Path;

use gen_lsp_types::{
    CodeAction, CodeActionParams, CompletionItem, Contents, Hover, Location, Position, Range,
};
use skills::ops::editor::EditorSession;

use super::document::{self, Document};
use super::{convert, hover};

pub struct DocumentRequest<'a> {
    pub session: &'a mut EditorSession,
    pub path: &'a Path,
    pub document: &'a Document,
}

impl DocumentRequest<'_> {
    pub fn list_completions(self, position: Position) -> Option<Vec<CompletionItem>> {
        let view = self.session.view_buffer(self.path)?;
        let completions = view.list_completions(self.document.to_offset(position));
        let range = self.document.to_range(&completions.span);
        let items = completions.items.into_iter();
        Some(items.map(|item| convert::build_completion_item(range, item)).collect())
    }

    pub fn find_hover(self, position: Position) -> Option<Hover> {
        let view = self.session.view_buffer(self.path)?;
        let (span, facts) = view.find_hover(self.document.to_offset(position))?;
        Some(Hover {
            contents: Contents::MarkupContent(convert::build_markdown(hover::render_hover(facts))),
            range: Some(self.document.to_range(&span)),
        })
    }

    pub fn find_definition(self, position: Position) -> Option<Location> {
        let view = self.session.view_buffer(self.path)?;
        let definition = view.find_definition(self.document.to_offset(position))?;
        let start = Position { line: definition.line_index as u32, character: 0 };
        let uri = document::build_file_uri(&definition.file)?;
        Some(Location { uri, range: Range { start, end: start } })
    }

    pub fn list_code_actions(self, params: &CodeActionParams) -> Option<Vec<CodeAction>> {
        let span =
            self.document.to_offset(params.range.start)..self.document.to_offset(params.range.end);
        let mut actions = self.session.list_actions(self.path, &span)?;
        if let Some(kinds) = &params.context.only {
            // A kind also selects its subkinds: `source.fixAll` selects `source.fixAll.skills`.
            let prefixes: Vec<_> = kinds.iter().map(|kind| format!("{}.", kind.as_str())).collect();
            actions.retain(|action| {
                let kind = format!("{}.", convert::get_action_kind(action));
                prefixes.iter().any(|prefix| kind.starts_with(prefix))
            });
        }
        let actions = actions.into_iter();
        Some(actions.map(|action| convert::build_code_action(self.document, action)).collect())
    }
}
