//! The checks that every skill passes before it is created, drafted or installed.

use std::fmt::Display;

use super::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::config::Limits;
use crate::skill::SkillFiles;
use crate::skill::files::LimitViolation;
use crate::skill::name::{self, NameError};
use crate::source::{self, SkillFileError, SourceSkill};

#[derive(Clone, Debug, thiserror::Error)]
pub enum InvalidSkillError {
    #[error("the name `{name}` {cause}")]
    Name { name: String, cause: NameError },
    #[error("{}", join_messages(.0))]
    Files(Vec<SkillFileError>),
    #[error("{}", join_messages(.0))]
    Limits(Vec<LimitViolation>),
}

impl Diagnostic for InvalidSkillError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::Name { .. } => "a name is 1 to 64 of a-z, 0-9 and single inner hyphens",
            Self::Limits(_) => "pass `--allow-oversize`, or raise `[limits]` in skills.toml",
            Self::Files(_) => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}

/// Checks that `files` have a `SKILL.md`, portable paths and sizes within `limits`, and that `name`
/// is valid.
pub fn validate_new_skill(
    name: &str,
    files: &SkillFiles,
    limits: &Limits,
) -> Result<(), InvalidSkillError> {
    validate_skill(name, files, source::find_file_errors(files), limits)
}

/// As [`validate_new_skill`], including the files that the source could not provide.
pub fn validate_source_skill(
    skill: &SourceSkill,
    name: &str,
    limits: &Limits,
) -> Result<(), InvalidSkillError> {
    validate_skill(name, &skill.files, skill.errors.clone(), limits)
}

pub(super) fn validate_skill_name(name: &str) -> Result<(), InvalidSkillError> {
    name::validate_name(name).map_err(|cause| InvalidSkillError::Name { name: name.into(), cause })
}

fn validate_skill(
    name: &str,
    files: &SkillFiles,
    file_errors: Vec<SkillFileError>,
    limits: &Limits,
) -> Result<(), InvalidSkillError> {
    if !file_errors.is_empty() {
        return Err(InvalidSkillError::Files(file_errors));
    }
    let violations = files.find_limit_violations(limits);
    if !violations.is_empty() {
        return Err(InvalidSkillError::Limits(violations));
    }
    validate_skill_name(name)
}

/// The first messages of `errors`, and the number of the others.
pub(super) fn join_messages(errors: &[impl Display]) -> String {
    const MAX_MESSAGES: usize = 5;
    let mut messages: Vec<_> = errors.iter().take(MAX_MESSAGES).map(ToString::to_string).collect();
    if errors.len() > MAX_MESSAGES {
        messages.push(format!("and {} more", errors.len() - MAX_MESSAGES));
    }
    messages.join("; ")
}
