use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

fn build_files(files: Files) -> SkillFiles {
    let files = files.iter().map(|(path, text)| SkillFile::in_memory(*path, text.as_bytes()));
    SkillFiles::from_files(files)
}

fn run_merge(base: Files, ours: Files, theirs: Files, winner: Option<MergeSide>) -> MergeResult {
    let base = build_files(base);
    let checksums = FileChecksums::from_files(&base).unwrap();
    Merge { base: &checksums, ours: &build_files(ours), theirs: &build_files(theirs), winner }
        .merge_files(|path, _| read_plain_text(base.get(path)?).unwrap())
        .unwrap()
}

fn read_written(result: &MergeResult) -> Vec<String> {
    result.written.iter().map(|file| read_plain_text(file).unwrap().unwrap()).collect()
}

fn list_reasons(result: &MergeResult) -> Vec<ConflictReason> {
    result.conflicts.iter().map(|conflict| conflict.reason).collect()
}

#[test]
fn merge_combines_separate_edits_with_our_line_endings() {
    let ours = [("a", "one\r\n2\r\n3\r\n"), ("added", "x")];
    let result = run_merge(&[("a", "1\n2\n3\n")], &ours, &[("a", "1\n2\nthree\n")], None);
    assert_eq!(read_written(&result), ["one\r\n2\r\nthree\r\n"]);
    assert!(result.conflicts.is_empty() && result.deleted.is_empty());
}

#[test]
fn merge_takes_only_conflicting_lines_from_winner() {
    let base = [("a", "1\n2\n3\n4\n5\n")];
    let ours = [("a", "ours\n2\nthree\n4\n5\n")];
    let theirs = [("a", "theirs\n2\n3\n4\nfive\n")];
    for (winner, expected) in [
        (None, ours[0].1),
        (Some(MergeSide::Ours), "ours\n2\nthree\n4\nfive\n"),
        (Some(MergeSide::Theirs), "theirs\n2\nthree\n4\nfive\n"),
    ] {
        let result = run_merge(&base, &ours, &theirs, winner);
        assert_eq!(read_written(&result), [expected]);
        let marked = [OURS_MARKER, "ours", "=======", "theirs", THEIRS_MARKER];
        assert_eq!(result.conflicts[0].read_marked_lines(), marked);
    }
}

#[test]
fn merge_reports_reason_for_each_conflict() {
    use ConflictReason::{Binary, BothAdded, DeletedByThem, DeletedByUs};
    let base = [("a", "base"), ("b", "base"), ("c", "\0base")];
    let ours = [("b", "ours"), ("c", "\0ours"), ("d", "ours")];
    let theirs = [("a", "theirs"), ("c", "\0theirs"), ("d", "theirs")];
    let result = run_merge(&base, &ours, &theirs, None);
    assert_eq!(list_reasons(&result), [DeletedByUs, DeletedByThem, Binary, BothAdded]);
    assert!(result.deleted.is_empty());
}

#[test]
fn merge_deletes_unedited_file_that_source_deleted() {
    let base = [("a", "1"), ("b", "1")];
    let result = run_merge(&base, &[("a", "1"), ("b", "2")], &[("b", "2")], None);
    assert_eq!(result.deleted, ["a"]);
    assert_eq!(list_reasons(&result), []);
}

#[test]
fn merge_finds_collision_between_file_and_directory() {
    for (our_path, their_path) in [("a", "a/b"), ("a/b", "a")] {
        let ours = [(our_path, "ours"), ("a-b", "ours")];
        let result = run_merge(&[], &ours, &[(their_path, "theirs")], None);
        let expected = Some((our_path.into(), their_path.into()));
        assert_eq!(result.find_collision(&build_files(&ours)), expected);
    }
}
