//! Finds the skills that a shell command reads or runs, for an agent that has no skill tool.

use std::path::{Path, PathBuf};

use tree_sitter::Node;

use crate::config::Environment;
use crate::skill::is_skill_file;
use crate::util::{paths, shell};

const FILE_READERS: [&str; 10] =
    ["awk", "bat", "cat", "get-content", "head", "less", "more", "nl", "sed", "tail"];
const INTERPRETERS: [&str; 13] = [
    "bash", "bun", "deno", "node", "npx", "perl", "pwsh", "python", "python3", "ruby", "sh", "uv",
    "zsh",
];
/// The words between an interpreter and its script, as in `uv run`.
const INTERPRETER_SUBCOMMANDS: [&str; 3] = ["run", "python", "tsx"];

/// A read of `directory/SKILL.md`, or a run of a file in `directory/scripts`.
#[derive(Debug)]
pub(super) struct SkillAccess {
    pub directory: PathBuf,
    /// The file as the command spells it.
    pub argument: String,
    /// Whether the script does nothing but read the file, so that its exit status is the read's.
    pub is_sole_read: bool,
}

/// The accesses of `script`, which starts in `working_directory`. It is parsed, never run.
pub(super) fn find_skill_accesses(
    environment: &Environment,
    script: &str,
    working_directory: &Path,
) -> Vec<SkillAccess> {
    let commands = parse_commands(script).unwrap_or_default();
    let mut working_directory = working_directory.to_path_buf();
    let mut accesses = Vec::new();
    for words in &commands {
        let Some((program, arguments)) = words.split_first() else { continue };
        let program_name = paths::get_file_name(Path::new(program)).to_lowercase();
        let resolve = |word: &str| resolve_word(environment, &working_directory, word);
        let mut operands = arguments.iter().filter(|word| !word.starts_with('-'));
        if program_name == "cd" {
            working_directory =
                operands.next().map_or(environment.home.clone(), |word| resolve(word));
        } else if FILE_READERS.contains(&program_name.as_str()) {
            if program_name == "sed" && arguments.iter().any(|word| word.starts_with("-i")) {
                continue;
            }
            let path_count = arguments.iter().filter(|word| word.contains(['/', '.'])).count();
            for word in operands.filter(|word| is_skill_file(&paths::get_file_name(word.as_ref())))
            {
                accesses.push(SkillAccess {
                    directory: paths::get_parent(&resolve(word)).into(),
                    argument: word.clone(),
                    is_sole_read: commands.len() == 1 && path_count <= 1,
                });
            }
        } else {
            let word = if INTERPRETERS.contains(&program_name.as_str()) {
                operands.find(|word| !INTERPRETER_SUBCOMMANDS.contains(&word.as_str()))
            } else {
                Some(program).filter(|program| program.contains('/'))
            };
            let Some(word) = word else { continue };
            let file = resolve(word);
            if let Some(scripts) = file.ancestors().skip(1).find(|path| path.ends_with("scripts")) {
                let directory = paths::get_parent(scripts).into();
                accesses.push(SkillAccess {
                    directory,
                    argument: word.clone(),
                    is_sole_read: false,
                });
            }
        }
    }
    accesses
}

fn resolve_word(environment: &Environment, working_directory: &Path, word: &str) -> PathBuf {
    let (first_component, rest) = word.split_once('/').unwrap_or((word, ""));
    let base = match first_component.trim_matches(['$', '{', '}']) {
        "~" => Some(environment.home.clone()),
        "HOME" if word.starts_with('$') => Some(environment.home.clone()),
        "CODEX_HOME" if word.starts_with('$') => {
            Some(crate::agents::CODEX_HOME.resolve_path(environment))
        }
        _ => None,
    };
    paths::normalize_path(
        &base.map_or_else(|| working_directory.join(word), |base| base.join(rest)),
    )
}

/// The unquoted words of each simple command in `script`, in source order.
fn parse_commands(script: &str) -> Option<Vec<Vec<String>>> {
    let tree = shell::create_parser()?.parse(script, None)?;
    let get_word = |node: Node| {
        script
            .get(node.byte_range())
            .unwrap_or_default()
            .replace(['"', '\''], "")
            .replace("\\ ", " ")
    };
    let mut commands = Vec::new();
    let mut cursor = tree.walk();
    for node in shell::iter_nodes(&tree).filter(|node| node.kind() == "command") {
        let name = node.child_by_field_name("name").into_iter();
        let arguments = node.children_by_field_name("argument", &mut cursor);
        commands.push(name.chain(arguments).map(get_word).collect());
    }
    Some(commands)
}
