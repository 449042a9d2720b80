//! The open buffers of one editor, and the project of each.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::actions::{self, EditAction};
use super::project::{self, Project};
use super::view::BufferView;
use crate::lint::{Applicability, Finding, LintResults, OverlayFileSystem};
use crate::ops::{OpsContext, OpsError, SilentReporter};
use crate::skill::{SKILL_FILE, Skill, files};
use crate::util::fs;
use crate::util::text::{self, Encoding, Span};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

struct Buffer {
    real_path: PathBuf,
    text: Arc<str>,
    /// Whether the editor omitted the file's byte-order mark, and so restores it on save.
    hides_byte_order_mark: bool,
    /// The key of its project; `None` for a file that no rule reads.
    root: Option<PathBuf>,
}

/// Each buffer is identified by the absolute path that the editor uses, symlinks unresolved.
pub struct EditorSession {
    context: OpsContext,
    workspace_directories: Vec<PathBuf>,
    buffers: BTreeMap<PathBuf, Buffer>,
    projects: BTreeMap<PathBuf, Project>,
    errors: Vec<OpsError>,
}

impl EditorSession {
    pub fn new(context: &OpsContext) -> Self {
        let mut context = context.clone();
        context.reporter = Arc::new(SilentReporter);
        Self {
            context,
            workspace_directories: Vec::new(),
            buffers: BTreeMap::new(),
            projects: BTreeMap::new(),
            errors: Vec::new(),
        }
    }

    /// Outside a repository, a workspace directory is the project of the files in it.
    pub fn add_workspace_directory(&mut self, directory: PathBuf) {
        self.workspace_directories.push(directory);
    }

    pub fn remove_workspace_directory(&mut self, directory: &Path) {
        self.workspace_directories.retain(|other| other != directory);
    }

    /// Opens the buffer of `path`, or replaces its text.
    pub fn set_buffer(&mut self, path: &Path, text: &str) {
        if let Some(buffer) = self.buffers.get_mut(path) {
            buffer.text = text.into();
            return;
        }
        let buffer = Buffer {
            real_path: fs::canonicalize_existing(path),
            text: text.into(),
            hides_byte_order_mark: !text.starts_with(BYTE_ORDER_MARK) && has_byte_order_mark(path),
            root: None,
        };
        self.buffers.insert(path.into(), buffer);
        self.reload_from_disk();
    }

    pub fn close_buffer(&mut self, path: &Path) {
        let Some(buffer) = self.buffers.remove(path) else { return };
        for project in self.projects.values_mut() {
            project.index.invalidate_file(&buffer.real_path);
        }
        self.reload_from_disk();
    }

    /// Makes the next check scan each project again, for changes that other programs made.
    pub fn reload_from_disk(&mut self) {
        files::clear_caches();
        self.projects.values_mut().for_each(Project::request_scan);
        let overlay = self.build_overlay(|_| true);
        let environment = &self.context.environment;
        for (path, buffer) in &mut self.buffers {
            buffer.hides_byte_order_mark &= has_byte_order_mark(path);
            buffer.root = None;
            let Some(directory) =
                project::find_directory(environment, &self.workspace_directories, &overlay, path)
            else {
                continue;
            };
            // The directory was removed after it was found.
            let Ok(context) = self.context.with_working_directory(&directory) else { continue };
            let root = context.environment.find_project_root().to_path_buf();
            buffer.root = Some(root.clone());
            if let Entry::Vacant(entry) = self.projects.entry(root) {
                entry.insert(Project::new(context));
            }
        }
    }

    /// Whether any open file is one that a rule reads.
    pub fn has_linted_buffers(&self) -> bool {
        self.buffers.values().any(|buffer| buffer.root.is_some())
    }

    /// The problems that occurred since the last call, such as an invalid config. None is fatal.
    pub fn take_errors(&mut self) -> Vec<OpsError> {
        std::mem::take(&mut self.errors)
    }

    /// The findings of each buffer that a rule reads.
    pub fn check_buffers(&mut self) -> BTreeMap<PathBuf, Vec<Finding>> {
        let mut results_by_root = BTreeMap::new();
        for root in self.projects.keys().cloned().collect::<Vec<_>>() {
            let results = self.check_project(&root, None);
            results_by_root.insert(Some(root), results.unwrap_or_default());
        }
        let mut findings = BTreeMap::new();
        for (path, buffer) in &self.buffers {
            if let Some(results) = results_by_root.get(&buffer.root) {
                findings.insert(path.clone(), buffer.select_findings(results));
            }
        }
        findings
    }

    /// The fixes and suppressions for the findings that touch `span`, and the fix-all action.
    pub fn list_actions(&mut self, path: &Path, span: &Span) -> Option<Vec<EditAction>> {
        let root = self.buffers.get(path)?.root.clone()?;
        let results = self.check_project(&root, Some(Applicability::Safe))?;
        let buffer = self.buffers.get(path)?;
        let file = buffer.parse();
        let mut actions = actions::list_quick_fixes(&file, &buffer.select_findings(&results), span);
        let mut rewrites = results.fixes.iter().flat_map(|fix| &fix.rewrites);
        let rewrite = rewrites.find(|rewrite| buffer.is_at(&rewrite.path));
        actions.extend(rewrite.and_then(|rewrite| actions::build_fix_all(&file, rewrite)));
        Some(actions)
    }

    /// `None` for a buffer that no rule reads.
    pub fn view_buffer(&mut self, path: &Path) -> Option<BufferView<'_>> {
        let root = self.buffers.get(path)?.root.clone()?;
        // The check brings the index of skills up to date.
        self.check_project(&root, None)?;
        let overlay = self.build_overlay(|buffer| buffer.root.as_ref() == Some(&root));
        Some(BufferView::new(
            self.projects.get(&root)?,
            overlay,
            path,
            self.buffers.get(path)?.parse(),
        ))
    }

    /// `None` if the project has no open buffer.
    fn check_project(
        &mut self,
        root: &Path,
        fix_applicability: Option<Applicability>,
    ) -> Option<LintResults> {
        let is_in_project = |buffer: &Buffer| buffer.root.as_deref() == Some(root);
        self.buffers.values().find(|buffer| is_in_project(buffer))?;
        let overlay = self.build_overlay(is_in_project);
        self.projects.get_mut(root)?.check_buffers(overlay, fix_applicability, &mut self.errors)
    }

    fn build_overlay(&self, is_included: impl Fn(&Buffer) -> bool) -> OverlayFileSystem {
        let mut overlay = OverlayFileSystem::default();
        for buffer in self.buffers.values().filter(|buffer| is_included(buffer)) {
            let mut text = Arc::clone(&buffer.text);
            if buffer.hides_byte_order_mark {
                text = format!("{BYTE_ORDER_MARK}{text}").into();
            }
            overlay.insert_buffer(&buffer.real_path, text);
        }
        overlay
    }
}

impl Buffer {
    fn parse(&self) -> Skill {
        Skill::from_bytes(self.real_path.clone(), self.text.as_bytes())
    }

    fn is_at(&self, path: &Path) -> bool {
        // Only a `SKILL.md` is expected to be a symlink to a file with another name.
        let may_be_equal =
            path.file_name() == self.real_path.file_name() || path.ends_with(SKILL_FILE);
        path == self.real_path || may_be_equal && fs::canonicalize_existing(path) == self.real_path
    }

    fn select_findings(&self, results: &LintResults) -> Vec<Finding> {
        results.findings.iter().filter(|finding| self.is_at(&finding.path)).cloned().collect()
    }
}

fn has_byte_order_mark(path: &Path) -> bool {
    matches!(text::read_text(path), Ok(Some((_, Encoding::Utf8Bom))))
}
