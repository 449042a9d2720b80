//! Data that an earlier release wrote must still open whole.
//!
//! `fixtures/stored/v1/generate.py` describes the archives. Never regenerate them to pass a test.

use std::collections::BTreeMap;
use std::fs;
use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::sandbox::Sandbox;

const STATE: &str = ".git/skills-state";
const LOCKFILE: &str = ".claude/skills.lock";

fn unpack_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::without_git();
    let path = format!("{}/fixtures/stored/v1/{name}.tar.gz", env!("CARGO_MANIFEST_DIR"));
    let decoder = flate2::read::GzDecoder::new(File::open(path).unwrap());
    tar::Archive::new(decoder).unpack(&sandbox.root).unwrap();

    let root = sandbox.root.to_str().unwrap();
    let project_key = &const_hex::encode(Sha256::digest(format!("{root}/repo")))[..16];
    for entry in WalkDir::new(root).contents_first(true).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.ends_with("@PROJECT_KEY@") {
            fs::rename(&path, path.with_file_name(project_key)).unwrap();
        } else if path.extension().is_some_and(|extension| extension == "json") {
            let text = fs::read_to_string(&path).unwrap();
            let text = text.replace("@SANDBOX@", root).replace("@PROJECT_KEY@", project_key);
            fs::write(path, text).unwrap();
        }
    }
    sandbox
}

#[derive(Debug, PartialEq)]
enum Entry {
    Directory,
    Symlink(PathBuf),
    File { content: Vec<u8>, is_executable: bool },
}

/// The user's files below `directory`: everything but the state directory and the sources.
fn read_user_files(sandbox: &Sandbox, directory: &str) -> BTreeMap<PathBuf, Entry> {
    let root = sandbox.get_path(directory);
    let walk = WalkDir::new(&root).min_depth(1).into_iter().filter_entry(|entry| {
        ![".git", ".local", "vendor"].iter().any(|name| entry.file_name() == *name)
    });
    let mut entries = BTreeMap::new();
    for entry in walk.map(Result::unwrap) {
        let path = entry.path();
        let value = if entry.path_is_symlink() {
            Entry::Symlink(fs::read_link(path).unwrap())
        } else if entry.file_type().is_dir() {
            Entry::Directory
        } else {
            let is_executable = fs::metadata(path).unwrap().permissions().mode() & 0o100 != 0;
            Entry::File { content: fs::read(path).unwrap(), is_executable }
        };
        entries.insert(path.strip_prefix(&root).unwrap().into(), value);
    }
    entries
}

#[track_caller]
fn assert_same_files(sandbox: &Sandbox, directory: &str, expected_directory: &str) {
    let actual = read_user_files(sandbox, directory);
    let expected = read_user_files(sandbox, expected_directory);
    for path in actual.keys().chain(expected.keys()) {
        assert_eq!(actual.get(path), expected.get(path), "{path:?} in {expected_directory}");
    }
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read_file(path)).unwrap()
}

#[track_caller]
fn assert_skill_contains(sandbox: &Sandbox, name: &str, expected_lines: &[&str]) {
    let text = sandbox.read_file(&format!(".claude/skills/{name}/SKILL.md"));
    for expected in expected_lines {
        assert!(text.lines().any(|line| line == *expected), "no {expected:?} in\n{text}");
    }
}

/// Undoes every recorded change, and compares `directory` with what it held before each.
fn assert_undo_restores_history(fixture: &str, directory: &str, flags: &[&str]) {
    let sandbox = unpack_fixture(fixture);
    let change_count = fs::read_dir(sandbox.get_path("../expected/changes")).unwrap().count();
    for number in (1..=change_count).rev() {
        let change = format!("../expected/changes/{number}");
        let history = sandbox.get_json(&[&["undo", "--list"], flags].concat());
        assert_eq!(history["changes"].as_array().unwrap().len(), number);
        assert_eq!(history["changes"][0]["title"], sandbox.read_file(&format!("{change}/title")));
        // Reverts the edits that were made by hand after this change, which would block `undo`.
        for (path, entry) in read_user_files(&sandbox, &format!("{change}/after")) {
            if let Entry::File { content, .. } = entry {
                fs::write(sandbox.get_path(directory).join(path), content).unwrap();
            }
        }
        sandbox.run(&[&["undo"], flags].concat()).assert_success();
        assert_same_files(&sandbox, directory, &format!("{change}/before"));
    }
}

#[test]
fn undo_restores_every_byte_in_git_project() {
    assert_undo_restores_history("project", "", &[]);
}

#[test]
fn undo_restores_every_byte_in_project_without_git() {
    assert_undo_restores_history("project-without-git", "", &[]);
}

#[test]
fn undo_restores_every_byte_of_personal_skills() {
    assert_undo_restores_history("personal", "~/", &["-g"]);
}

#[test]
fn undo_covers_personal_changes_made_from_project() {
    assert_undo_restores_history("personal", "~/", &[]);
}

#[test]
fn interrupted_update_is_completed_and_can_be_undone() {
    let sandbox = unpack_fixture("interrupted");
    sandbox.run_line("sync").assert_success();
    for name in ["mate", "tea"] {
        assert_skill_contains(&sandbox, name, &["Serve."]);
    }
    sandbox.run_line("sync --check").assert_success();
    sandbox.run_line("undo").assert_success();
    assert_same_files(&sandbox, "", "../expected/before");
}

#[test]
fn lockfile_gives_same_origin_for_every_kind() {
    let sandbox = unpack_fixture("project");
    let (actual, expected) =
        (sandbox.get_json(&["list"]), read_json(&sandbox, "../expected/list.json"));
    for expected in expected["skills"].as_array().unwrap() {
        let name = &expected["name"];
        let mut skills = actual["skills"].as_array().unwrap().iter();
        let actual = skills.find(|skill| skill["name"] == *name).unwrap();
        assert_eq!(actual["status"], expected["status"], "{name}");
        for (key, value) in expected["origin"].as_object().into_iter().flatten() {
            assert_eq!(actual["origin"][key], *value, "{name}: {key}");
        }
    }
}

#[test]
fn lockfile_checksums_match_all_but_edited_skills() {
    let sandbox = unpack_fixture("project");
    let report = sandbox.run_json(&["sync", "--check"], 1);
    assert_eq!(report["locked"], 10);
    let skills = report["skills"].as_array().unwrap().iter();
    let statuses: Vec<_> = skills.map(|skill| [&skill["name"], &skill["status"]]).collect();
    assert_eq!(
        json!(statuses),
        json!([["cocoa", "edited"], ["mate", "edited"], ["hns-notes", "own"]])
    );

    sandbox.replace_text(".claude/skills/mate/SKILL.md", "Our step.", "Steep.");
    fs::remove_file(sandbox.get_path(".claude/skills/cocoa/notes.md")).unwrap();
    sandbox.run_line("sync --check").assert_success();
    unpack_fixture("personal").run_line("sync --check -g").assert_success();
}

#[test]
fn lockfile_restores_renamed_git_skill_and_symlinks() {
    let sandbox = unpack_fixture("project");
    sandbox.replace_text(".claude/skills/mate/SKILL.md", "Our step.", "Steep.");
    for path in [".claude/skills/chai", ".claude/skills/live", ".claude/skills/tea", ".agents"] {
        fs::remove_dir_all(sandbox.get_path(path)).unwrap();
    }
    // The status is for `cocoa`, which a draft has edited.
    sandbox.run_line("sync").assert_exit_code(1).assert_output_contains("cocoa");
    assert_same_files(&sandbox, "", "../expected/changes/20/after");
}

#[test]
fn lockfile_keeps_other_entries_when_rewritten() {
    let sandbox = unpack_fixture("project");
    let read_entries =
        || sandbox.read_file(LOCKFILE).parse::<toml::Table>().unwrap()["skills"].clone();
    let mut expected = read_entries();
    expected.as_table_mut().unwrap().remove("tea").unwrap();
    sandbox.run_line("remove tea --yes").assert_success();
    assert_eq!(read_entries(), expected);
}

/// A directory has no history, so only the state directory can supply the merge base.
#[test]
fn update_uses_stored_merge_base() {
    for (fixture, directory, line) in [
        ("project", ".claude", "update tea --yes"),
        ("project-without-git", ".claude", "update tea --yes"),
        ("personal", "~/.claude", "update tea --yes -g"),
    ] {
        let (sandbox, path) = (unpack_fixture(fixture), format!("{directory}/skills/tea/SKILL.md"));
        let expected =
            sandbox.read_file(&path).replace("Boil.", "Ours.").replace("Pour.", "Theirs.");
        sandbox.replace_text(&path, "Boil.", "Ours.");
        sandbox.replace_text("vendor/tea/SKILL.md", "Pour.", "Theirs.");
        sandbox.run_line(line).assert_success();
        assert_eq!(sandbox.read_file(&path), expected, "{fixture}");
    }
}

#[test]
fn update_uses_stored_path_of_source_outside_project() {
    let sandbox = unpack_fixture("project");
    sandbox.replace_text("../outside/juice/SKILL.md", "Pour.", "Serve.");
    sandbox.run_line("update juice --yes").assert_success();
    assert_skill_contains(&sandbox, "juice", &["Serve."]);
}

#[test]
fn update_accepts_resolution_in_stored_conflict_copy() {
    let sandbox = unpack_fixture("project");
    let mut copies = fs::read_dir(sandbox.get_path(&format!("{STATE}/conflicts"))).unwrap();
    let resolved =
        sandbox.read_file("vendor/mate/SKILL.md").replace("Their step.", "Resolved step.");
    fs::write(copies.next().unwrap().unwrap().path().join("SKILL.md"), &resolved).unwrap();
    sandbox.run_line("update mate --resolved --yes").assert_success();
    assert_eq!(sandbox.read_file(".claude/skills/mate/SKILL.md"), resolved);
}

#[test]
fn update_keeps_earlier_backups() {
    let sandbox = unpack_fixture("project");
    let saved = format!("{STATE}/saved");
    let before = read_user_files(&sandbox, &saved);
    sandbox.replace_text(".claude/skills/moai-brew/SKILL.md", "Boil.", "Second edit.");
    sandbox.replace_text("vendor/moai-brew/SKILL.md", "Stir.", "Whisk.");
    sandbox.run_line("update moai-brew --yes").assert_success();
    let after = read_user_files(&sandbox, &saved);
    assert!(after.len() > before.len());
    assert!(before.iter().all(|(path, entry)| after.get(path) == Some(entry)));
    assert!(sandbox.read_file(&format!("{saved}/moai-brew.1/SKILL.md")).contains("Saved edit."));
}

#[test]
fn import_merges_stored_draft_with_later_edit() {
    let sandbox = unpack_fixture("project");
    sandbox.replace_text(".claude/skills/cocoa/SKILL.md", "Boil.", "Later edit.");
    sandbox.run_line(&format!("import {STATE}/drafts/cocoa --yes")).assert_success();
    assert_skill_contains(&sandbox, "cocoa", &["Later edit.", "Drafted step."]);
    assert!(!sandbox.get_path(&format!("{STATE}/drafts/cocoa")).exists());
}

#[test]
fn enable_skips_review_of_stored_reviewed_version() {
    for (fixture, state, line) in [
        ("project", STATE, "enable tea"),
        ("personal", "~/.local/state/skills/personal", "enable tea -g"),
    ] {
        unpack_fixture(fixture).run_line(line).assert_success().assert_output_lacks("Steep.");

        let unreviewed = unpack_fixture(fixture);
        fs::remove_file(unreviewed.get_path(&format!("{state}/reviewed"))).unwrap();
        unreviewed.run_line(line).assert_exit_code(2).assert_output_contains("--yes");
    }
}

const CONFIG_FIXTURES: [&str; 2] = ["config", "config-with-targets"];

/// Each finding of `report` as `[path, rule, severity]`.
fn summarize_findings(report: &Value) -> Vec<Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| json!([finding["path"], finding["rule"], finding["severity"]])).collect()
}

/// Later rules may add findings, so the recorded ones are only a subset.
#[test]
fn config_gives_recorded_findings() {
    for fixture in CONFIG_FIXTURES {
        let sandbox = unpack_fixture(fixture);
        let expected = read_json(&sandbox, "../expected/findings.json");
        let report = sandbox.get_json(&["validate"]);
        assert_eq!(report["checked"], expected["checked"], "{fixture}: `exclude`");
        assert_eq!(report["verdicts"].is_null(), expected["verdicts"].is_null(), "{fixture}");
        let actual = summarize_findings(&report);
        for finding in summarize_findings(&expected) {
            assert!(actual.contains(&finding), "{fixture}: no {finding} in {report:#}");
        }
        assert!(actual.iter().all(|finding| finding[1] != "name-mismatch"), "{fixture}: `rules`");
    }
}

#[test]
fn config_triggers_apply_to_match() {
    let sandbox = unpack_fixture("config");
    let find_best_match =
        |prompt| sandbox.get_json(&["match", prompt])["matches"][0]["name"].clone();
    assert_eq!(find_best_match("put the kettle on"), "tea");
    assert_eq!(find_best_match("chai"), "tea");
    assert_eq!(find_best_match("iced tea"), Value::Null);
}

#[test]
fn baseline_matches_every_recorded_finding() {
    for fixture in CONFIG_FIXTURES {
        let sandbox = unpack_fixture(fixture);
        let report = sandbox.get_json(&["validate", "--baseline", "skills-baseline.json"]);
        let expected = read_json(&sandbox, "../expected/baselined.json");
        assert_eq!(report["baselined"], expected["baselined"], "{fixture}: {report:#}");
    }
}
