//! The edits that fix or suppress the findings of one buffer.

use crate::lint::{Applicability, FileRewrite, Finding, FixAction, SuppressionEditor};
use crate::skill::{Skill, is_skill_file};
use crate::util::paths;
use crate::util::text::{self, Encoding, Span};

#[derive(Default)]
pub struct EditAction {
    pub title: String,
    /// The location that it resolves; `None` for the action that applies every safe fix.
    pub finding: Option<Finding>,
    pub is_safe_fix: bool,
    /// Replacements that do not overlap.
    pub edits: Vec<(Span, String)>,
    pub removes_byte_order_mark: bool,
}

/// `finding` at each of its locations in its file.
pub fn iter_locations(finding: &Finding) -> impl Iterator<Item = Finding> {
    std::iter::once(finding).chain(&finding.repeats).map(|location| {
        let mut location = location.clone();
        location.severity = finding.severity;
        location
    })
}

/// The fixes, and then the suppressions, of each finding on a line that `span` touches.
pub fn list_quick_fixes(file: &Skill, findings: &[Finding], span: &Span) -> Vec<EditAction> {
    let start = text::find_line_at(&file.text, span.start).start;
    let end = text::find_line_at(&file.text, span.end).end();
    let editor = SuppressionEditor::new(file);
    let file_scope =
        if is_skill_file(&paths::get_file_name(&file.path)) { "skill" } else { "file" };
    let mut fixes = Vec::new();
    let mut suppressions = Vec::<EditAction>::new();
    for finding in findings {
        let mut locations = iter_locations(finding);
        let Some(location) =
            locations.find(|location| location.span.start <= end && start <= location.span.end)
        else {
            continue;
        };
        fixes.extend(build_fix(file, finding, &location));
        let Some(editor) = &editor else { continue };
        for (scope, insertion) in [
            ("line", editor.suppress_in_line(&location)),
            (file_scope, editor.suppress_in_file(&location)),
        ] {
            let Some((offset, comment)) = insertion else { continue };
            let edits = vec![(offset..offset, comment)];
            if suppressions.iter().all(|action| action.edits != edits) {
                suppressions.push(EditAction {
                    title: format!("Suppress `{}` for this {scope}", finding.rule.name),
                    finding: Some(location.clone()),
                    edits,
                    ..EditAction::default()
                });
            }
        }
    }
    fixes.extend(suppressions);
    fixes
}

/// `None` for a fix that is not an edit of the buffer's text.
fn build_fix(file: &Skill, finding: &Finding, location: &Finding) -> Option<EditAction> {
    let fix = finding.fix.as_ref()?;
    let edits = match &fix.action {
        FixAction::Splice(edits) => edits.clone(),
        FixAction::Reencode if file.encoding == Encoding::Utf8Bom => Vec::new(),
        _ => return None,
    };
    let is_safe_fix = fix.applicability == Applicability::Safe;
    Some(EditAction {
        title: if is_safe_fix { fix.title.clone() } else { format!("{} (unsafe)", fix.title) },
        finding: Some(location.clone()),
        is_safe_fix,
        edits,
        removes_byte_order_mark: fix.action == FixAction::Reencode,
    })
}

/// Replaces only the lines that `rewrite` changes, so that the editor keeps its cursor and marks.
pub fn build_fix_all(file: &Skill, rewrite: &FileRewrite) -> Option<EditAction> {
    let (new_text, encoding) = text::decode_text(&rewrite.after);
    let diff = similar::TextDiff::from_lines(file.text.as_str(), &*new_text);
    let old_offsets = list_line_offsets(&file.text);
    let new_offsets = list_line_offsets(&new_text);
    let mut edits = Vec::new();
    for operation in
        diff.ops().iter().filter(|operation| operation.tag() != similar::DiffTag::Equal)
    {
        let (old_lines, new_lines) = (operation.old_range(), operation.new_range());
        let old_span = *old_offsets.get(old_lines.start)?..*old_offsets.get(old_lines.end)?;
        let new_span = *new_offsets.get(new_lines.start)?..*new_offsets.get(new_lines.end)?;
        edits.push((old_span, new_text[new_span].into()));
    }
    let removes_byte_order_mark = file.encoding == Encoding::Utf8Bom && encoding == Encoding::Utf8;
    (removes_byte_order_mark || !edits.is_empty()).then(|| EditAction {
        title: "Apply all safe fixes".into(),
        finding: None,
        is_safe_fix: true,
        edits,
        removes_byte_order_mark,
    })
}

/// The start of each line, and then the end of `source`.
fn list_line_offsets(source: &str) -> Vec<usize> {
    text::iter_lines(source, 0..source.len()).map(|line| line.start).chain([source.len()]).collect()
}
