//! Pi's filters in its `skills` setting: `!glob` excludes, `+path` includes and `-path` excludes,
//! in increasing order of precedence. Paths are relative to the parent of a search root.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;

use crate::skill::SKILL_FILE;
use crate::util::paths;

pub const PREFIXES: [char; 3] = ['!', '+', '-'];

/// The canonical path of each `SKILL.md` under `root` that `filters` exclude.
pub fn find_excluded_files(root: &Path, filters: &[&str]) -> Vec<PathBuf> {
    if filters.is_empty() {
        return Vec::new();
    }
    let get_operands =
        |prefix| filters.iter().filter_map(move |filter| filter.strip_prefix(prefix));
    let build_glob = |pattern| GlobBuilder::new(pattern).literal_separator(true).build().ok();
    let globs: Vec<_> =
        get_operands('!').filter_map(build_glob).map(|glob| glob.compile_matcher()).collect();
    let base = paths::get_parent(root);
    let mut excluded_files = Vec::new();
    for entry in WalkBuilder::new(root).standard_filters(false).follow_links(true).build().flatten()
    {
        if entry.file_name() != SKILL_FILE {
            continue;
        }
        let targets = [entry.path(), paths::get_parent(entry.path())];
        let matches_path =
            |prefix| get_operands(prefix).any(|path| targets.contains(&&*base.join(path)));
        let matches_glob = |target: &Path| {
            let name = Path::new(target.file_name().unwrap_or_default());
            let forms = [target, target.strip_prefix(base).unwrap_or(target), name];
            forms.iter().any(|form| globs.iter().any(|glob| glob.is_match(form)))
        };
        if matches_path('-') || !matches_path('+') && targets.into_iter().any(matches_glob) {
            excluded_files.extend(entry.path().canonicalize());
        }
    }
    excluded_files
}

/// The filter that excludes `skill_file`, as Pi itself writes it: `-skills/tea/SKILL.md`.
pub fn format_exclusion(skill_file: &Path) -> String {
    let directory = paths::get_parent(skill_file);
    let root = directory.ancestors().skip(1).find(|ancestor| ancestor.ends_with("skills"));
    let root = root.unwrap_or(paths::get_parent(directory));
    format!("-skills/{}", paths::to_slash_string(&paths::make_relative(skill_file, root)))
}
