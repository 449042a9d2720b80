//! The table of hard limits in `docs/limits.md` agrees with the constants.

use skills::config::hard_limits as skill;
use skills::source::hard_limits as source;
use skills::util::text::format_thousands;

fn format_size(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        30.. => format!("{} GiB", bytes >> 30),
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

#[test]
fn documented_hard_limits_match_constants() {
    let page = include_str!("../../../docs/limits.md");
    for (subject, expected) in [
        ("Parsed prefix of `SKILL.md`", format_size(skill::MAX_PARSED_BYTES)),
        ("Frontmatter", format_size(skill::MAX_FRONTMATTER_BYTES as u64)),
        ("Levels of YAML nesting", format_thousands(skill::MAX_YAML_DEPTH)),
        ("Values that YAML aliases copy", format_thousands(skill::MAX_YAML_ALIAS_COST)),
        ("Files and directories in a skill", format_thousands(skill::MAX_SKILL_ENTRIES)),
        ("Directory levels below a skill", format_thousands(skill::MAX_PATH_DEPTH)),
        ("Entries in an archive", format_thousands(source::MAX_ENTRIES)),
        ("Files and directories that an archive", format_thousands(source::MAX_IMPLIED_ENTRIES)),
        ("An archive's index", format_size(source::MAX_INDEX_BYTES)),
        ("The headers of one tar entry", format_size(source::MAX_TAR_HEADER_BYTES)),
        ("One LZMA or XZ entry", format_size(source::MAX_DICTIONARY_BYTES)),
        ("Unpacked size of a source", format_size(source::MAX_UNPACKED_BYTES)),
        ("Unpacked size of one file", format_size(source::MAX_FILE_BYTES)),
        (
            &format!("Compression ratio, above {}", format_size(source::RATIO_THRESHOLD_BYTES)),
            format_thousands(source::MAX_COMPRESSION_RATIO),
        ),
        ("A path in a source", format_size(source::MAX_PATH_BYTES as u64)),
        ("One component of such a path", format_size(source::MAX_NAME_BYTES as u64)),
        ("Directory levels in a source", format_thousands(source::MAX_DEPTH)),
        ("Paths in a commit", format_thousands(source::MAX_VISITED_PATHS)),
        ("The file listing of a commit", format_size(source::MAX_GIT_OUTPUT_BYTES)),
        ("One git or Git LFS request", format_size(source::MAX_TRANSFER_BYTES)),
        ("Submodules in a source", format_thousands(source::MAX_SUBMODULES)),
        ("Levels of submodules", format_thousands(source::MAX_SUBMODULE_DEPTH)),
        ("Size of a download", format_size(source::MAX_DOWNLOAD_BYTES)),
        ("Duration of a download", format!("{} s", source::DOWNLOAD_TIMEOUT.as_secs())),
        ("Redirects", format_thousands(source::MAX_REDIRECTS)),
        ("Idle time", format!("{} s", source::IDLE_TIMEOUT.as_secs())),
    ] {
        let row = page.lines().find(|line| line.starts_with(&format!("| {subject}")));
        assert!(
            row.is_some_and(|row| row.ends_with(&format!("| {expected} |"))),
            "{subject}: {expected}"
        );
    }
}
