//! Recognizes test data, scaffolds and inactive skills by their paths. Their defects are intentional.

use std::path::Path;

use crate::catalog::repository_scan::is_agent_skills_directory;
use crate::util::paths;

const FIXTURE_DIRECTORIES: [&str; 5] =
    ["fixtures", "fixture", "test-fixtures", "testdata", "test-data"];
const TEST_DIRECTORIES: [&str; 2] = ["test", "tests"];
const SCAFFOLD_NAMES: [&str; 4] = ["template", "templates", "skill-template", "template-skill"];
const INACTIVE_DIRECTORIES: [&str; 11] = [
    "archive",
    "archived",
    "deprecated",
    "disabled",
    "draft",
    "drafts",
    "in-progress",
    "inactive",
    "legacy",
    "retired",
    "wip",
];

/// Whether `name` is one of `names`, apart from the underscores of a name such as `__tests__`.
fn is_named(name: &str, names: &[&str]) -> bool {
    names.contains(&name.trim_matches(['_', '.']))
}

/// Whether `relative_path`, a skill's directory or a project file, is below a test directory.
pub fn is_fixture(relative_path: &Path) -> bool {
    let mut is_in_skills = false;
    for name in paths::get_parent(relative_path).iter().filter_map(|name| name.to_str()) {
        // Below `skills/`, `test` is a category of skills.
        if is_named(name, &FIXTURE_DIRECTORIES)
            || !is_in_skills && is_named(name, &TEST_DIRECTORIES)
        {
            return true;
        }
        is_in_skills |= name == "skills";
    }
    false
}

/// Whether the skill in `directory` is a scaffold for authors to copy, which no agent loads.
pub fn is_scaffold(directory: &Path) -> bool {
    is_named(&paths::get_file_name(directory), &SCAFFOLD_NAMES)
        && !is_agent_skills_directory(paths::get_parent(directory))
}

/// Whether the bundled file at `relative_path` is a test, or the data of one.
pub fn is_test_file(relative_path: &str) -> bool {
    let (directory, file_name) = relative_path.rsplit_once('/').unwrap_or(("", relative_path));
    let is_test_directory =
        |name| is_named(name, &FIXTURE_DIRECTORIES) || is_named(name, &TEST_DIRECTORIES);
    directory.split('/').any(is_test_directory)
        || file_name.starts_with("test_")
        || [".test.", ".spec.", "_test."].iter().any(|infix| file_name.contains(infix))
}

/// Whether `directory` holds skills that are omitted on purpose, as `deprecated/` does.
pub fn is_inactive_directory(directory: &Path) -> bool {
    is_named(&paths::get_file_name(directory).to_lowercase(), &INACTIVE_DIRECTORIES)
}
