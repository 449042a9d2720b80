//! Archive formats, and entries that reject one skill of an archive.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};
use zip::write::{FullFileOptions, SimpleFileOptions};

use super::{build_stored_zip, list_installed_files, read_directory_files, start_zip};
use crate::sandbox::{Output, Sandbox, build_skill_text};

fn import_all(archive: &[u8]) -> (Sandbox, Output) {
    let sandbox = Sandbox::new();
    let output =
        sandbox.write_file("a.zip", archive).run(&["import", "a.zip", "--all", "-y", "--enable"]);
    (sandbox, output)
}

#[track_caller]
fn assert_only_tea_rejected(archive: &[u8], message: &str) {
    let (sandbox, output) = import_all(archive);
    output.assert_exit_code(1).assert_output_contains(message);
    assert_eq!(list_installed_files(&sandbox), ["mint/SKILL.md"]);
    sandbox.run(&["validate", "a.zip"]).assert_exit_code(1).assert_output_contains(message);
}

#[track_caller]
fn assert_archive_rejected(archive: &[u8], message: &str) {
    let (sandbox, output) = import_all(archive);
    output.assert_exit_code(1).assert_output_contains(message);
    assert!(!sandbox.get_path(".claude").exists());
}

/// A zip of the skills `mint` and `tea`, with further files and symlinks.
fn build_zip(files: &[(&str, &str)], symlinks: &[(&str, &str)]) -> Vec<u8> {
    let (mint, tea) = (build_skill_text("mint"), build_skill_text("tea"));
    let mut zip =
        start_zip(&[&[("mint/SKILL.md", &*mint), ("tea/SKILL.md", &*tea)], files].concat());
    for (path, target) in symlinks {
        zip.add_symlink(*path, *target, SimpleFileOptions::default()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn replace_bytes(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let offsets: Vec<_> = memchr::memmem::find_iter(&bytes, old).collect();
    for offset in offsets {
        bytes[offset..offset + new.len()].copy_from_slice(new);
    }
    bytes
}

/// The path is stored unchecked. For a link, `data` is the target.
fn append_entry(tar: &mut Builder<Vec<u8>>, entry_type: EntryType, path: &str, data: &str) {
    let is_link = matches!(entry_type, EntryType::Link | EntryType::Symlink);
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(entry_type);
    header.set_mode(if path.ends_with(".sh") { 0o755 } else { 0o644 });
    if is_link {
        header.set_link_name_literal(data).unwrap();
    }
    let content = if is_link { "" } else { data };
    header.set_size(content.len() as u64);
    header.set_cksum();
    tar.append(&header, content.as_bytes()).unwrap();
}

/// A tar of the skills `mint` and `tea`, with further entries.
pub fn build_tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut tar = Builder::new(Vec::new());
    append_entry(&mut tar, EntryType::Directory, "./", "");
    for name in ["mint", "tea"] {
        append_entry(
            &mut tar,
            EntryType::Regular,
            &format!("./{name}/SKILL.md"),
            &build_skill_text(name),
        );
    }
    for (entry_type, path, data) in entries {
        append_entry(&mut tar, *entry_type, path, data);
    }
    tar.into_inner().unwrap()
}

pub fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/archives/{name}.zip", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[cfg(unix)]
#[test]
fn git_archive_imports_with_symlinks_as_content() {
    let sandbox = Sandbox::new();
    let long_path = format!("{}/{}.md", "d".repeat(120), "f".repeat(120));
    sandbox
        .write_skill("../up/skills/tea")
        .write_file(&format!("../up/skills/tea/{long_path}"), "long");
    sandbox.write_file("../up/CLAUDE.md", "shared").create_symlink("../up/AGENTS.md", "CLAUDE.md");
    sandbox
        .create_symlink("../up/skills/tea/water.md", "../../AGENTS.md")
        .create_symlink("../up/outside", "../repo");
    sandbox.commit_all("../up");
    for name in ["up.zip", "up.tar", "up.tar.gz", "up.tgz"] {
        sandbox.run_git(
            "../up",
            &["archive", "--prefix=up-1.0/", "-o", &format!("../repo/{name}"), "HEAD"],
        );
        assert_eq!(
            sandbox.get_json(&["import", name, "--list"])["skills"][0]["path"],
            "skills/tea"
        );
        sandbox.run(&["validate", name]).assert_success().assert_stderr_contains("1 skill");
        sandbox.run(&["import", name, "-y", "--enable", "--replace"]).assert_success();
        assert_eq!(sandbox.read_file(".claude/skills/tea/water.md"), "shared");
        assert!(!sandbox.get_path(".claude/skills/tea/water.md").is_symlink());
        assert_eq!(sandbox.read_file(&format!(".claude/skills/tea/{long_path}")), "long");
    }
}

#[test]
fn zip_imports_with_bad_entries_outside_skills() {
    let long_name = "n".repeat(300);
    let files = [("README.md", ""), ("readme.md", ""), (&long_name, ""), ("tea/._NAME", "")];
    let zip =
        replace_bytes(build_zip(&files, &[("gone", "missing")]), b"NAME", b"\xb2\xe8\xd2\xb6");
    let (sandbox, output) = import_all(&zip);
    output.assert_success();
    assert_eq!(list_installed_files(&sandbox), ["mint/SKILL.md", "tea/SKILL.md"]);
}

#[cfg(target_os = "linux")]
#[test]
fn zip_collision_rejects_one_skill() {
    for (path, message) in [
        ("tea/skill.MD", "`skill.MD` collides with `SKILL.md`"),
        ("tea/a/e\u{301}", "collides with `a/e\u{301}`"),
        ("tea/A/b", "`a/é` collides with `A`"),
        ("tea/a", "`a` is there twice"),
        ("tea//SKILL.md", "`SKILL.md` is there twice"),
        ("tea/SKILL.m_", "`SKILL.md` is there twice"),
    ] {
        let zip = build_zip(&[("tea/a/é", ""), (path, &build_skill_text("tea"))], &[]);
        assert_only_tea_rejected(&replace_bytes(zip, b"SKILL.m_", b"SKILL.md"), message);
    }
}

#[test]
fn zip_checksum_mismatch_rejects_one_skill() {
    let zip = replace_bytes(build_zip(&[("tea/a.md", "original")], &[]), b"original", b"modified");
    assert_only_tea_rejected(&zip, "`a.md` cannot be unpacked");
}

#[cfg(unix)]
#[test]
fn symlink_is_never_written_through() {
    let outside = Sandbox::new();
    let target = outside.get_path("").display().to_string();
    let tar =
        build_tar(&[(EntryType::Symlink, "tea/a", &target), (EntryType::Regular, "tea/a/x", "x")]);
    assert_only_tea_rejected(&tar, "`a` is there twice");
    assert!(!outside.get_path("x").exists());
    assert_only_tea_rejected(&build_zip(&[], &[("tea/a", &target)]), "`a` is a symlink to");
}

#[cfg(unix)]
#[test]
fn symlink_rejects_skill_when_target_is_incomplete() {
    let tar = build_tar(&[
        (EntryType::Regular, "shared/a.md", "a"),
        (EntryType::Fifo, "shared/pipe", ""),
        (EntryType::Symlink, "tea/docs", "../shared"),
    ]);
    assert_only_tea_rejected(&tar, "`docs/pipe` is not a regular file");
}

#[test]
fn zip_compression_methods_are_decoded() {
    for method in ["deflate64", "bzip2", "lzma", "xz"] {
        let (sandbox, output) = import_all(&read_fixture(method));
        output.assert_success();
        assert!(
            sandbox
                .read_file(".claude/skills/tea/SKILL.md")
                .ends_with(&"Boil water.\n".repeat(200))
        );
    }
    assert_archive_rejected(&read_fixture("ppmd"), "`SKILL.md` cannot be unpacked");
}

#[test]
fn lzma_entry_is_rejected_over_decoder_memory_limit() {
    let mut zip = read_fixture("lzma");
    let header = memchr::memmem::rfind(&zip, b"PK\x01\x02").unwrap();
    zip[header + 24..header + 28].copy_from_slice(&(65u32 << 20).to_le_bytes());
    // The padding keeps the compression ratio under its own limit.
    zip.splice(header..header, vec![0; 1 << 20]);
    let end = zip.len();
    zip[end - 6..end - 2].copy_from_slice(&(header as u32 + (1 << 20)).to_le_bytes());
    assert_archive_rejected(&zip, "64 MiB of decoder memory");
}

#[test]
fn legacy_name_encoding_rejects_one_skill() {
    // GBK, and Shift-JIS whose second byte is a backslash.
    for name in [b"\xb2\xe8\xd2\xb6", b"\x95\x5c\x8e\xa6"] {
        let zip = replace_bytes(build_zip(&[("tea/NAME.md", "")], &[]), b"NAME", name);
        assert_only_tea_rejected(&zip, "an encoding other than UTF-8");
        let zip = build_stored_zip(&[
            ("mint/SKILL.md", &build_skill_text("mint")),
            ("NAME/SKILL.md", ""),
        ]);
        assert_only_tea_rejected(
            &replace_bytes(zip, b"NAME", name),
            "an encoding other than UTF-8",
        );
    }
}

#[test]
fn zip_name_is_decoded_without_utf8_flag_or_from_unicode_field() {
    let legacy_name = b"tea/\xb2\xe8\xd2\xb6.md";
    let mut checksum = flate2::Crc::new();
    checksum.update(legacy_name);
    let field = [&[1][..], &checksum.sum().to_le_bytes(), "tea/茶叶.md".as_bytes()].concat();
    // The zip library writes no reserved field id, so a placeholder is replaced afterwards.
    let mut options = FullFileOptions::default();
    options.add_extra_field(0xbeef, field, false).unwrap();
    let mut zip = start_zip(&[("tea/SKILL.md", &build_skill_text("tea")), ("tea/UTF.md", "")]);
    zip.start_file("tea/NAME.md", options).unwrap();
    let zip = replace_bytes(zip.finish().unwrap().into_inner(), b"\xef\xbe", b"up");
    let zip =
        replace_bytes(replace_bytes(zip, b"tea/NAME.md", legacy_name), b"UTF", "水".as_bytes());
    let (sandbox, output) = import_all(&zip);
    output.assert_success();
    assert_eq!(list_installed_files(&sandbox), ["tea/SKILL.md", "tea/水.md", "tea/茶叶.md"]);
}

#[test]
fn tar_imports_hard_links_and_skips_apple_double_files() {
    let tar = build_tar(&[
        (EntryType::Regular, "./._tea", "attributes"),
        (EntryType::Regular, "./tea/._SKILL.md", "attributes"),
        (EntryType::Regular, "./bin/pour.sh", "pour"),
        (EntryType::Link, "./tea/pour.sh", "./bin/pour.sh"),
    ]);
    let (first, second) = tar.split_at(700);
    let padded_members = [compress_gzip(first), compress_gzip(second), vec![0; 900]].concat();
    for archive in [compress_gzip(&tar), padded_members, tar] {
        let (sandbox, output) = import_all(&archive);
        output.assert_success();
        assert_eq!(
            list_installed_files(&sandbox),
            ["mint/SKILL.md", "tea/SKILL.md", "tea/pour.sh"]
        );
        let installed = read_directory_files(&sandbox.get_path(".claude/skills/tea"));
        assert_eq!(installed["pour.sh"], (b"pour".to_vec(), cfg!(unix)));
    }
}

#[test]
fn tar_bad_entry_rejects_one_skill() {
    for (entry, message) in [
        ((EntryType::Char, "tea/device", ""), "`device` is not a regular file"),
        ((EntryType::Link, "tea/a", "../outside"), "`a` is a hard link"),
        ((EntryType::Regular, "tea/SKILL.md", "x"), "`SKILL.md` is there twice"),
        ((EntryType::Regular, r"tea/a\b", "x"), "not every system can store"),
    ] {
        assert_only_tea_rejected(&build_tar(&[entry]), message);
    }
}

#[test]
fn tar_is_rejected_when_damaged_or_traversing() {
    assert_archive_rejected(
        &build_tar(&[(EntryType::Regular, "tea/../../x", "")]),
        "leads outside",
    );
    let tar = build_tar(&[]);
    for length in [1024, 1100, 1536] {
        assert_archive_rejected(&tar[..length], "the archive cannot be read");
    }
    let mut gzip = compress_gzip(&tar);
    let checksum_offset = gzip.len() - 8;
    gzip[checksum_offset] ^= 1;
    assert_archive_rejected(&gzip, "the archive cannot be read");
}

#[test]
fn tar_is_rejected_over_hard_limits() {
    for (size, message) in [(3 << 30, "`big` unpacks to 3 GiB"), (100 << 20, "times its own size")]
    {
        let mut header = Header::new_gnu();
        header.set_path("big").unwrap();
        header.set_size(size);
        header.set_cksum();
        assert_archive_rejected(&compress_gzip(header.as_bytes()), message);
    }
    let megabyte = "x".repeat(1 << 20);
    let tar =
        build_tar(&[(EntryType::GNULongName, "name", &megabyte), (EntryType::Regular, "a", "")]);
    assert_archive_rejected(&tar, "the headers of one entry are larger than 1 MiB");

    let paths: Vec<_> = (0..200).map(|index| format!("copy-{index}")).collect();
    let mut entries = vec![(EntryType::Regular, "original", &*megabyte)];
    entries.extend(paths.iter().map(|path| (EntryType::Link, &**path, "original")));
    assert_archive_rejected(&build_tar(&entries), "times its own size");
}
