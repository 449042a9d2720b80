//! `show`: a skill's body and file list, or one of its files, as a model receives them.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::catalog::{Catalog, CatalogEntry, ContentError, SearchExtent, Status};
use crate::skill::exclusion::Exclusion;
use crate::skill::files::{SkillFile, UnsupportedEntry};
use crate::skill::is_skill_file;
use crate::util::text::format_byte_size;

#[derive(Debug, thiserror::Error)]
pub enum ShowError {
    #[error("`{name}` matches {skill_count} skills")]
    Ambiguous { name: String, skill_count: usize, file: String },
    #[error("`{path}` is not text ({})", format_byte_size(*size))]
    NotText { path: String, size: u64 },
}

impl Diagnostic for ShowError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        vec![Hint::from_text(match self {
            Self::Ambiguous { file, .. } => format!("name one to show its `{file}`"),
            Self::NotText { .. } => "redirect the output to get its bytes".into(),
        })]
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ShowReport {
    Single(SkillContent),
    /// For a glob, or a name that resolves to different skills in different agents.
    Multiple {
        /// The skills that could be read.
        skills: Vec<SkillContent>,
        #[serde(skip)]
        errors: Vec<OpsError>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct SkillContent {
    /// The name that the agent uses.
    pub name: String,
    /// The absolute path of the Markdown file.
    #[serde(serialize_with = "serialize_lossy_path")]
    pub path: PathBuf,
    /// The description that the author wrote.
    pub description: Option<String>,
    /// The Markdown after the frontmatter.
    pub body: String,
    /// The other files that a model may read.
    pub files: Vec<FileSummary>,
    /// The paths that a model may not read.
    #[serde(rename = "left_out")]
    pub omitted_paths: Vec<String>,
    #[serde(skip)]
    pub excluded: Vec<(String, Exclusion)>,
    #[serde(skip)]
    pub unsupported: Vec<(String, UnsupportedEntry)>,
    /// The size of the whole Markdown file in bytes. `body` ends at the parse limit.
    #[serde(skip)]
    pub size: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct FileSummary {
    /// Relative to the skill's directory.
    pub path: String,
    /// In bytes.
    pub size: u64,
    /// Whether the file has the executable bit.
    pub executable: bool,
}

impl From<&SkillFile> for FileSummary {
    fn from(file: &SkillFile) -> Self {
        Self { path: file.path.clone(), size: file.size, executable: file.executable }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ShowFileReport {
    #[serde(flatten)]
    pub file: FileSummary,
    /// Null for a binary file.
    pub text: Option<String>,
}

/// Reads the skills that `name`, a name, a path or a glob, resolves to.
pub fn show_skills(context: &OpsContext, name: &str) -> Result<ShowReport, OpsError> {
    let catalogs = load_catalogs(context, name);
    let Selection { entries, is_glob } = select_entries(context, &catalogs, name)?;
    if let [entry] = entries[..]
        && !is_glob
    {
        let content = read_skill(entry)?;
        report_load_problem(context, entry);
        return Ok(ShowReport::Single(content));
    }
    let mut skills = Vec::new();
    let mut errors = Vec::new();
    for entry in entries {
        match read_skill(entry) {
            Ok(content) => skills.push(content),
            Err(error) => errors.push(error.into()),
        }
        report_load_problem(context, entry);
    }
    Ok(ShowReport::Multiple { skills, errors })
}

/// The file at `path` in the one skill that `name` resolves to. It is not read yet.
pub fn find_file(context: &OpsContext, name: &str, path: &str) -> Result<SkillFile, OpsError> {
    let catalogs = load_catalogs(context, name);
    let entries = select_entries(context, &catalogs, name)?.entries;
    let [entry] = entries[..] else {
        let skill_count = entries.len();
        return Err(
            ShowError::Ambiguous { name: name.into(), skill_count, file: path.into() }.into()
        );
    };
    let file = entry.find_file(path)?;
    report_load_problem(context, entry);
    Ok(file)
}

pub fn read_file(file: &SkillFile) -> io::Result<ShowFileReport> {
    Ok(ShowFileReport { file: file.into(), text: file.read_text()? })
}

pub fn read_skill(entry: &CatalogEntry) -> Result<SkillContent, ContentError> {
    let skill = entry.read_skill()?;
    let files = entry.scan_files();
    let other_files = files.files.iter().filter(|file| !is_skill_file(&file.path));
    Ok(SkillContent {
        name: entry.name.clone(),
        description: entry.description.clone(),
        body: skill.get_body().into(),
        files: other_files.map(FileSummary::from).collect(),
        omitted_paths: files.iter_omitted_paths().map(String::from).collect(),
        excluded: files.excluded,
        unsupported: files.unsupported,
        size: skill.size,
        path: skill.path,
    })
}

impl SkillContent {
    /// `body` without leading line breaks or trailing whitespace.
    pub fn get_trimmed_body(&self) -> &str {
        self.body.trim_start_matches(['\r', '\n']).trim_end()
    }
}

struct Selection<'a> {
    entries: Vec<&'a CatalogEntry>,
    is_glob: bool,
}

fn load_catalogs(context: &OpsContext, name: &str) -> Vec<Catalog> {
    context.load_catalogs(&[name.into()], &context.build_catalog_options(SearchExtent::Loaded))
}

fn select_entries<'a>(
    context: &OpsContext,
    catalogs: &'a [Catalog],
    input: &str,
) -> Result<Selection<'a>, OpsError> {
    let candidates = context.iter_readable_names(catalogs);
    let names = context.expand_globs(&[input.into()], catalogs, candidates)?;
    let mut entries = Vec::new();
    for name in &names {
        entries.extend(context.find_in_all(catalogs, name)?);
    }
    let mut seen_paths = HashSet::new();
    entries.retain(|entry| seen_paths.insert(entry.get_real_path()));
    Ok(Selection { entries, is_glob: names != [input] })
}

fn report_load_problem(context: &OpsContext, entry: &CatalogEntry) {
    if entry.status != Status::Active
        && entry.has_warning()
        && let Some(reason) = entry.format_reason()
    {
        context.reporter.on_note(&reason);
    }
}

/// Serde's own form of a path fails on one that is not UTF-8.
fn serialize_lossy_path<S: Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
