//! Detects a renamed skill by its content, with the threshold that git uses for a renamed file.

use std::collections::HashMap;

use crate::lockfile::checksums::read_plain_text;
use crate::skill::SkillFiles;
use crate::skill::files::SkillFile;

pub(super) const MIN_RENAME_PERCENT: usize = 50;

/// The higher of two percentages: that of the `SKILL.md` files, and that of all text files.
pub(super) fn compute_similarity(old: &SkillFiles, new: &SkillFiles) -> usize {
    let [old_text, new_text] = [old, new].map(|files| join_texts(files.find_skill_md()));
    let skill_percent = compute_shared_percent(&old_text, &new_text);
    skill_percent.max(compute_shared_percent(&join_texts(old), &join_texts(new)))
}

fn join_texts<'a>(files: impl IntoIterator<Item = &'a SkillFile>) -> String {
    files.into_iter().filter_map(|file| read_plain_text(file).ok()?).collect()
}

/// The bytes of the lines that both texts have, relative to the longer text.
fn compute_shared_percent(old_text: &str, new_text: &str) -> usize {
    let mut line_counts = HashMap::<_, usize>::new();
    for line in old_text.split_inclusive('\n') {
        *line_counts.entry(line).or_default() += 1;
    }
    let mut shared_bytes = 0;
    for line in new_text.split_inclusive('\n') {
        if let Some(count @ 1..) = line_counts.get_mut(line) {
            *count -= 1;
            shared_bytes += line.len();
        }
    }
    shared_bytes * 100 / old_text.len().max(new_text.len()).max(1)
}
