//! Writes the change to one file in the format of `git diff --binary`.

use std::fmt::Write;
use std::io;

use diffy::PatchFormatter;

use super::binary;
use crate::lockfile::checksums::read_plain_text;
use crate::skill::files::SkillFile;

/// An absent `old_file` is an addition, and an absent `new_file` a deletion.
pub(super) fn format_file_patch(
    path: &str,
    old_file: Option<&SkillFile>,
    new_file: Option<&SkillFile>,
) -> io::Result<String> {
    let [old_path, new_path] = ["a", "b"].map(|prefix| quote_path(&format!("{prefix}/{path}")));
    let mut text = format!("diff --git {old_path} {new_path}\n");
    let get_mode = |file: &SkillFile| if file.executable { "100755" } else { "100644" };
    let _ = match (old_file.map(get_mode), new_file.map(get_mode)) {
        (None, Some(mode)) => writeln!(text, "new file mode {mode}"),
        (Some(mode), None) => writeln!(text, "deleted file mode {mode}"),
        (Some(old), Some(new)) if old != new => writeln!(text, "old mode {old}\nnew mode {new}"),
        _ => Ok(()),
    };
    let old_bytes = old_file.map(SkillFile::read_bytes).transpose()?;
    let new_bytes = new_file.map(SkillFile::read_bytes).transpose()?;
    let (old_bytes, new_bytes) = (old_bytes.as_deref(), new_bytes.as_deref());
    if old_bytes.unwrap_or_default() == new_bytes.unwrap_or_default() {
        return Ok(text);
    }
    let read_text =
        |file: Option<&SkillFile>| file.map_or(Ok(Some(String::new())), read_plain_text);
    let (Some(old_text), Some(new_text)) = (read_text(old_file)?, read_text(new_file)?) else {
        return Ok(text + &binary::format_binary_patch(old_bytes, new_bytes)?);
    };
    let old_path = if old_file.is_some() { &old_path } else { "/dev/null" };
    let new_path = if new_file.is_some() { &new_path } else { "/dev/null" };
    let _ = writeln!(text, "--- {old_path}\n+++ {new_path}");
    let patch = diffy::create_patch(&old_text, &new_text);
    let formatter = PatchFormatter::new().suppress_blank_empty(false);
    // The first two lines are the formatter's own file header.
    text.extend(formatter.fmt_patch(&patch).to_string().split_inclusive('\n').skip(2));
    Ok(text)
}

/// Git's C-style quoting. A valid path has no control character and no backslash.
fn quote_path(path: &str) -> String {
    if path.contains([' ', '"']) {
        format!("\"{}\"", path.replace('"', "\\\""))
    } else {
        path.into()
    }
}
