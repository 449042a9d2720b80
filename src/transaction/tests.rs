use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::*;
use crate::config::StateDirectory;
use crate::util::fs::{FileContent, FileEntry};

struct Fixture {
    state: StateDirectory,
    _directory: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let state = StateDirectory::from_paths(directory.path(), &directory.path().join("state"));
        Self { state, _directory: directory }
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.state.root.join(name)
    }

    fn write_file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.get_path(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    fn acquire_lock(&self) -> StateLock {
        StateLock::acquire(&self.state, |_, _, _, _| None, || {}).unwrap()
    }

    fn commit_transaction(
        &self,
        transaction: Transaction,
    ) -> Result<ApplyOutcome, TransactionError> {
        self.acquire_lock().commit_transaction(transaction)
    }

    fn read_last_entry(&self) -> HistoryEntry {
        read_history(&self.state).next().unwrap().unwrap()
    }
}

#[derive(Debug)]
struct AppendText(&'static str);

impl TextEdit for AppendText {
    fn apply_to(&self, source: &str) -> Result<String, EditError> {
        Ok(format!("{source}{}", self.0))
    }
}

fn build_entry(relative_path: &str) -> FileEntry {
    let content = FileContent::Memory(b"content"[..].into());
    FileEntry { relative_path: relative_path.into(), is_executable: false, content }
}

fn read_file(path: &Path) -> String {
    fs_err::read_to_string(path).unwrap()
}

#[test]
fn steps_commit_in_phase_order_regardless_of_call_order() {
    let fixture = Fixture::new();
    let paths = ["settings", "files", "cleanup", "metadata"].map(|name| fixture.get_path(name));
    let mut transaction = Transaction::new("test");
    transaction.write_text(&paths[3], None, "x").unwrap();
    transaction.edit_file(&paths[2], StepPhase::Cleanup, AppendText("x")).unwrap();
    transaction.edit_file(&paths[0], StepPhase::Cleanup, AppendText("x")).unwrap();
    transaction.create_directory(&paths[1], [build_entry("a")]);
    transaction.edit_file(&paths[0], StepPhase::Settings, AppendText("y")).unwrap();
    assert_eq!(Vec::from_iter(transaction.list_changes().map(|change| change.path)), paths);
    fixture.commit_transaction(transaction).unwrap();
    let changes = fixture.read_last_entry().changes;
    assert_eq!(Vec::from_iter(changes.into_iter().map(|change| change.path)), paths);
    assert_eq!(read_file(&paths[0]), "xy");
}

#[test]
fn preconditions_report_stale_plan_after_creation_modification_or_deletion() {
    type AddPrecondition = fn(&mut Transaction, &Path, Option<&str>);
    let methods: [AddPrecondition; 5] = [
        |transaction, path, original| transaction.write_text(path, original, "new").unwrap(),
        |transaction, path, original| {
            transaction.write_file(path, original.map(str::as_bytes), "new");
        },
        |transaction, path, original| transaction.expect_text(path, original),
        |transaction, path, _| transaction.expect_file_unchanged(path).unwrap(),
        |transaction, path, _| transaction.expect_unchanged(path).unwrap(),
    ];
    for (index, add_precondition) in methods.into_iter().enumerate() {
        for (original, later) in [(None, Some("")), (Some("a"), Some("b")), (Some(""), None)] {
            let fixture = Fixture::new();
            let path = fixture.get_path("file");
            let set_content = |content: Option<&str>| match content {
                Some(content) => fs_err::write(&path, content).unwrap(),
                None => disk::remove_path(&path).unwrap(),
            };
            set_content(original);
            let mut transaction = Transaction::new("test");
            add_precondition(&mut transaction, &path, original);
            transaction.check_preconditions().unwrap();
            set_content(later);
            let result = fixture.commit_transaction(transaction);
            assert!(
                matches!(result, Err(TransactionError::Changed(_) | TransactionError::Exists(_))),
                "method {index}, {original:?} to {later:?}: {result:?}"
            );
            assert_eq!(fs_err::read_to_string(&path).ok().as_deref(), later);
        }
    }
}

#[test]
fn backup_is_not_overwritten_when_two_plans_choose_one_path() {
    let fixture = Fixture::new();
    let plan_backup = |path: &Path| {
        let mut transaction = Transaction::new("test");
        let backup_path = transaction.back_up_path(&fixture.state, path);
        (transaction, backup_path)
    };
    let (first, first_backup) = plan_backup(&fixture.write_file("a/notes", "first"));
    let second_file = fixture.write_file("b/notes", "second");
    let (stale, _) = plan_backup(&second_file);
    fixture.commit_transaction(first).unwrap();
    assert!(matches!(fixture.commit_transaction(stale), Err(TransactionError::Exists(_))));
    let (second, second_backup) = plan_backup(&second_file);
    fixture.commit_transaction(second).unwrap();
    assert_eq!([read_file(&first_backup), read_file(&second_backup)], ["first", "second"]);
}

#[test]
fn edit_applies_to_content_at_commit_time() {
    let fixture = Fixture::new();
    let path = fixture.write_file("settings", "a");
    let mut transaction = Transaction::new("test");
    transaction.edit_file(&path, StepPhase::Settings, AppendText("c")).unwrap();
    fixture.write_file("settings", "ab");
    fixture.commit_transaction(transaction).unwrap();
    assert_eq!(read_file(&path), "abc");
}

#[test]
fn rename_moves_planned_writes_below_directory() {
    let fixture = Fixture::new();
    let file = fixture.write_file("old/edited", "a");
    fixture.write_file("old/kept", "k");
    let mut transaction = Transaction::new("test");
    transaction.write_file(&file, Some(b"a"), "b");
    transaction.rename_path(&fixture.get_path("old"), &fixture.get_path("new"));
    fixture.commit_transaction(transaction).unwrap();
    assert_eq!(
        ["new/edited", "new/kept"].map(|name| read_file(&fixture.get_path(name))),
        ["b", "k"]
    );
    assert!(!fixture.get_path("old").exists());
}

#[test]
fn write_text_keeps_byte_order_mark() {
    let fixture = Fixture::new();
    let path = fixture.write_file("file", "\u{feff}a");
    let mut transaction = Transaction::new("test");
    transaction.write_text(&path, Some("a"), "a").unwrap();
    assert!(transaction.is_empty());
    transaction.write_text(&path, Some("a"), "b").unwrap();
    fixture.commit_transaction(transaction).unwrap();
    assert_eq!(read_file(&path), "\u{feff}b");
}

#[test]
fn commit_writes_nothing_when_path_leaves_directory() {
    let fixture = Fixture::new();
    let mut transaction = Transaction::new("test");
    transaction.create_directory(&fixture.get_path("new"), ["a", "../b"].map(build_entry));
    assert!(matches!(fixture.commit_transaction(transaction), Err(TransactionError::Io(_))));
    assert!(!fixture.get_path("new").exists());
    assert_eq!(read_history(&fixture.state).count(), 0);
}

#[test]
fn undo_reports_stale_plan_when_entry_was_replaced() {
    let fixture = Fixture::new();
    let create_directory = |name: &str| {
        let mut transaction = Transaction::new(name);
        transaction.create_directory(&fixture.get_path(name), [build_entry("a")]);
        fixture.commit_transaction(transaction).unwrap();
    };
    create_directory("first");
    let entry = fixture.read_last_entry();
    fixture.acquire_lock().undo_change(&entry, LaterEditPolicy::Fail).unwrap();
    create_directory("second");
    let result = fixture.acquire_lock().undo_change(&entry, LaterEditPolicy::Fail);
    assert!(matches!(result, Err(TransactionError::Changed(_))));
    assert!(fixture.get_path("second").exists());
}

#[test]
fn history_skips_change_when_it_is_undone_during_the_read() {
    let fixture = Fixture::new();
    for name in ["first", "second"] {
        let mut transaction = Transaction::new(name);
        transaction.create_directory(&fixture.get_path(name), [build_entry("a")]);
        fixture.commit_transaction(transaction).unwrap();
    }
    let history = read_history(&fixture.state);
    fixture.acquire_lock().undo_change(&fixture.read_last_entry(), LaterEditPolicy::Fail).unwrap();
    let titles: Vec<_> = history.map(|entry| entry.unwrap().title).collect();
    assert_eq!(titles, ["first"]);
}
