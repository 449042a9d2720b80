//! Lists of skill names in status messages.

use super::format_count;

const MAX_LISTED_NAMES: usize = 4;

/// `names` separated by commas, or their count, as `5 skills`, if there are too many to list.
pub fn format_names(names: &[impl AsRef<str>]) -> String {
    if names.len() > MAX_LISTED_NAMES {
        return format_count(names.len(), "skill");
    }
    names.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
}
