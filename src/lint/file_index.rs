//! Lookups in one skill's files, so that no link or mention scans the whole file list.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document;
use super::headings::Headings;
use super::suggester::Suggester;
use crate::skill::SkillFiles;
use crate::skill::markdown::Outline;
use crate::util::text;

/// Each table is built on first use, since most skills need none.
pub struct FileIndex<'a> {
    files: &'a SkillFiles,
    by_lowercase_path: OnceCell<FxHashMap<String, &'a str>>,
    by_file_name: OnceCell<FxHashMap<&'a str, Vec<&'a str>>>,
    omitted_paths: OnceCell<FxHashSet<&'a Path>>,
    /// `None` for a file that is binary, unreadable or read only in part.
    headings: RefCell<FxHashMap<String, Option<Headings>>>,
    pub suggester: Suggester,
}

impl<'a> FileIndex<'a> {
    pub fn new(files: &'a SkillFiles) -> Self {
        Self {
            files,
            by_lowercase_path: OnceCell::new(),
            by_file_name: OnceCell::new(),
            omitted_paths: OnceCell::new(),
            headings: RefCell::default(),
            suggester: Suggester::default(),
        }
    }

    fn iter_paths(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.files.files.iter().map(|file| file.path.as_str())
    }

    /// Whether `path` is a file or directory of the skill, even one that is not distributed.
    pub fn contains_path(&self, path: &str) -> bool {
        if path.is_empty()
            || self.files.get(path).is_some()
            || !self.files.get_files_under(path).is_empty()
        {
            return true;
        }
        let omitted = self
            .omitted_paths
            .get_or_init(|| self.files.iter_omitted_paths().map(Path::new).collect());
        Path::new(path).ancestors().any(|ancestor| omitted.contains(ancestor))
    }

    /// The first file whose path equals `path` in any ASCII letter case.
    pub fn find_ignoring_case(&self, path: &str) -> Option<&'a str> {
        let table = self.by_lowercase_path.get_or_init(|| {
            self.iter_paths().rev().map(|path| (path.to_ascii_lowercase(), path)).collect()
        });
        table.get(&path.to_ascii_lowercase()).copied()
    }

    /// The first file called `file_name` in any directory, other than `excluded_path`.
    pub fn find_by_name(&self, file_name: &str, excluded_path: &str) -> Option<&'a str> {
        let table = self.by_file_name.get_or_init(|| {
            let mut table = FxHashMap::<_, Vec<_>>::default();
            for path in self.iter_paths() {
                table.entry(path.rsplit('/').next().unwrap_or(path)).or_default().push(path);
            }
            table
        });
        table.get(file_name)?.iter().copied().find(|path| *path != excluded_path)
    }

    /// The file that `path` is probably a typo of, other than `excluded_path`.
    pub fn find_similar(&self, path: &str, excluded_path: &str) -> Option<&'a str> {
        self.suggester.run_search(self.files.files.len(), || {
            text::find_closest(path, self.iter_paths().filter(|other| *other != excluded_path))
        })
    }

    /// Calls `inspect` with the headings of the file at `path`, which is parsed only once.
    pub fn inspect_headings<T>(
        &self,
        path: &str,
        inspect: impl FnOnce(&Headings) -> Option<T>,
    ) -> Option<T> {
        let mut cache = self.headings.borrow_mut();
        let headings = cache.entry(path.into()).or_insert_with(|| {
            let file = self.files.get(path).filter(|file| file.size <= document::MAX_FILE_BYTES)?;
            let source = document::read_text(file).ok()??;
            Some(Headings::from_outline(&Outline::parse(&source, 0), &source))
        });
        inspect(headings.as_ref()?)
    }
}
