//! An archive's symlink to a directory that has no files.

use tar::EntryType;
use zip::write::SimpleFileOptions;

use super::archives::build_tar;
use super::discovery::{list_installed, run_import};
use super::start_zip;
use crate::sandbox::{Sandbox, build_skill_text};

fn build_zip(comment: &str) -> Vec<u8> {
    let mut zip = start_zip(&[("tea/SKILL.md", &build_skill_text("tea"))]);
    zip.add_directory("var/cache", SimpleFileOptions::default()).unwrap();
    zip.add_symlink("tea/cache", "../var/cache", SimpleFileOptions::default()).unwrap();
    zip.set_comment(comment).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn symlink_to_empty_directory_is_accepted() {
    let tar = build_tar(&[
        (EntryType::Symlink, "./tea/cache", "../var/cache/"),
        (EntryType::Directory, "./var/cache/", ""),
    ]);
    for archive in [tar, build_zip("")] {
        let sandbox = Sandbox::new();
        run_import(sandbox.write_file("a.zip", archive), "a.zip", &["--skill", "tea"])
            .assert_success();
        assert_eq!(list_installed(&sandbox), ["tea"]);
    }
}

#[test]
fn symlink_to_submodule_of_git_archive_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write_file("a.zip", build_zip(&"a1".repeat(20)));
    run_import(&sandbox, "a.zip", &[]).assert_exit_code(1).assert_stderr_contains("`cache`");
}
