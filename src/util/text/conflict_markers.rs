//! The markers that git writes to a file that it cannot merge.

/// The two versions of a file with conflict markers. Each has the changes that merged cleanly.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ConflictSides {
    pub ours: String,
    pub theirs: String,
}

const MARKER_LENGTH: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Common,
    Ours,
    Base,
    Theirs,
}

/// The line number of the first conflict in `text`.
pub fn find_conflict_line(text: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes(), b"<<<<<<<")?;
    text.lines().position(|line| is_marker(line, '<')).map(|index| index + 1)
}

/// Accepts the `merge`, `diff3` and `zdiff3` styles. `None` if a conflict is not terminated.
pub fn split_conflict_sides(text: &str) -> Option<ConflictSides> {
    let mut sides = ConflictSides::default();
    let mut section = Section::Common;
    for line in text.split_inclusive('\n') {
        match section {
            Section::Common if is_marker(line, '<') => section = Section::Ours,
            Section::Ours if is_marker(line, '|') => section = Section::Base,
            Section::Ours | Section::Base if is_marker(line, '=') => section = Section::Theirs,
            Section::Theirs if is_marker(line, '>') => section = Section::Common,
            Section::Common => {
                sides.ours += line;
                sides.theirs += line;
            }
            Section::Ours => sides.ours += line,
            Section::Theirs => sides.theirs += line,
            Section::Base => {}
        }
    }
    (section == Section::Common).then_some(sides)
}

/// A longer marker belongs to a conflict within the merge base.
fn is_marker(line: &str, character: char) -> bool {
    line.len() - line.trim_start_matches(character).len() == MARKER_LENGTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conflict_sides_omit_base_section() {
        let text = "a\n<<<<<<< HEAD\nb\n||||||| base\nc\n=======\nd\n>>>>>>> topic\ne\n";
        let expected = ConflictSides { ours: "a\nb\ne\n".into(), theirs: "a\nd\ne\n".into() };
        assert_eq!(split_conflict_sides(text), Some(expected));
        assert_eq!(find_conflict_line(text), Some(2));
        assert_eq!(split_conflict_sides("<<<<<<< HEAD\nb\n=======\n"), None);
    }
}
