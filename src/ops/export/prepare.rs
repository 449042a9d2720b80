//! Checks one skill for export, and converts it for the target.

use std::collections::BTreeSet;
use std::path::Path;

use super::error::RejectionReason;
use super::report::RejectedExport;
use crate::agents::{self, ConversionError, ConvertedSkill, TargetId};
use crate::catalog::CatalogEntry;
use crate::config::Limits;
use crate::lint::{InputLocation, LintInput, LintOptions, Linter, Severity};
use crate::ops::skill_copy::{CopyError, collect_skill_files};
use crate::ops::{Hint, OpsContext, OpsError};
use crate::skill::SkillFiles;
use crate::skill::files::FileContent;
use crate::source::entry;
use crate::util::paths;

const SECRET_RULE: &str = "secret";

pub(super) struct SkillPreparer<'a> {
    context: &'a OpsContext,
    limits: Limits,
    oversize_names: &'a BTreeSet<String>,
    target: Option<TargetId>,
    /// Reports only credentials, at the level that the config gives the rule.
    secret_linter: Linter,
}

impl<'a> SkillPreparer<'a> {
    pub fn new(
        context: &'a OpsContext,
        limits: Limits,
        target: Option<TargetId>,
    ) -> Result<Self, OpsError> {
        let options = LintOptions { select: vec![SECRET_RULE.into()], ..LintOptions::default() };
        let config = context.load_config()?;
        let secret_linter = Linter::new(config, options)?;
        Ok(Self { context, limits, oversize_names: &config.oversize_names, target, secret_linter })
    }

    /// The files of `entry` as they go into the zip at `output_path`.
    pub fn prepare_skill(
        &self,
        entry: &CatalogEntry,
        output_path: Option<&Path>,
    ) -> Result<ConvertedSkill, Box<RejectedExport>> {
        self.convert_entry(entry, output_path).map_err(|reasons| {
            Box::new(RejectedExport {
                name: entry.name.clone(),
                hint: reasons.first().and_then(|reason| self.build_hint(entry, reason)),
                reasons,
            })
        })
    }

    fn convert_entry(
        &self,
        entry: &CatalogEntry,
        output_path: Option<&Path>,
    ) -> Result<ConvertedSkill, Vec<RejectionReason>> {
        let name = &entry.directory_name;
        entry::validate_path(name).map_err(|error| vec![RejectionReason::DirectoryName(error)])?;
        let mut files = collect_skill_files(entry, &self.context.environment)
            .map_err(|error| vec![RejectionReason::Copy(error)])?;
        // An earlier export into the skill's own directory must not be included in this one.
        files.files.retain(
            |file| !matches!(&file.content, FileContent::Disk(path) if Some(&**path) == output_path),
        );
        self.check_secrets(entry, &files)?;
        let skill = match self.target {
            Some(target) => agents::convert_for_target(&files, name, target)
                .map_err(|error| vec![RejectionReason::Conversion(error)])?,
            None => ConvertedSkill { files, adjustments: Vec::new() },
        };
        let is_allowed = self.oversize_names.contains(name);
        let limits = if is_allowed { self.limits.without_size_limits() } else { self.limits };
        let violations = skill.files.find_limit_violations(&limits);
        if !violations.is_empty() {
            return Err(violations.into_iter().map(RejectionReason::Limit).collect());
        }
        Ok(skill)
    }

    fn check_secrets(
        &self,
        entry: &CatalogEntry,
        files: &SkillFiles,
    ) -> Result<(), Vec<RejectionReason>> {
        let directory = entry.get_path().map_or(Path::new(""), paths::get_parent);
        let skill = files
            .parse_skill(directory)
            .map_err(|error| vec![RejectionReason::Copy(CopyError::Io(error))])?;
        let input = LintInput::new(skill, files.clone(), InputLocation::in_memory());
        let mut reasons = Vec::new();
        for finding in self.secret_linter.check_skill(&input).findings {
            if finding.severity == Severity::Error {
                let path = finding.path.strip_prefix(directory).unwrap_or(&finding.path);
                reasons.push(RejectionReason::Finding {
                    path: paths::to_slash_string(path),
                    line: finding.line,
                    message: finding.message.clone(),
                    rule: finding.rule.name,
                });
            }
        }
        if reasons.is_empty() { Ok(()) } else { Err(reasons) }
    }

    fn build_hint(&self, entry: &CatalogEntry, reason: &RejectionReason) -> Option<Hint> {
        let environment = &self.context.environment;
        match reason {
            RejectionReason::Finding { .. } => Some(Hint::from_text(
                "remove the credential, or mark a sample with a `skills: ignore[secret]` comment",
            )),
            RejectionReason::Limit(_) => {
                Some(Hint::from_text("pass `--allow-oversize`, or raise `[limits]` in skills.toml"))
            }
            RejectionReason::Conversion(ConversionError::Rejected { .. }) => {
                let command = self
                    .context
                    .build_path_command("validate")
                    .with_operand(&environment.format_path(entry.get_directory()?))
                    .with_option("--target", &self.target?.to_string());
                Some(Hint::from_command(command, "locate each error"))
            }
            _ => None,
        }
    }
}
