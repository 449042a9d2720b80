//! Tars that are compressed with bzip2 or XZ.

use std::io::Write;

use bzip2::write::BzEncoder;
use lzma_rust2::{XzOptions, XzWriter};

use super::archives::build_tar;
use super::discovery::{list_installed, run_import};
use crate::sandbox::Sandbox;

type Compressor = fn(&[u8]) -> Vec<u8>;

const FORMATS: [(&str, Compressor); 2] = [("a.tar.bz2", compress_bzip2), ("a.tar.xz", compress_xz)];

fn compress_bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn compress_xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn compressed_tar_imports_with_several_members_and_padding() {
    let tar = build_tar(&[]);
    let (first, second) = tar.split_at(700);
    for (name, compress) in FORMATS {
        for archive in [compress(&tar), [compress(first), compress(second), vec![0; 900]].concat()]
        {
            let sandbox = Sandbox::new();
            sandbox.write_file(name, archive).run(&["validate", name]).assert_success();
            run_import(&sandbox, name, &["--all"]).assert_success();
            assert_eq!(list_installed(&sandbox), ["mint", "tea"], "{name}");
        }
    }
}

#[test]
fn compressed_tar_is_rejected_when_truncated() {
    for (name, compress) in FORMATS {
        let archive = compress(&build_tar(&[]));
        let sandbox = Sandbox::new();
        sandbox.write_file(name, &archive[..archive.len() - 6]);
        run_import(&sandbox, name, &["--all"])
            .assert_exit_code(1)
            .assert_stderr_contains("the archive cannot be read");
    }
}

#[test]
fn compressed_file_is_rejected_when_not_tar() {
    for (name, compress) in FORMATS {
        let sandbox = Sandbox::new();
        run_import(sandbox.write_file(name, compress(b"text")), name, &[])
            .assert_exit_code(1)
            .assert_stderr_contains("the compressed content is not a tar");
    }
}
