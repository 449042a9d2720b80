//! Zips and directories as sources.

use skills::source::{FetchedSource, hard_limits};

use super::{build_stored_zip, list_installed_files, read_directory_files};
use crate::sandbox::{Output, Sandbox, build_skill_text};

fn run_import(sandbox: &Sandbox, source: &str) -> Output {
    sandbox.run(&["import", source, "--all", "--yes", "--enable"])
}

#[track_caller]
fn assert_rejected(zip: &[u8], reason: &str) {
    let sandbox = Sandbox::new();
    run_import(sandbox.write_file("a.zip", zip), "a.zip")
        .assert_exit_code(1)
        .assert_output_contains(reason);
    assert!(!sandbox.get_path(".claude").exists());
}

/// Overwrites what the archive's table of contents says about the size of its last entry.
fn set_declared_size(mut zip: Vec<u8>, size: u32) -> Vec<u8> {
    let header = memchr::memmem::rfind(&zip, b"PK\x01\x02").unwrap();
    zip[header + 24..header + 28].copy_from_slice(&size.to_le_bytes());
    zip
}

#[test]
fn zip_imports_in_common_layouts() {
    let tea = &build_skill_text("tea");
    for (main, other, extra) in [
        ("tea/SKILL.md", "tea/a/b.md", "__MACOSX/tea/._SKILL.md"),
        ("SKILL.md", "a/b.md", ".DS_Store"),
        (r"tea\SKILL.md", r"tea\a\b.md", r"tea\Thumbs.db"),
        ("./tea/SKILL.md", "./tea/a/b.md", "README.md"),
        ("kettle-main/SKILL.md", "kettle-main/a/b.md", "kettle-main/.env"),
        ("kit-main/skills/tea/SKILL.md", "kit-main/skills/tea/a/b.md", "kit-main/README.md"),
        ("skills/tea/SKILL.md", "skills/tea/a/b.md", ".claude-plugin/plugin.json"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_file(
            "download (1).skill",
            build_stored_zip(&[(main, tea), (other, "b"), (extra, "{}")]),
        );
        run_import(&sandbox, "download (1).skill").assert_success();
        assert_eq!(list_installed_files(&sandbox), ["tea/SKILL.md", "tea/a/b.md"], "{main}");
    }
}

#[test]
fn zip_is_rejected_for_invalid_entry() {
    let tea = &build_skill_text("tea");
    let with = |path| build_stored_zip(&[("tea/SKILL.md", tea), (path, "x")]);
    for (path, reason) in [
        ("tea/../../x", "leads outside"),
        (r"tea\..\..\x", "leads outside"),
        ("/x", "is an absolute path"),
        ("C:/x", "is an absolute path"),
    ] {
        assert_rejected(&with(path), &format!("`{path}` {reason}"));
    }
}

#[test]
fn zip_declared_sizes_are_limited_and_enforced() {
    let zip = build_stored_zip(&[
        ("tea/SKILL.md", &build_skill_text("tea")),
        ("tea/big", &"x".repeat(5000)),
    ]);
    assert_rejected(&set_declared_size(zip.clone(), 3 << 30), "`tea/big` unpacks to 3 GiB");
    assert_rejected(&set_declared_size(zip.clone(), 100 << 20), "times its own size");
    assert_rejected(&set_declared_size(zip.clone(), 10), "cannot install `tea`: `big`");
    assert_rejected(&zip[..zip.len() / 2], "the archive cannot be read");
}

#[test]
fn import_rejects_empty_zip_and_non_archive() {
    assert_rejected(&build_stored_zip(&[]), "contains no `SKILL.md`");
    assert_rejected(b"<!DOCTYPE html>", "neither a directory, a zip nor");
}

#[test]
fn zip_is_rejected_over_entry_limit() {
    let names: Vec<_> = (0..=hard_limits::MAX_ENTRIES).map(|number| number.to_string()).collect();
    let entries: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    assert_rejected(&build_stored_zip(&entries), "80,001 entries");
    let one_skill = [&[("SKILL.md", "")], &entries[..20_000]].concat();
    assert_rejected(&build_stored_zip(&one_skill), "20,000 entries in one skill");
}

#[test]
fn skill_file_includes_only_its_own_directory() {
    let sandbox = Sandbox::new();
    sandbox
        .write_file("~/Downloads/SKILL.md", build_skill_text("tea"))
        .write_file("~/Downloads/taxes.pdf", "");
    sandbox.write_skill("src/mint").write_file("src/mint/leaf.md", "");
    run_import(&sandbox, "~/Downloads/SKILL.md").assert_success();
    run_import(&sandbox, "src/mint/SKILL.md").assert_success();
    assert_eq!(list_installed_files(&sandbox), ["mint/SKILL.md", "mint/leaf.md", "tea/SKILL.md"]);
}

#[test]
fn invalid_directory_name_is_replaced_with_warning() {
    let sandbox = Sandbox::new();
    run_import(sandbox.write_skill("src/green_tea"), "src")
        .assert_success()
        .assert_stderr_contains("so it becomes `green-tea`");
    assert_eq!(
        sandbox.read_file(".claude/skills/green-tea/SKILL.md"),
        build_skill_text("green_tea")
    );
}

#[cfg(unix)]
#[test]
fn discovery_lists_each_skill_once_despite_invalid_skill() {
    let sandbox = Sandbox::new();
    sandbox
        .write_skill("src/tea")
        .write_skill("src/mint")
        .write_skill("src/.gemini/skills/mint")
        .write_skill("outside/far");
    sandbox
        .write_file("src/common/water.md", "wet")
        .create_symlink("src/mint/water.md", "../common/water.md");
    sandbox
        .create_symlink("src/tea/n.md", "../../outside/far/SKILL.md")
        .create_symlink("src/far", "../outside/far");
    sandbox.create_symlink("src/again", "mint").create_symlink("src/loop", ".");
    let fetched = FetchedSource::open(&sandbox.get_path("src")).unwrap();
    let error_counts: Vec<_> =
        fetched.skills.iter().map(|skill| (skill.subpath.as_str(), skill.errors.len())).collect();
    assert_eq!(error_counts, [("far", 1), ("mint", 0), ("tea", 1)]);
    assert_eq!(fetched.duplicates[0].subpath, ".gemini/skills/mint");

    sandbox
        .run(&["import", "src", "--skill", "tea", "--yes"])
        .assert_exit_code(1)
        .assert_output_contains("`n.md` is a symlink");
    sandbox.run(&["import", "src", "--skill", "mint", "--yes", "--enable"]).assert_success();
    assert_eq!(
        read_directory_files(&sandbox.get_path(".claude/skills"))["mint/water.md"].0,
        b"wet"
    );
}

#[test]
fn packs_are_read_from_catalog_and_marketplace() {
    let sandbox = Sandbox::new();
    let catalog = "catalog:\n  core:\n    skills: [{name: x, path: t/a/}]\n  optional_packs:\n    backend:\n      depends_on: [core]\n      skills: [{name: b}, {name: gone}]\n";
    let marketplace = r#"{"plugins": [{"name": "kit", "source": "./kit"}, {"name": "some", "source": "./", "skills": ["./in/t/a"]}]}"#;
    sandbox
        .write_file("src/in/catalog.yaml", catalog)
        .write_file("src/.claude-plugin/marketplace.json", marketplace);
    sandbox
        .write_file("src/other/catalog.yaml", "kind: Component")
        .write_skill("src/in/t/a")
        .write_skill("src/in/t/b")
        .write_skill("src/kit/skills/c");
    let fetched = FetchedSource::open(&sandbox.get_path("src")).unwrap();
    let packs: Vec<_> = fetched
        .packs
        .iter()
        .map(|pack| format!("{} {}", pack.name, pack.subpaths.join(" ")))
        .collect();
    assert_eq!(packs, ["kit kit/skills/c", "some in/t/a", "core in/t/a", "backend in/t/b"]);
    assert!(fetched.warnings.is_empty());
    sandbox.run(&["import", "src", "--pack", "kit", "--yes", "--enable"]).assert_success();
    assert_eq!(list_installed_files(&sandbox), ["c/SKILL.md"]);
}
