//! Matches files against a skill's `paths`.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;

use crate::agents::claude::expand_braces;

/// Whether `file`, relative to the working directory, matches one of `patterns`.
/// The patterns have `.gitignore` syntax, with braces, and ignore case.
pub fn matches_any(patterns: &[String], file: &Path) -> bool {
    if !file.is_relative() || file.starts_with("..") {
        return false;
    }
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns.iter().flat_map(|pattern| expand_braces(pattern)) {
        let mut pattern = pattern.strip_suffix("/**").unwrap_or(&pattern).to_lowercase();
        // A character class cannot be negated, and a backslash before a slash is literal.
        for (syntax, literal) in [("[!", r"[\!"), ("[^", r"[\^"), (r"\/", r"\\/")] {
            pattern = pattern.replace(syntax, literal);
        }
        // An invalid pattern matches nothing, and the others still apply.
        let _ = builder.add_line(None, &pattern);
    }
    let Ok(matcher) = builder.build() else { return false };
    let file = file.to_string_lossy().to_lowercase();
    let file = Path::new(&file);
    // As in git, a negation cannot undo the match of a parent directory.
    let mut paths = file.ancestors().filter(|path| !path.as_os_str().is_empty());
    paths.any(|path| matcher.matched(path, path != file).is_ignore())
}
