use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::apply::apply_patch;
use super::*;

fn build_files_strategy() -> impl Strategy<Value = SkillFiles> {
    let line = "(a|b|-- a|\\+\\+ b|@@ -1 \\+1 @@|diff --git a/x b/x|\\\\ No|é|\r|)(\n|\n|\r\n|)";
    let text = prop::collection::vec(line, 0..12).prop_map(|lines| lines.concat().into_bytes());
    let content = prop_oneof![3 => text, 1 => any::<Vec<u8>>()];
    let paths = vec!["a.md", "b/a b.md", "é's.md", "-x", "a b/c b/d"];
    let files =
        prop::collection::btree_map(prop::sample::select(paths), (content, any::<bool>()), 0..5);
    files.prop_map(|files| {
        let files = files.into_iter().map(|(path, (bytes, executable))| SkillFile {
            executable,
            ..SkillFile::in_memory(path, &bytes)
        });
        SkillFiles::from_selected(files.chain([SkillFile::in_memory("SKILL.md", b"Text.\n")]))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn patch_round_trips(base in build_files_strategy(), edited in build_files_strategy()) {
        let locked = FileChecksums::from_files(&base)?;
        if let Some(patch) = create_patch(&locked, &base, &edited)? {
            let patched = apply_patch(patch.text.as_bytes(), &base)?;
            prop_assert_eq!(&FileChecksums::from_files(&patched)?, &patch.locked.files);
            prop_assert_eq!(patch.locked.files.find_changes(&edited)?, []);
        }
    }

    #[test]
    fn patch_yields_no_escaping_path_when_corrupted(
        edited in build_files_strategy(),
        offset in any::<prop::sample::Index>(),
        noise in "(\\.\\./|/|\"|\n|9|\\PC){1,3}",
    ) {
        let base = SkillFiles::default();
        let mut text = create_patch(&FileChecksums::default(), &base, &edited)?.unwrap().text;
        text.insert_str(text.floor_char_boundary(offset.index(text.len())), &noise);
        for file in &apply_patch(text.as_bytes(), &base).unwrap_or_default() {
            prop_assert!(!file.path.starts_with('/') && file.path.split('/').all(|part| part != ".."));
        }
    }
}

#[test]
fn apply_rejects_unsafe_patch() {
    let format_addition = |path: &str, mode: &str, body: &str| {
        format!("diff --git a/{path} b/{path}\nnew file mode {mode}\n{body}")
    };
    let format_literal = |size: u64| {
        format!("GIT binary patch\nliteral {size}\nBcmV+\n\nliteral 0\nHcmV?d00001\n\n")
    };
    for (patch, expected) in [
        (format_addition("../x", "100644", ""), "the path `../x`"),
        (format_addition("x", "120000", ""), "a symlink"),
        (format_addition(".env", "100644", ""), "is a secret"),
        (format_addition(".git/config", "100644", ""), ".git/config"),
        (format_addition("x", "100644", &format_literal(1 << 40)), "hard limit"),
        (format_addition("x", "100644", &format_literal(9)), "does not apply"),
    ] {
        let error = apply_patch(patch.as_bytes(), &SkillFiles::default()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
