//! The bad and good examples of a rule, which are shown in the docs and run as tests.

use crate::util::paths;

/// A small repository that demonstrates a rule.
#[derive(Clone, Copy, Debug)]
pub enum Example {
    /// Lines of frontmatter for a skill called `tea`. A name and description are added if missing.
    Fields(&'static str),
    /// The body of that skill.
    Body(&'static str),
    /// Its whole `SKILL.md`.
    Whole(&'static str),
    /// Files by their path in the repository.
    Files(&'static [(&'static str, Sample)]),
}

#[derive(Clone, Copy, Debug)]
pub enum Sample {
    /// As [`Example::Fields`].
    Fields(&'static str),
    /// A valid `SKILL.md` with this body, named after its directory.
    Skill(&'static str),
    Text(&'static str),
    Executable(&'static str),
    /// A symbolic link to this target.
    Link(&'static str),
    /// A prefix, a unit, the number of times that the unit repeats, and a suffix.
    Repeated(&'static str, &'static str, usize, &'static str),
    /// A directory of `files` files, each of `bytes` bytes.
    Filler {
        files: usize,
        bytes: usize,
    },
}

impl Example {
    /// The files of the example's repository, by path.
    pub fn list_files(&self) -> Vec<(&'static str, Sample)> {
        const SKILL_PATH: &str = ".claude/skills/tea/SKILL.md";
        match *self {
            Self::Fields(fields) => vec![(SKILL_PATH, Sample::Fields(fields))],
            Self::Body(body) => vec![(SKILL_PATH, Sample::Skill(body))],
            Self::Whole(text) => vec![(SKILL_PATH, Sample::Text(text))],
            Self::Files(files) => files.to_vec(),
        }
    }
}

impl Sample {
    /// The content of the file at `path`; for filler, of each file.
    pub fn build_text(&self, path: &str) -> String {
        let directory = paths::get_file_name(paths::get_parent(path.as_ref()));
        let build_skill = |fields: &str, body: &str| {
            let has_key = |key: &str| fields.lines().any(|line| line.starts_with(key));
            let name =
                if has_key("name:") { String::new() } else { format!("name: {directory}\n") };
            let description = if has_key("description:") {
                ""
            } else {
                "description: Brews tea. Use when asked for tea.\n"
            };
            format!(
                "---\n{name}{description}{}---\n{}",
                fields.lines().map(|line| format!("{line}\n")).collect::<String>(),
                body.lines().map(|line| format!("{line}\n")).collect::<String>()
            )
        };
        match *self {
            Self::Fields(fields) => build_skill(fields, ""),
            Self::Skill(body) => build_skill("", body),
            Self::Text(text) | Self::Executable(text) | Self::Link(text) => text.into(),
            Self::Repeated(prefix, unit, count, suffix) => {
                [prefix, &unit.repeat(count), suffix].concat()
            }
            Self::Filler { bytes, .. } => "\0".repeat(bytes),
        }
    }
}
