//! Reads git's ignore settings. A git process starts only if the config needs git to interpret it.

use std::env;
use std::path::{Path, PathBuf};

use super::{git, text};

const SYSTEM_CONFIG: &str = "/etc/gitconfig";
/// These add settings that are in no file.
const OVERRIDE_VARIABLES: [&str; 2] = ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct IgnoreSettings {
    /// `core.excludesFile`, which may be relative to the work tree.
    pub excludes_file: Option<PathBuf>,
    /// `core.ignoreCase`.
    pub ignores_case: bool,
}

/// The config uses an include, a line continuation, an escape or an uncommon path prefix.
#[derive(Debug, PartialEq, Eq)]
struct UnsupportedSyntax;

impl IgnoreSettings {
    /// `repository_files` are the config files of `work_tree`, in ascending order of precedence.
    pub fn load(work_tree: &Path, repository_files: Vec<PathBuf>) -> Self {
        let home = env::home_dir().unwrap_or_default();
        let user_directory = get_path_variable("XDG_CONFIG_HOME")
            .unwrap_or_else(|| home.join(".config"))
            .join("git");
        let mut files = Vec::new();
        if !env::var("GIT_CONFIG_NOSYSTEM").is_ok_and(|value| is_true(&value)) {
            files.push(env::var_os("GIT_CONFIG_SYSTEM").unwrap_or(SYSTEM_CONFIG.into()).into());
        }
        match env::var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => files.push(file.into()),
            None => files.extend([user_directory.join("config"), home.join(".gitconfig")]),
        }
        files.extend(repository_files);

        let mut settings =
            Self { excludes_file: Some(user_directory.join("ignore")), ignores_case: false };
        let mut needs_git = OVERRIDE_VARIABLES.iter().any(|name| env::var_os(name).is_some());
        for file in files {
            if let Ok(Some((source, _))) = text::read_text(&file) {
                needs_git |= settings.merge_source(&source, &home).is_err();
            }
        }
        if needs_git {
            settings.merge_git_output(work_tree);
        }
        settings
    }

    fn merge_source(&mut self, source: &str, home: &Path) -> Result<(), UnsupportedSyntax> {
        let mut is_core_section = false;
        for mut line in source.lines().map(str::trim) {
            if line.ends_with('\\') {
                return Err(UnsupportedSyntax);
            }
            if let Some(header) = line.strip_prefix('[') {
                let (section, remainder) = header.split_once(']').ok_or(UnsupportedSyntax)?;
                let section = section.to_ascii_lowercase();
                if section.starts_with("include") {
                    return Err(UnsupportedSyntax);
                }
                is_core_section = section == "core";
                line = remainder;
            }
            if !is_core_section {
                continue;
            }
            let assignment = line.split(['#', ';']).next().unwrap_or_default();
            // A key without a value is true.
            let (key, value) = assignment.split_once('=').unwrap_or((assignment, "true"));
            if key.trim().eq_ignore_ascii_case("excludesfile") {
                self.excludes_file = parse_path(check_literal(value)?, home)?;
            } else if key.trim().eq_ignore_ascii_case("ignorecase") {
                self.ignores_case = is_true(check_literal(value)?);
            }
        }
        Ok(())
    }

    /// If git fails, the settings that were read from the files stay in effect.
    fn merge_git_output(&mut self, work_tree: &Path) {
        let keys = r"^core\.(excludesfile|ignorecase)$";
        let arguments = ["config", "-z", "--type=path", "--get-regexp", keys];
        for record in git::read_records(work_tree, &arguments).unwrap_or_default() {
            match record.split_once('\n') {
                Some(("core.excludesfile", path)) => self.excludes_file = Some(path.into()),
                Some((_, value)) => self.ignores_case = is_true(value),
                None => {}
            }
        }
    }
}

fn check_literal(value: &str) -> Result<&str, UnsupportedSyntax> {
    if value.contains(['"', '\\']) { Err(UnsupportedSyntax) } else { Ok(value.trim()) }
}

fn parse_path(value: &str, home: &Path) -> Result<Option<PathBuf>, UnsupportedSyntax> {
    match value.strip_prefix("~/") {
        Some(relative_path) => Ok(Some(home.join(relative_path))),
        None if value.starts_with(['~', '%', ':']) => Err(UnsupportedSyntax),
        None => Ok((!value.is_empty()).then(|| value.into())),
    }
}

fn is_true(value: &str) -> bool {
    ["true", "yes", "on"].iter().any(|word| value.eq_ignore_ascii_case(word))
        || value.parse::<i64>().is_ok_and(|number| number != 0)
}

fn get_path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_settings(source: &str) -> Result<IgnoreSettings, UnsupportedSyntax> {
        let mut settings = IgnoreSettings::default();
        settings.merge_source(source, Path::new("/home")).map(|()| settings)
    }

    #[test]
    fn parser_reads_last_value_of_core_section() {
        for (source, path, ignores_case) in [
            ("[Core]\r\n\texcludesFile = ~/a b # c\r\n\tignoreCase\r\n", Some("/home/a b"), true),
            (
                "[core] excludesfile=a\n[x]\nexcludesfile=b\n[core \"y\"]\nignorecase",
                Some("a"),
                false,
            ),
            ("[core]\nexcludesfile=a\nexcludesfile=\n;ignorecase\neditor=\"vi\"", None, false),
        ] {
            let expected = IgnoreSettings { excludes_file: path.map(PathBuf::from), ignores_case };
            assert_eq!(parse_settings(source), Ok(expected), "{source}");
        }
    }

    #[test]
    fn parser_defers_to_git_for_unsupported_syntax() {
        for source in [
            "[include]\npath = a",
            "[includeIf \"gitdir:~/a/\"]\npath = a",
            "[core]\nexcludesfile = \"a#b\"",
            "[core]\nexcludesfile = ~user/a",
            "[alias]\na = b \\\n[core]",
        ] {
            assert_eq!(parse_settings(source), Err(UnsupportedSyntax), "{source}");
        }
    }
}
