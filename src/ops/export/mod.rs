//! Writes skills as reproducible zips. A zip is an output, not project state, so it is written
//! without a transaction.

mod error;
mod output;
mod prepare;
mod report;
mod select;

use std::fs::File;
use std::path::PathBuf;

use error::ExportWarning;
pub use error::{ExportError, RejectionReason};
pub use output::{ExportOutput, OverwritePolicy};
use prepare::SkillPreparer;
pub use report::{ExportReport, ExportedArchive, ExportedSkill, RejectedExport};
pub use select::ExportSelection;

use super::skill_copy::list_excluded_files;
use super::{OpsContext, OpsError};
use crate::agents::{ConvertedSkill, TargetId};
use crate::config::Limits;
use crate::skill::SkillFiles;
use crate::source::hard_limits;
use crate::util::{parallel, paths};

/// The path of a streamed zip in a report.
const STREAM_PATH: &str = "-";

#[derive(Clone, Debug)]
pub struct ExportOptions {
    pub selection: ExportSelection,
    pub output: ExportOutput,
    pub overwrite: OverwritePolicy,
    pub target: Option<TargetId>,
    pub limits: Limits,
}

#[must_use]
pub struct ExportPlan {
    archives: Vec<PlannedArchive>,
    rejected: Vec<RejectedExport>,
    overwrite: OverwritePolicy,
}

struct PlannedArchive {
    /// `None` for a stream.
    path: Option<PathBuf>,
    content: Vec<(String, SkillFiles)>,
    report: ExportedArchive,
}

pub struct ExportOutcome {
    pub report: ExportReport,
    /// The zip, for [`ExportOutput::Stream`].
    pub stream: Option<File>,
}

pub fn plan_export(context: &OpsContext, options: &ExportOptions) -> Result<ExportPlan, OpsError> {
    let preparer = SkillPreparer::new(context, options.limits, options.target)?;
    let results = parallel::map(select::select_entries(context, &options.selection)?, |entry| {
        let path = options.output.get_archive_path(&entry.directory_name);
        let result = preparer.prepare_skill(&entry, path.as_deref());
        (entry.directory_name, path, result)
    });
    let mut archives = Vec::<PlannedArchive>::new();
    let mut rejected = Vec::new();
    for (name, path, result) in results {
        match result {
            Ok(skill) => match archives.last_mut() {
                Some(archive) if archive.path == path => archive.add_skill(name, skill),
                _ => archives.push_mut(PlannedArchive::new(path)).add_skill(name, skill),
            },
            Err(rejection) => rejected.push(*rejection),
        }
    }
    if options.selection != ExportSelection::All && !rejected.is_empty() {
        archives.clear();
    }
    for archive in &archives {
        if options.target == Some(TargetId::ClaudeAi) && archive.content.len() > 1 {
            return Err(ExportError::MultipleSkills.into());
        }
        if let Some(path) = &archive.path {
            output::check_output_path(path, options.overwrite, &context.environment)?;
        }
    }
    Ok(ExportPlan { archives, rejected, overwrite: options.overwrite })
}

pub fn apply_export(context: &OpsContext, mut plan: ExportPlan) -> Result<ExportOutcome, OpsError> {
    let overwrite = plan.overwrite;
    let results = parallel::map(plan.archives.iter_mut().collect(), |archive| {
        archive.write_zip(overwrite).map_err(|source| ExportError::Write {
            display_path: archive.format_path(context),
            source,
        })
    });
    let mut stream = None;
    for result in results {
        stream = stream.or(result?);
    }
    let report = ExportReport { dry_run: false, ..plan.into_report(context) };
    Ok(ExportOutcome { report, stream })
}

impl ExportPlan {
    /// The report of a dry run. Warns of each zip that `import` would reject.
    pub fn into_report(self, context: &OpsContext) -> ExportReport {
        for archive in &self.archives {
            let files = archive.content.iter().flat_map(|(_, files)| &files.files);
            let sizes = files.map(|file| (file.path.as_str(), file.size));
            let packed_size = archive.report.size.unwrap_or(u64::MAX);
            if let Err(cause) = hard_limits::check_archive(sizes, packed_size) {
                let display_path = archive.format_path(context);
                context.reporter.on_warning(&ExportWarning::NotImportable { display_path, cause });
            }
        }
        let archives = self.archives.into_iter().map(|archive| archive.report).collect();
        ExportReport { dry_run: true, archives, rejected: self.rejected }
    }
}

impl PlannedArchive {
    fn new(path: Option<PathBuf>) -> Self {
        let report_path = path.as_deref().map_or(STREAM_PATH.into(), paths::to_slash_string);
        let report = ExportedArchive { path: report_path, size: None, skills: Vec::new() };
        Self { path, content: Vec::new(), report }
    }

    fn add_skill(&mut self, name: String, ConvertedSkill { files, adjustments }: ConvertedSkill) {
        self.report.skills.push(ExportedSkill {
            name: name.clone(),
            file_count: files.files.len(),
            size: files.compute_size(),
            excluded: list_excluded_files(&files),
            adjustments,
        });
        self.content.push((name, files));
    }

    /// Records the size of the zip, and returns the zip if it is a stream.
    fn write_zip(&mut self, overwrite: OverwritePolicy) -> std::io::Result<Option<File>> {
        if let Some(path) = &self.path {
            self.report.size = Some(output::write_archive_file(path, &self.content, overwrite)?);
            return Ok(None);
        }
        let stream = output::create_archive_stream(&self.content)?;
        self.report.size = Some(stream.metadata()?.len());
        Ok(Some(stream))
    }

    fn format_path(&self, context: &OpsContext) -> String {
        self.path
            .as_deref()
            .map_or(STREAM_PATH.into(), |path| context.environment.format_path(path))
    }
}
