//! What must hold for any path, source or set of files.

use std::path::{Component, Path};
use std::sync::LazyLock;

use proptest::prelude::*;

use super::{FetchedSource, SourceSpec, archive, entry, find_file_errors};
use crate::config::Environment;
use crate::skill::SkillFiles;
use crate::skill::files::SkillFile;
use crate::util::test_strategy::{build_config, build_token_strategy};

static ENVIRONMENT: LazyLock<Environment> =
    LazyLock::new(|| Environment::new(&std::env::temp_dir()).unwrap());

fn create_file(path: &str, bytes: &[u8], executable: bool) -> SkillFile {
    SkillFile { executable, ..SkillFile::in_memory(path, bytes) }
}

fn read_files(files: &SkillFiles) -> Vec<(&str, Vec<u8>, bool)> {
    let files = files.files.iter();
    files.map(|file| (&*file.path, file.read_bytes().unwrap().into(), file.executable)).collect()
}

proptest! {
    #![proptest_config(build_config(2000))]

    #[test]
    fn normalized_path_stays_inside_directory(raw in build_token_strategy("..|.|/|/|\\|a|C|:| |\0")) {
        if let Ok(path) = entry::normalize_path(&raw) {
            prop_assert!(Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))));
            prop_assert_eq!(entry::normalize_path(&path).ok(), Some(path));
        }
    }

    #[test]
    fn parsed_source_round_trips_through_lockfile_without_options(
        start in prop::sample::select(&["", "https://", "ssh://", "file:///", "git@h:", "github:", "ext::", "o/r", "https://github.com/o/r"][..]),
        rest in build_token_strategy("h.example|/|/|:|@|#|-|..|/tree/|/-/blob/|.git|.zip|?|token=|%2e|a"),
    ) {
        let Ok(source) = SourceSpec::parse(&format!("{start}{rest}"), None, None, &ENVIRONMENT) else { return Ok(()) };
        prop_assert_eq!(entry::validate_path(&source.subpath).ok(), Some(()));
        if let Some(url) = source.get_url() {
            prop_assert!(!url.expose_credentials().starts_with('-') && !source.get_revision().unwrap_or_default().starts_with('-'));
            let locked = SourceSpec::from_git_url(&url.to_string(), source.get_revision()).unwrap();
            prop_assert_eq!(locked.get_url().unwrap().expose_credentials(), url.to_string());
        }
    }
}

proptest! {
    #![proptest_config(build_config(40))]

    #[test]
    fn zip_round_trips_any_valid_skill(
        others in prop::collection::btree_map("[abAé ._-]{0,2}[ab](/[abé ]{0,2}b){0,2}", any::<(Vec<u8>, bool)>(), 0..6),
    ) {
        let others = others.iter().map(|(path, (bytes, executable))| create_file(path, bytes, *executable && cfg!(unix)));
        let files = SkillFiles::from_files(others.chain([create_file("SKILL.md", b"text", false)]));
        prop_assume!(find_file_errors(&files).is_empty());
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.zip");
        archive::write_zip(std::fs::File::create(&path).unwrap(), [("tea", &files)]).unwrap();

        let fetched = FetchedSource::open(&path).unwrap();
        prop_assert_eq!(read_files(&fetched.find_by_name("tea").unwrap().files), read_files(&files));
    }
}
