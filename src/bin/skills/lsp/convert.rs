//! Converts the library's findings, actions and completions to the protocol's types.

use gen_lsp_types::{
    Code, CodeAction, CodeActionKind, CompletionItem, CompletionItemKind, CompletionItemTextEdit,
    Diagnostic, DiagnosticSeverity, Documentation, MarkupContent, MarkupKind, Message, Position,
    Range, TextEdit, WorkspaceEdit,
};
use skills::lint::{Finding, Severity};
use skills::ops::editor::{Completion, CompletionKind, EditAction, iter_locations};
use skills::util::text::escape_invisible;

use super::capabilities::FIX_ALL_KIND;
use super::document::Document;

/// One for each location of each finding.
pub fn build_diagnostics(document: &Document, findings: &[Finding]) -> Vec<Diagnostic> {
    let locations = findings.iter().flat_map(iter_locations);
    locations.map(|location| build_diagnostic(document, &location)).collect()
}

fn build_diagnostic(document: &Document, finding: &Finding) -> Diagnostic {
    let message = finding.format_full_message();
    let message =
        format!("{}\nhelp: {}", escape_invisible(&message), escape_invisible(&finding.help));
    Diagnostic {
        range: document.to_range(&finding.span),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(finding.rule.name.into())),
        source: Some("skills".into()),
        message: Message::String(message),
        ..Diagnostic::default()
    }
}

pub fn get_action_kind(action: &EditAction) -> &'static str {
    if action.finding.is_some() { "quickfix" } else { FIX_ALL_KIND }
}

pub fn build_code_action(document: &Document, action: EditAction) -> CodeAction {
    let kind = CodeActionKind::Custom(get_action_kind(&action).into());
    let mut edits = Vec::new();
    if action.removes_byte_order_mark {
        let range = Range { start: Position::default(), ..document.to_range(&(0..0)) };
        edits.push(TextEdit { range, new_text: String::new() });
    }
    for (span, new_text) in action.edits {
        edits.push(TextEdit { range: document.to_range(&span), new_text });
    }
    let changes = Some([(document.uri.clone(), edits)].into());
    CodeAction {
        title: escape_invisible(&action.title).into(),
        kind: Some(kind),
        is_preferred: Some(action.is_safe_fix && action.finding.is_some()),
        diagnostics: action.finding.map(|finding| vec![build_diagnostic(document, &finding)]),
        edit: Some(WorkspaceEdit { changes, ..WorkspaceEdit::default() }),
        ..CodeAction::default()
    }
}

pub fn build_completion_item(range: Range, completion: Completion) -> CompletionItem {
    let edit = TextEdit { range, new_text: completion.new_text };
    CompletionItem {
        label: completion.label,
        kind: Some(match completion.kind {
            CompletionKind::Key => CompletionItemKind::Property,
            CompletionKind::Value => CompletionItemKind::EnumMember,
            CompletionKind::Tool => CompletionItemKind::Function,
            CompletionKind::File => CompletionItemKind::File,
            CompletionKind::Heading => CompletionItemKind::Reference,
            CompletionKind::Skill => CompletionItemKind::Module,
        }),
        detail: completion.detail,
        documentation: completion
            .documentation
            .map(|markdown| Documentation::MarkupContent(build_markdown(markdown.into()))),
        text_edit: Some(CompletionItemTextEdit::TextEdit(edit)),
        ..CompletionItem::default()
    }
}

pub fn build_markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}
