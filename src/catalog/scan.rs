//! Scans one skills directory as an agent does, and also finds the skills that the agent misses.

use std::fs::{DirEntry, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::layout_error::LayoutError;
use crate::agents::{RootLayout, ScanOptions, StandaloneFiles};
use crate::config::hard_limits;
use crate::skill::discovery::is_skipped_directory;
use crate::skill::{SKILL_FILE, Skill, is_skill_file, name};
use crate::util::text::compare_collated;
use crate::util::{parallel, paths, platform, text};

/// Standalone files with these stems are documentation.
const DOCUMENTATION_STEMS: [&str; 7] =
    ["readme", "index", "changelog", "license", "claude", "agents", "contributing"];

/// Common misspellings of `SKILL.md`, in lower case.
const MISSPELLED_NAMES: [&str; 6] =
    ["skill.md.txt", "skill.txt", "skill.md.md", "skills.md", "skill.markdown", "skill.mdx"];

/// The files that define a skill in formats that no agent loads, in lower case.
const FOREIGN_NAMES: [&str; 5] =
    ["skill.json", "skill.yaml", "skill.yml", "skill.toml", "instructions.md"];

/// A longer file is not read as a symlink's target. Almost every real `SKILL.md` is longer.
const MAX_SYMLINK_BYTES: u64 = 160;

/// A file that is a skill, or was intended as one.
#[derive(Clone, Debug)]
pub struct SkillCandidate {
    /// With symlinks unresolved.
    pub file: PathBuf,
    /// Its directory's name; for a standalone file its stem, and for a command its path with colons.
    pub name: String,
    pub is_standalone_file: bool,
    /// Whether any component of `file` may be a symlink.
    pub is_symlinked: bool,
    pub layout_error: Option<LayoutError>,
    /// In bytes, if `file` is known to be a regular file.
    pub size: Option<u64>,
}

impl SkillCandidate {
    /// Does not access the file system.
    pub fn from_file(file: PathBuf) -> Self {
        let is_standalone_file = !is_skill_file(&paths::get_file_name(&file));
        let name = if is_standalone_file {
            file.file_stem().unwrap_or_default().to_string_lossy().into()
        } else {
            paths::get_file_name(paths::get_parent(&file)).into()
        };
        Self { file, name, is_standalone_file, is_symlinked: false, layout_error: None, size: None }
    }

    /// As [`Self::from_file`], and reads the file's metadata.
    pub fn from_unscanned_file(file: PathBuf) -> Self {
        Self::inspect_file(file.clone())
            .unwrap_or_else(|error| Self::from_error(file, LayoutError::Unreadable(error.kind())))
    }

    fn from_error(file: PathBuf, error: LayoutError) -> Self {
        Self { layout_error: Some(error), ..Self::from_file(file) }
    }

    /// Detects a symlink, and the layout errors that do not depend on the parent directories.
    fn inspect_file(file: PathBuf) -> io::Result<Self> {
        let metadata = file.symlink_metadata()?;
        let is_symlinked = metadata.is_symlink();
        let target_metadata = if is_symlinked { file.metadata() } else { Ok(metadata) };
        let name = paths::get_file_name(&file);
        let layout_error = match &target_metadata {
            Err(_) => Some(LayoutError::BrokenSymlink(file.read_link()?)),
            Ok(metadata) if !metadata.is_file() => Some(LayoutError::NotAFile),
            Ok(_) if is_skill_file(&name) && name != SKILL_FILE => {
                Some(LayoutError::WrongCase(name.into()))
            }
            Ok(metadata) => find_text_symlink(&file, metadata.len()),
        };
        let size = target_metadata.ok().filter(Metadata::is_file).map(|metadata| metadata.len());
        Ok(Self { is_symlinked, layout_error, size, ..Self::from_file(file) })
    }

    pub fn read_skill(&self, includes_body: bool) -> io::Result<Skill> {
        let size = self.size.map_or_else(|| text::get_regular_file_size(&self.file), Ok)?;
        Skill::read_sized(&self.file, size, includes_body)
    }
}

/// Every candidate in `directory`, in the order that agents load them. With
/// `scans_inside_skills`, skills' own directories are searched even if the agent skips them.
pub fn scan_directory(
    directory: &Path,
    layout: RootLayout,
    scans_inside_skills: bool,
) -> Vec<SkillCandidate> {
    scan_directory_with(directory, layout, scans_inside_skills, |candidate| candidate)
}

/// As [`scan_directory`], calling `convert` on each candidate in the thread that found it.
pub(super) fn scan_directory_with<R: Send>(
    directory: &Path,
    layout: RootLayout,
    scans_inside_skills: bool,
    convert: impl Fn(SkillCandidate) -> R + Sync + Send,
) -> Vec<R> {
    if !directory.exists() {
        let Ok(target) = directory.read_link() else { return Vec::new() };
        let error = LayoutError::BrokenSymlink(target);
        return vec![convert(SkillCandidate::from_error(directory.join(SKILL_FILE), error))];
    }
    let is_symlinked = directory.canonicalize().is_ok_and(|real_path| real_path != directory);
    let convert = |mut candidate: SkillCandidate| {
        candidate.is_symlinked |= is_symlinked;
        convert(candidate)
    };
    let candidates = match layout {
        RootLayout::Skills(options) => {
            return scan_skills(directory, options, scans_inside_skills, convert);
        }
        RootLayout::Single => vec![SkillCandidate::from_unscanned_file(directory.join(SKILL_FILE))],
        RootLayout::Commands if directory.is_file() => {
            vec![SkillCandidate::from_unscanned_file(directory.into())]
        }
        RootLayout::Commands => {
            scan_commands(directory, "", hard_limits::MAX_PATH_DEPTH, &mut Vec::new())
        }
        RootLayout::FlatCommands => scan_commands(directory, "", 0, &mut Vec::new()),
    };
    parallel::map(candidates, convert)
}

struct Child {
    path: PathBuf,
    name: String,
    /// The type of the entry itself, not of a symlink's target.
    file_type: FileType,
}

impl Child {
    fn from_entry(entry: DirEntry) -> Option<Self> {
        let name =
            entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into());
        Some(Self { name, file_type: entry.file_type().ok()?, path: entry.path() })
    }

    fn is_directory(&self) -> bool {
        self.file_type.is_dir() || self.file_type.is_symlink() && self.path.is_dir()
    }

    fn is_markdown(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    }
}

fn read_children(directory: &Path) -> io::Result<Vec<Child>> {
    let mut children: Vec<_> =
        directory.read_dir()?.flatten().filter_map(Child::from_entry).collect();
    parallel::sort_by(&mut children, |left, right| compare_collated(&left.name, &right.name));
    Ok(children)
}

fn build_unreadable_candidate(directory: &Path, error: &io::Error) -> SkillCandidate {
    SkillCandidate::from_error(directory.join(SKILL_FILE), LayoutError::Unreadable(error.kind()))
}

fn scan_skills<R: Send>(
    directory: &Path,
    options: ScanOptions,
    scans_inside_skills: bool,
    convert: impl Fn(SkillCandidate) -> R + Sync + Send,
) -> Vec<R> {
    let mut children = match read_children(directory) {
        Ok(children) => children,
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
            return classify_text_symlink(directory).into_iter().map(convert).collect();
        }
        Err(error) => return vec![convert(build_unreadable_candidate(directory, &error))],
    };
    if options.prefers_last_directory {
        children.reverse();
    }
    parallel::flat_map(children, |child| {
        let mut scanner = SubtreeScanner {
            root: directory,
            options,
            enters_skills: options.enters_skills || scans_inside_skills,
            candidates: Vec::new(),
            followed_symlinks: Vec::new(),
            directory_count: 0,
            has_reported_limit: false,
        };
        scanner.visit_child(child, &DirectoryState::default());
        scanner.candidates.into_iter().map(&convert)
    })
}

/// The properties of a directory that its children inherit.
#[derive(Default)]
struct DirectoryState {
    depth: usize,
    is_symlinked: bool,
    is_inside_skill: bool,
    /// Why the agent does not enter it.
    layout_error: Option<LayoutError>,
}

/// Scans one child of a skills directory.
struct SubtreeScanner<'a> {
    root: &'a Path,
    options: ScanOptions,
    enters_skills: bool,
    candidates: Vec<SkillCandidate>,
    /// The targets of the symlinks that were entered, to detect cycles.
    followed_symlinks: Vec<PathBuf>,
    directory_count: usize,
    has_reported_limit: bool,
}

impl SubtreeScanner<'_> {
    fn visit_child(&mut self, child: Child, parent: &DirectoryState) {
        if child.is_directory() {
            self.visit_directory(child, parent);
        } else if !parent.is_inside_skill {
            let Some(mut candidate) = classify_file(child, parent.depth, self.options) else {
                return;
            };
            let location =
                if parent.depth == 0 { StandaloneFiles::InRoot } else { StandaloneFiles::InGroups };
            if self.options.standalone_files == location
                && candidate.layout_error == Some(LayoutError::StandaloneFile)
                && !candidate.file.ends_with(SKILL_FILE)
            {
                candidate.layout_error.clone_from(&parent.layout_error);
            }
            self.candidates.push(candidate);
        }
    }

    fn check_symlink(&self, directory: &Child) -> Option<LayoutError> {
        if self.options.follows_external_symlinks || !directory.file_type.is_symlink() {
            return None;
        }
        let target = directory.path.canonicalize().ok()?;
        (!target.starts_with(self.root.canonicalize().ok()?))
            .then_some(LayoutError::ExternalSymlink)
    }

    fn visit_directory(&mut self, directory: Child, parent: &DirectoryState) {
        let depth = parent.depth + 1;
        let is_inside_skill = parent.is_inside_skill;
        let layout_error = parent.layout_error.clone().or_else(|| {
            let mut options = self.options;
            options.enters_hidden_directories |= options.loads_hidden_skills
                && directory.name.starts_with('.')
                && directory.path.join(SKILL_FILE).exists();
            LayoutError::check_directory(options, &directory.name, depth, is_inside_skill)
                .or_else(|| self.check_symlink(&directory))
        });
        if layout_error.is_some() && is_skipped_directory(&directory.name) {
            return;
        }
        let is_symlinked = parent.is_symlinked || directory.file_type.is_symlink();
        let mut state = DirectoryState { depth, is_symlinked, is_inside_skill, layout_error };
        // On a case-sensitive file system, one `stat` of the exact name replaces a listing.
        let mut is_skill = platform::CASE_SENSITIVE
            && self.try_add_skill_file(directory.path.join(SKILL_FILE), &mut state);
        if is_skill && !self.enters_skills {
            return;
        }
        let children = match read_children(&directory.path) {
            Ok(children) => children,
            Err(_) if state.is_inside_skill => return,
            Err(error) => {
                self.candidates.push(build_unreadable_candidate(&directory.path, &error));
                return;
            }
        };
        if !is_skill && let Some(file) = children.iter().find(|child| is_skill_file(&child.name)) {
            is_skill = self.try_add_skill_file(file.path.clone(), &mut state);
        }
        if is_skill && !self.enters_skills {
            return;
        }
        if !state.is_inside_skill
            && let Some(file) = find_foreign_definition(&children)
        {
            let error = LayoutError::MissingSkillFile(file.name.clone());
            self.candidates
                .push(SkillCandidate::from_error(directory.path.join(SKILL_FILE), error));
            return;
        }
        self.directory_count += 1;
        if depth >= hard_limits::MAX_PATH_DEPTH
            || self.directory_count > hard_limits::MAX_SKILL_ENTRIES
        {
            // Inside a skill, the skill's own file list reports these limits.
            if !state.is_inside_skill
                && !self.has_reported_limit
                && children.iter().any(Child::is_directory)
            {
                self.has_reported_limit = true;
                let file = directory.path.join(SKILL_FILE);
                self.candidates.push(SkillCandidate::from_error(file, LayoutError::SearchLimit));
            }
        } else if is_first_visit(&directory, &mut self.followed_symlinks) {
            for child in children.into_iter().filter(|child| !is_skill_file(&child.name)) {
                self.visit_child(child, &state);
            }
        }
    }

    /// Adds `file` as a candidate, and returns whether it makes its directory a skill.
    fn try_add_skill_file(&mut self, file: PathBuf, state: &mut DirectoryState) -> bool {
        let Ok(mut candidate) = SkillCandidate::inspect_file(file) else { return false };
        let is_unfollowed = candidate.is_symlinked && !self.options.follows_file_symlinks;
        let symlink_error = is_unfollowed.then_some(LayoutError::SymlinkedFile);
        candidate.layout_error = match candidate.layout_error {
            // Inside a skill, `skill.md` is an ordinary document.
            Some(LayoutError::WrongCase(_)) if state.is_inside_skill => return false,
            Some(LayoutError::WrongCase(_))
                if self.options.standalone_files == StandaloneFiles::InGroups =>
            {
                state.layout_error.clone()
            }
            Some(error) if !error.has_content() => Some(error),
            file_error => state.layout_error.clone().or(file_error).or(symlink_error),
        };
        candidate.is_symlinked |= state.is_symlinked;
        self.candidates.push(candidate);
        state.is_inside_skill = true;
        true
    }
}

/// The candidate for a `file` outside every skill, in a directory at `depth`.
fn classify_file(file: Child, depth: usize, options: ScanOptions) -> Option<SkillCandidate> {
    if file.file_type.is_symlink() && !file.path.exists() {
        let layout_error = file.path.read_link().ok().map(LayoutError::BrokenSymlink);
        let path = if file.is_markdown() { file.path } else { file.path.join(SKILL_FILE) };
        return Some(SkillCandidate { layout_error, ..SkillCandidate::from_file(path) });
    }
    if file.file_type.is_file()
        && !file.is_markdown()
        && let Some(candidate) = classify_text_symlink(&file.path)
    {
        return Some(candidate);
    }
    if file.name == SKILL_FILE && options.reads_root_file {
        let candidate = SkillCandidate::from_unscanned_file(file.path);
        return Some(SkillCandidate { is_standalone_file: true, ..candidate });
    }
    if depth > 0 && is_misnamed_skill_file(&file) {
        let name = paths::get_file_name(paths::get_parent(&file.path)).into();
        let candidate = SkillCandidate::from_error(file.path, LayoutError::StandaloneFile);
        return Some(SkillCandidate { name, is_standalone_file: false, ..candidate });
    }
    if !file.is_markdown() || !is_standalone_skill(&file.path, depth) {
        return None;
    }
    let candidate = SkillCandidate::from_error(file.path, LayoutError::StandaloneFile);
    let name = if candidate.is_standalone_file { candidate.name } else { "SKILL".into() };
    Some(SkillCandidate { name, is_standalone_file: true, ..candidate })
}

/// The candidate for `path`, if it is a text file in place of a symlink to a directory.
fn classify_text_symlink(path: &Path) -> Option<SkillCandidate> {
    let error = find_text_symlink(path, text::get_regular_file_size(path).ok()?)?;
    Some(SkillCandidate::from_error(path.join(SKILL_FILE), error))
}

/// Detects what git writes for a symlink without `core.symlinks`: the target, with no newline.
fn find_text_symlink(file: &Path, size: u64) -> Option<LayoutError> {
    if !(1..=MAX_SYMLINK_BYTES).contains(&size) {
        return None;
    }
    let (target, _) = text::read_text(file).ok()??;
    let is_target = !target.contains(['\n', '\0'])
        && (target.starts_with("../") || paths::get_parent(file).join(&target).exists());
    is_target.then(|| LayoutError::TextSymlink(target.into()))
}

/// The file among `children` that defines a skill in another format, unless they form a group.
fn find_foreign_definition(children: &[Child]) -> Option<&Child> {
    let file = children
        .iter()
        .find(|child| FOREIGN_NAMES.contains(&child.name.to_lowercase().as_str()))?;
    let has_skill = children.iter().any(|child| child.path.join(SKILL_FILE).exists());
    (!has_skill).then_some(file)
}

/// False for a symlink that was followed before, or whose target is one of its ancestors.
fn is_first_visit(directory: &Child, followed_symlinks: &mut Vec<PathBuf>) -> bool {
    if !directory.file_type.is_symlink() {
        return true;
    }
    let Ok(target) = directory.path.canonicalize() else { return false };
    let Ok(parent) = paths::get_parent(&directory.path).canonicalize() else { return false };
    let is_first = !parent.starts_with(&target) && !followed_symlinks.contains(&target);
    followed_symlinks.push(target);
    is_first
}

/// Whether `file` was intended as its directory's `SKILL.md`, and is not the index of a group.
fn is_misnamed_skill_file(file: &Child) -> bool {
    let name = file.name.to_lowercase();
    let directory = paths::get_parent(&file.path);
    let is_misspelled = MISSPELLED_NAMES.contains(&name.as_str());
    let is_main_document =
        name == "readme.md" || name == format!("{}.md", paths::get_file_name(directory));
    let has_skill_fields = |skill: Skill| {
        skill.get_description().is_some()
            && (is_misspelled || skill.get_name() == Some(skill.get_directory_name()))
    };
    let is_skill_directory = |child: &Child| child.path.join(SKILL_FILE).exists();
    (is_misspelled || is_main_document)
        && Skill::read_head(&file.path).is_ok_and(has_skill_fields)
        && !read_children(directory).unwrap_or_default().iter().any(is_skill_directory)
}

/// Whether a standalone `file` was intended as a skill. At `depth` 0, a valid name is sufficient.
fn is_standalone_skill(file: &Path, depth: usize) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_draft_or_backup = stem.starts_with(['_', '.']) || stem.starts_with("SKILL.");
    if is_draft_or_backup || DOCUMENTATION_STEMS.contains(&stem.to_lowercase().as_str()) {
        return false;
    }
    let field_count = Skill::read_head(file)
        .map_or(0, |skill| ["name", "description"].iter().filter_map(|key| skill.get(key)).count());
    field_count == 2 || depth == 0 && (field_count == 1 || name::validate_name(&stem).is_ok())
}

/// `git/push.md` is `git:push`. A directory with a `SKILL.md` is one command.
fn scan_commands(
    directory: &Path,
    prefix: &str,
    remaining_depth: usize,
    followed_symlinks: &mut Vec<PathBuf>,
) -> Vec<SkillCandidate> {
    let children = read_children(directory).unwrap_or_default();
    if remaining_depth > 0
        && let Some(file) = children.iter().find(|child| is_skill_file(&child.name))
    {
        let name = prefix.strip_suffix(':').map_or(paths::get_file_name(directory), Into::into);
        return vec![build_command_candidate(file, name.into())];
    }
    let mut candidates = Vec::new();
    for child in &children {
        if !child.is_directory() {
            if let Some(stem) = child.name.strip_suffix(".md") {
                let candidate = build_command_candidate(child, format!("{prefix}{stem}"));
                candidates.push(SkillCandidate { is_standalone_file: true, ..candidate });
            }
        } else if remaining_depth > 0
            && child.name != "node_modules"
            && is_first_visit(child, followed_symlinks)
        {
            let prefix = format!("{prefix}{}:", child.name);
            let depth = remaining_depth - 1;
            candidates.extend(scan_commands(&child.path, &prefix, depth, followed_symlinks));
        }
    }
    candidates
}

fn build_command_candidate(file: &Child, name: String) -> SkillCandidate {
    let candidate = SkillCandidate::from_unscanned_file(file.path.clone());
    let layout_error = candidate.layout_error.filter(|error| !error.has_content());
    SkillCandidate { name, is_symlinked: true, layout_error, ..candidate }
}
