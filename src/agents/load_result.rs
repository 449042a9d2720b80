//! The result of a target's parsing one `SKILL.md`.

use super::load_issue::{
    FieldError, INVOCATION_FLAG, IssueConsequence, IssueReason, LoadImpact, LoadIssue,
};
use crate::skill::Skill;
use crate::skill::yaml::Node;
use crate::util::text::collapse_whitespace;

/// How much of the end of a truncated description an issue quotes.
const LAST_WORDS_BYTES: usize = 40;

#[derive(Clone, Debug)]
pub struct LoadResult {
    /// The skill's name, if the target takes it from the frontmatter.
    pub name: Option<String>,
    /// A second name that invokes the skill.
    pub alias: Option<String>,
    /// The description as the target parses it.
    pub description: Option<String>,
    /// The text after the name in the listing, before truncation; `None` if there is none.
    pub listing_text: Option<String>,
    /// Whether the description is a fallback taken from the body.
    pub is_fallback: bool,
    pub model_invocable: bool,
    pub user_invocable: bool,
    /// Patterns, one of which an opened file must match before the skill loads.
    pub paths: Vec<String>,
    pub issues: Vec<LoadIssue>,
}

impl Default for LoadResult {
    fn default() -> Self {
        Self {
            name: None,
            alias: None,
            description: None,
            listing_text: None,
            is_fallback: false,
            model_invocable: true,
            user_invocable: true,
            paths: Vec::new(),
            issues: Vec::new(),
        }
    }
}

impl LoadResult {
    pub(super) fn from_rejection(reason: IssueReason) -> Self {
        Self { issues: vec![LoadIssue::from_rejection(reason)], ..Self::default() }
    }

    /// A skill that loads as `name`, with an issue if `description` differs from the written one.
    pub(super) fn from_skill(
        skill: &Skill,
        name: Option<String>,
        description: Option<String>,
    ) -> Self {
        let mut issues = Vec::new();
        if let Some(reason) = compare_description(skill, description.as_deref().unwrap_or_default())
        {
            issues.push(LoadIssue::new(LoadImpact::Misparsed, reason));
        }
        Self { name, listing_text: description.clone(), description, issues, ..Self::default() }
    }

    pub(super) fn with_rejections(
        mut self,
        reasons: impl IntoIterator<Item = IssueReason>,
    ) -> Self {
        self.issues.extend(reasons.into_iter().map(LoadIssue::from_rejection));
        self
    }

    /// Adds an issue if `skill` sets `disable-model-invocation`, which the target ignores.
    pub(super) fn with_ignored_invocation_flag(mut self, skill: &Skill) -> Self {
        if skill.get(INVOCATION_FLAG).and_then(Node::as_bool) == Some(true) {
            let reason =
                IssueReason::InvalidField { key: INVOCATION_FLAG, error: FieldError::Ignored };
            let issue = LoadIssue::new(LoadImpact::FieldIgnored, reason);
            self.issues.push(issue.with_consequence(IssueConsequence::ModelInvocable));
        }
        self
    }

    pub fn find_rejection(&self) -> Option<&LoadIssue> {
        self.issues.iter().find(|issue| issue.impact == LoadImpact::Rejected)
    }
}

/// How `parsed` differs from the description that is written in `skill`.
fn compare_description(skill: &Skill, parsed: &str) -> Option<IssueReason> {
    let written = skill.get_description()?;
    if written == parsed || collapse_whitespace(&written) == collapse_whitespace(parsed) {
        return None;
    }
    // A number or a boolean may be respelled without losing anything.
    let node = skill.get("description")?;
    if node.as_scalar().is_some() && node.as_str().is_none() {
        return None;
    }
    Some(if parsed.is_empty() {
        IssueReason::LostDescription
    } else if written.starts_with(parsed) {
        IssueReason::TruncatedDescription { last_words: get_last_words(parsed) }
    } else {
        IssueReason::ChangedDescription { parsed: parsed.into() }
    })
}

fn get_last_words(text: &str) -> String {
    match text.ceil_char_boundary(text.len().saturating_sub(LAST_WORDS_BYTES)) {
        0 => text.into(),
        start => format!("…{}", &text[start..]),
    }
}
