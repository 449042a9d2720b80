//! The result of an export.

use schemars::JsonSchema;
use serde::Serialize;

use super::error::RejectionReason;
use crate::agents::Adjustment;
use crate::ops::Hint;
use crate::ops::skill_copy::ExcludedFile;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ExportReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The zips, sorted by the name of their first skill.
    pub archives: Vec<ExportedArchive>,
    /// The skills that cannot be exported.
    #[serde(rename = "refused")]
    pub rejected: Vec<RejectedExport>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ExportedArchive {
    /// The absolute path of the zip.
    pub path: String,
    /// Bytes in the zip; null in a dry run.
    pub size: Option<u64>,
    /// The skills in the zip.
    pub skills: Vec<ExportedSkill>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ExportedSkill {
    /// The skill's directory in the zip.
    pub name: String,
    /// The number of its files.
    #[serde(rename = "files")]
    pub file_count: usize,
    /// Bytes in its files, uncompressed.
    pub size: u64,
    /// The files in its directory that are not in the zip.
    #[serde(rename = "left_out")]
    pub excluded: Vec<ExcludedFile>,
    /// How the copy in the zip was changed for the target.
    #[schemars(with = "Vec<String>")]
    pub adjustments: Vec<Adjustment>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RejectedExport {
    /// The skill's name.
    pub name: String,
    /// Why it cannot be exported.
    #[schemars(with = "Vec<String>")]
    pub reasons: Vec<RejectionReason>,
    #[serde(skip)]
    pub hint: Option<Hint>,
}
