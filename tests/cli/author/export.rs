use std::fs;

use crate::sandbox::{Output, Sandbox, read_directory_files};
use crate::source::read_zip_files;

const TEA: &str = ".claude/skills/tea";

fn create_tea_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_skill(TEA);
    sandbox
}

fn list_zip_paths(sandbox: &Sandbox, zip: &str) -> Vec<String> {
    read_zip_files(&sandbox.get_path(zip)).into_keys().collect()
}

#[test]
fn export_then_import_keeps_bytes_and_modes() {
    let sandbox = create_tea_project();
    sandbox.write_file(&format!("{TEA}/assets/all.bin"), Vec::from_iter(0..=255));
    for file in
        ["scripts/pour.sh", "lib/__init__.py", ".editorconfig", "thé vert.md", "inner/SKILL.md"]
    {
        sandbox.write_file(&format!("{TEA}/{file}"), "a\r\nb\n");
    }
    skills::util::platform::set_executable(
        &sandbox.get_path(&format!("{TEA}/scripts/pour.sh")),
        true,
    )
    .unwrap();
    sandbox
        .run(&["export", "tea"])
        .assert_success()
        .assert_stdout_contains("Wrote tea.zip (1 skill, 7 files");
    sandbox.run(&["import", "tea.zip", "-g", "--yes", "--enable"]).assert_success();
    assert_eq!(
        read_directory_files(&sandbox.get_path("~/.claude/skills/tea")),
        read_directory_files(&sandbox.get_path(TEA))
    );
}

#[test]
fn export_bytes_are_independent_of_time_and_order() {
    let sandbox = create_tea_project();
    sandbox
        .write_skill(".claude/skills/mint")
        .run(&["export", "tea", "mint", "-o", "a.zip"])
        .assert_success();
    let file = fs::File::options().write(true).open(sandbox.get_path(&format!("{TEA}/SKILL.md")));
    file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    Output::from_command(
        sandbox.build_command(&["pack", "--all", "-o", "b.zip"]).env("TZ", "Asia/Seoul"),
    )
    .assert_success();
    assert_eq!(list_zip_paths(&sandbox, "a.zip"), ["mint/SKILL.md", "tea/SKILL.md"]);
    assert_eq!(
        fs::read(sandbox.get_path("a.zip")).unwrap(),
        fs::read(sandbox.get_path("b.zip")).unwrap()
    );
}

#[test]
fn export_overwrites_only_with_force() {
    let sandbox = create_tea_project();
    sandbox.write_skill(".claude/skills/mint").write_file("tea.zip", "mine");
    sandbox
        .run(&["export", "--all"])
        .assert_exit_code(1)
        .assert_stderr_contains("`tea.zip` already exists")
        .assert_stderr_contains("--force");
    sandbox
        .run(&["export", "--all", "--force", "--dry-run"])
        .assert_success()
        .assert_stdout_contains("Would write mint.zip");
    assert_eq!(
        (sandbox.read_file("tea.zip").as_str(), sandbox.get_path("mint.zip").exists()),
        ("mine", false)
    );
    sandbox.run(&["export", "--all", "--force"]).assert_success();
    assert_eq!(list_zip_paths(&sandbox, "tea.zip"), ["tea/SKILL.md"]);
}

#[test]
fn export_omits_its_own_output() {
    let sandbox = create_tea_project();
    for _ in 0..2 {
        sandbox.run(&["-C", TEA, "export", ".", "--force"]).assert_success();
    }
    assert_eq!(list_zip_paths(&sandbox, &format!("{TEA}/tea.zip")), ["tea/SKILL.md"]);
}

#[cfg(unix)]
#[test]
fn export_checks_symlink_targets() {
    let sandbox = create_tea_project();
    sandbox
        .write_file("water.md", "wet")
        .write_file(".env", "A=1")
        .write_file(&format!("{TEA}/.DS_Store"), "");
    sandbox
        .create_symlink(&format!("{TEA}/water.md"), "../../../water.md")
        .create_symlink(&format!("{TEA}/notes.txt"), "../../../.env");
    sandbox
        .run(&["export", "tea"])
        .assert_success()
        .assert_stderr_contains("tea/.DS_Store (generated file)")
        .assert_stderr_contains("tea/notes.txt (may hold a secret)");
    assert_eq!(list_zip_paths(&sandbox, "tea.zip"), ["tea/SKILL.md", "tea/water.md"]);
    sandbox
        .write_file("../outside.txt", "")
        .create_symlink(&format!("{TEA}/n.md"), "../../../../outside.txt");
    sandbox
        .run(&["export", "tea", "-o", "b.zip"])
        .assert_exit_code(1)
        .assert_output_contains("`n.md` is a symlink");
}

#[test]
fn export_rejects_only_oversize_skill() {
    let sandbox = create_tea_project();
    sandbox.write_skill(".claude/skills/mint");
    for number in 0..200 {
        sandbox.write_file(&format!("{TEA}/{number}.txt"), "");
    }
    sandbox
        .run(&["export", "tea", "mint"])
        .assert_exit_code(1)
        .assert_stderr_contains("201 files, and the limit is 200");
    assert!(!sandbox.get_path("mint.zip").exists());
    let report = sandbox.run_json(&["export", "--all", "-o", "dist/"], 1);
    assert_eq!(report["refused"][0]["name"], "tea");
    assert_eq!(list_zip_paths(&sandbox, "dist/mint.zip"), ["mint/SKILL.md"]);
    sandbox.run(&["export", "tea", "--allow-oversize"]).assert_success();
    sandbox
        .run(&["export", "tea", "--allow-oversize", "--target", "claude-ai"])
        .assert_exit_code(1)
        .assert_stderr_contains("claude.ai rejects");
}

#[test]
fn export_target_moves_extra_keys_only_in_zip() {
    let sandbox = Sandbox::new();
    let original = "\u{feff}---\ndescription: Brews.\nallowed-tools: [Read, Grep]\nuser-invocable: false\nversion: 1.10\nmetadata:\n  version: old\n  tags: [a, b]\n---\nBody <b>.\n";
    sandbox.write_file(&format!("{TEA}/skill.md"), original);
    sandbox.run(&["export", "tea", "--target", "spec"]).assert_success().assert_stderr_contains(
        "`user-invocable` moved to `metadata.user-invocable`, and will no longer take effect",
    );
    let expected = r#"---
name: tea
description: Brews.
allowed-tools: Read Grep
metadata:
  version: old
  tags: '["a","b"]'
  user-invocable: "false"
  x-version: "1.10"
---
Body <b>.
"#;
    assert_eq!(
        String::from_utf8_lossy(&read_zip_files(&sandbox.get_path("tea.zip"))["tea/SKILL.md"].0),
        expected
    );
    assert_eq!(sandbox.read_file(&format!("{TEA}/skill.md")), original);
    sandbox
        .run(&["validate", "tea.zip", "--target", "spec", "--target", "claude-ai"])
        .assert_success();
}

#[test]
fn export_target_keeps_valid_skill_and_rejects_unconvertible() {
    let sandbox = create_tea_project();
    let tagged = "---\n# kept\nname: pot\ndescription: Styles the <tea-pot> element.\n---\n";
    sandbox.write_file(".claude/skills/pot/SKILL.md", tagged).write_skill(".claude/skills/mint");
    sandbox.write_file(
        ".claude/skills/cup/SKILL.md",
        "---\nname: cup\ndescription: Steps: boil\n---\n",
    );
    sandbox
        .run(&["export", "pot", "--target", "claude-ai"])
        .assert_exit_code(1)
        .assert_stderr_contains("<tea-pot>");
    sandbox
        .run(&["export", "cup", "--target", "spec"])
        .assert_exit_code(1)
        .assert_stderr_contains("rejects it");
    sandbox
        .run(&["export", "tea", "mint", "-o", "a.zip", "--target", "claude-ai"])
        .assert_exit_code(1)
        .assert_stderr_contains("one skill in a zip");
    sandbox.run(&["export", "pot", "--target", "spec"]).assert_success();
    assert_eq!(read_zip_files(&sandbox.get_path("pot.zip"))["pot/SKILL.md"].0, tagged.as_bytes());
    sandbox.run(&["export", "cup"]).assert_success();
}

#[test]
fn export_writes_same_zip_to_stdout() {
    let sandbox = create_tea_project();
    sandbox.run(&["export", "tea"]).assert_success();
    let piped = sandbox.build_command(&["export", "tea", "-o", "-"]).output().unwrap();
    assert_eq!(piped.stdout, fs::read(sandbox.get_path("tea.zip")).unwrap());
    assert!(piped.status.success() && !sandbox.get_path("-").exists());
    sandbox
        .run(&["export", "tea", "-o", "-", "--format", "json"])
        .assert_exit_code(2)
        .assert_stderr_contains("cannot both");
}

#[test]
fn export_and_copy_reject_lfs_pointer() {
    let sandbox = create_tea_project();
    let oid = "a".repeat(64);
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 9\n");
    sandbox.write_file(&format!("{TEA}/model.bin"), pointer);
    for args in [&["export", "tea"][..], &["new", "mint", "--from", "tea"]] {
        sandbox
            .run(args)
            .assert_exit_code(1)
            .assert_stderr_contains("`model.bin` is a Git LFS pointer");
    }
    assert!(
        !sandbox.get_path("tea.zip").exists() && !sandbox.get_path(".claude/skills/mint").exists()
    );
}
