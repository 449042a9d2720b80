//! Selects how a file or a code block is scanned.

use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Markdown,
    Shell,
    /// Comments start with `#`, as in Python, Ruby and PowerShell.
    HashComments,
    /// Comments start with `//` or `/*`, as in JavaScript and Go.
    SlashComments,
    /// Configuration, markup, a transcript, or an unknown language.
    Data,
}

/// File extensions, names of code blocks, and interpreters.
const NAMES: [(Language, &str); 4] = [
    (Language::Markdown, "md markdown mdx mdc"),
    (Language::Shell, "sh bash zsh ksh dash shell command bats"),
    (
        Language::HashComments,
        "py pyw python uv rb ruby pl pm perl ps1 psm1 powershell pwsh r rscript fish nu ex exs \
         elixir bat cmd lua",
    ),
    (
        Language::SlashComments,
        "js mjs cjs jsx javascript node deno bun ts mts cts tsx typescript go rs rust java kt kts \
         kotlin scala groovy c cc cpp cs csharp php swift dart",
    ),
];

impl Language {
    /// `name` is in lower case.
    pub fn from_name(name: &str) -> Self {
        let mut languages = NAMES.into_iter();
        let row = languages.find(|(_, names)| text::contains_word(names, name));
        row.map_or(Self::Data, |(language, _)| language)
    }

    /// The interpreter in a shebang takes precedence over the extension, as it does when run.
    pub fn from_file(path: &str, content: &str) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let by_extension = Self::from_name(&extension.to_ascii_lowercase());
        let Some(shebang) = text::find_line_at(content, 0).text.strip_prefix("#!") else {
            return by_extension;
        };
        for word in shebang.split([' ', '\t', '/']) {
            let interpreter = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let language = Self::from_name(&interpreter.to_ascii_lowercase());
            if language != Self::Data {
                return language;
            }
        }
        if by_extension == Self::Data { Self::HashComments } else { by_extension }
    }
}
