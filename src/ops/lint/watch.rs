//! Waits for a change to the files that a run of the linter reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::error::ValidateError;
use super::options::ValidateOptions;
use crate::agents::{InstallScope, LoadScope};
use crate::catalog::repository_scan::scan_repository_bounded;
use crate::ops::OpsContext;
use crate::util::paths;

/// One save is several events, such as the creation of a temporary file and its rename.
const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(100);
/// Bounds the delay of a check while a program writes continuously.
const MAX_DEBOUNCE_TIME: Duration = Duration::from_secs(1);
const SKIPPED_DIRECTORIES: [&str; 3] = [".git", "node_modules", ".venv"];

pub struct LintWatcher {
    sender: Sender<notify::Result<Event>>,
    receiver: Receiver<notify::Result<Event>>,
    watcher: Option<RecommendedWatcher>,
}

impl Default for LintWatcher {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver, watcher: None }
    }
}

impl LintWatcher {
    /// Watches the directories that exist now. Call this before each run, so that no save is lost.
    ///
    /// A recursive watch would include ignored directories, and can exceed the system's limit.
    pub fn update_watches(
        &mut self,
        context: &OpsContext,
        options: &ValidateOptions,
    ) -> Result<(), ValidateError> {
        // Without access events, the linter's own reads do not start another run.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(self.sender.clone(), config)?;
        for directory in list_directories(context, options) {
            // A directory that was deleted or is unreadable has nothing to watch.
            if let Err(error) = watcher.watch(&directory, RecursiveMode::NonRecursive)
                && directory.read_dir().is_ok()
            {
                return Err(error.into());
            }
        }
        self.watcher = Some(watcher);
        Ok(())
    }

    /// Blocks until a file changes, and returns the changed paths.
    pub fn wait_for_change(&self) -> Result<Vec<PathBuf>, ValidateError> {
        let mut changed_paths = Vec::new();
        let mut next_event = self.receiver.recv().ok();
        let deadline = Instant::now() + MAX_DEBOUNCE_TIME;
        while let Some(event) = next_event.take() {
            changed_paths.extend(event?.paths);
            if Instant::now() < deadline {
                next_event = self.receiver.recv_timeout(DEBOUNCE_INTERVAL).ok();
            }
        }
        Ok(changed_paths)
    }
}

fn list_directories(context: &OpsContext, options: &ValidateOptions) -> BTreeSet<PathBuf> {
    let environment = &context.environment;
    let project_root = environment.find_project_root();
    let mut roots: Vec<_> =
        options.paths.iter().map(|path| environment.resolve_path(path)).collect();
    roots.extend_from_slice(&context.added_directories);
    if let Some(scan) = scan_repository_bounded(environment, project_root) {
        // Links can leave the selected paths, and an agent's directory is read even if ignored.
        roots.extend(
            environment
                .repository
                .clone()
                .or_else(|| options.covers_project(context).then(|| project_root.into())),
        );
        roots.extend(scan.skills_directories.into_iter().chain(scan.claude_directories));
    }
    for root in context.agents.iter().flat_map(|agent| agent.load_config(environment).roots) {
        if root.scope != LoadScope::Personal || context.scope == InstallScope::User {
            roots.push(root.directory);
        }
    }
    let mut directories = BTreeSet::from([project_root.to_path_buf()]);
    for root in &roots {
        // An editor replaces a selected file, and a missing directory may be created.
        if !root.is_dir() {
            let parent = root.ancestors().find(|ancestor| ancestor.is_dir());
            directories.extend(parent.map(Path::to_path_buf));
        } else if !environment.contains_home(root) {
            add_directory_tree(root, &mut directories);
        }
    }
    directories
}

fn add_directory_tree(root: &Path, directories: &mut BTreeSet<PathBuf>) {
    let mut walker = ignore::WalkBuilder::new(root);
    walker.hidden(false).parents(false).ignore(false).git_global(false);
    walker
        .filter_entry(|entry| !SKIPPED_DIRECTORIES.contains(&&*paths::get_file_name(entry.path())));
    for entry in walker.build().flatten() {
        if entry.file_type().is_some_and(|file_type| file_type.is_dir()) {
            directories.insert(entry.into_path());
        } else if entry.path_is_symlink()
            && paths::get_parent(entry.path()).ends_with("skills")
            && let Ok(target) = entry.path().canonicalize()
            && crate::skill::discovery::find_skill_file(&target).is_some()
            && !directories.contains(&target)
        {
            add_directory_tree(&target, directories);
        }
    }
}
