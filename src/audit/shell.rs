//! Finds the programs that shell code starts and the variables that it inherits. Both depend on
//! the grammar, so the code is parsed.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use tree_sitter::{Node, ParseOptions, Tree};

use super::facts::{FactKind, Mention};
use super::lexer::Literals;
use super::variables::is_name;
use crate::util::shell::{create_parser, iter_nodes};
use crate::util::text::contains_word;

/// The syntax tree takes up to 250 bytes of memory for each byte of code.
const MAX_CODE_BYTES: usize = 512 << 10;
/// The parser reports progress after every 100 steps. Valid code needs a few steps for a byte,
/// and error recovery can need quadratically many.
const BYTES_PER_PROGRESS_REPORT: usize = 2;
const MIN_PROGRESS_REPORTS: usize = 100;
const BUILTINS: &str = ": [ alias break builtin cd command continue echo exec exit false getopts \
    hash let mapfile popd printf pushd pwd read readarray return set shift shopt test trap true \
    type ulimit umask wait do done then else elif fi esac";
/// Commands whose first operand is another command.
const WRAPPERS: &str = "sudo doas env exec command nohup nice time timeout xargs";
/// Commands whose operands name the variables that they set.
const READERS: &str = "read readarray mapfile getopts";
/// The shell sets these itself, like those that start with `BASH`.
const SHELL_VARIABLES: &str = "EUID FUNCNAME IFS LINENO OLDPWD OPTARG OPTIND OSTYPE PIPESTATUS \
    PPID PWD RANDOM REPLY SECONDS UID";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ShellKind {
    Script,
    /// A code block. It may contain placeholders, and its `export` shows what the user must set.
    Example,
}

/// Remembers the definitions of one file, whose code blocks build on each other.
#[derive(Default)]
pub(super) struct ShellScanner {
    assigned_names: FxHashSet<String>,
    function_names: FxHashSet<String>,
}

struct VariableRead<'a> {
    name: &'a str,
    offset: usize,
}

impl ShellScanner {
    /// Returns the comments and strings of `code`, or `None` if it is too large or complex to parse.
    pub fn scan_code(
        &mut self,
        code: &str,
        kind: ShellKind,
        mentions: &mut Vec<Mention>,
    ) -> Option<Literals> {
        let tree = parse_code(code)?;
        let mut literals = Literals::default();
        let mut programs = Vec::new();
        let mut reads = Vec::new();
        // A function runs after the assignments below it, so its reads are resolved last.
        let mut function_reads = Vec::new();
        let mut function_end = 0;
        // An assignment takes effect at its end, since `NAME=${NAME:-default}` reads `NAME` first.
        let mut open_assignments: Vec<(&str, usize)> = Vec::new();
        let mut export_end = 0;
        for node in iter_nodes(&tree) {
            let offset = node.start_byte();
            while let Some((name, _)) = open_assignments.pop_if(|(_, end)| *end <= offset) {
                self.assigned_names.insert(name.into());
            }
            let get_field =
                |field| node.child_by_field_name(field).map(|node| get_text(node, code));
            match node.kind() {
                "comment" => literals.comments.push(node.byte_range()),
                "string_content" | "raw_string" | "heredoc_content" => {
                    literals.strings.push(node.byte_range());
                }
                "function_definition" => {
                    self.function_names.extend(get_field("name").map(String::from));
                    function_end = function_end.max(node.end_byte());
                }
                "for_statement" => {
                    self.assigned_names.extend(get_field("variable").map(Into::into))
                }
                "declaration_command" if get_text(node, code).starts_with("export") => {
                    export_end = if kind == ShellKind::Example { node.end_byte() } else { 0 };
                }
                "declaration_command" => self.add_assigned_operands(node, code),
                "variable_assignment" if offset >= export_end => {
                    open_assignments.extend(get_field("name").map(|name| (name, node.end_byte())));
                }
                "simple_expansion" | "expansion" => {
                    let Some(name) = get_expanded_name(get_text(node, code)) else { continue };
                    let is_own_value = open_assignments.last().is_some_and(|last| last.0 == name);
                    if self.assigned_names.contains(name) {
                        continue;
                    }
                    let is_deferred = offset < function_end && !is_own_value;
                    let list = if is_deferred { &mut function_reads } else { &mut reads };
                    list.push(VariableRead { name, offset });
                }
                "command" => {
                    if get_field("name").is_some_and(|name| contains_word(READERS, name)) {
                        self.add_assigned_operands(node, code);
                    }
                    programs.extend(list_programs(node, code));
                }
                _ => {}
            }
        }
        self.assigned_names.extend(open_assignments.into_iter().map(|(name, _)| name.into()));

        function_reads.retain(|read| !self.assigned_names.contains(read.name));
        for VariableRead { name, offset } in reads.into_iter().chain(function_reads) {
            let is_placeholder = kind == ShellKind::Example && name.contains(char::is_lowercase);
            if !is_placeholder && !name.starts_with("BASH") && !contains_word(SHELL_VARIABLES, name)
            {
                mentions.push(Mention::new(FactKind::Variable, name, offset));
            }
        }
        for (offset, program) in programs {
            let is_placeholder = kind == ShellKind::Example
                && !program.starts_with(|c: char| c.is_ascii_lowercase() || ".~$".contains(c));
            if !is_placeholder && !self.function_names.contains(program) {
                mentions.push(Mention::new(FactKind::Program, program, offset));
            }
        }
        Some(literals)
    }

    fn add_assigned_operands(&mut self, command: Node, code: &str) {
        for operand in command.named_children(&mut command.walk()) {
            if matches!(operand.kind(), "word" | "variable_name") {
                self.assigned_names.insert(get_text(operand, code).into());
            }
        }
    }
}

fn parse_code(code: &str) -> Option<Tree> {
    if code.len() > MAX_CODE_BYTES {
        return None;
    }
    let mut report_count = 0;
    let mut check_progress = |_: &_| {
        report_count += 1;
        if report_count > MIN_PROGRESS_REPORTS + code.len() / BYTES_PER_PROGRESS_REPORT {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    let options = ParseOptions::new().progress_callback(&mut check_progress);
    let mut read_input = |offset, _| code.as_bytes().get(offset..).unwrap_or_default();
    create_parser()?.parse_with_options(&mut read_input, None, Some(options))
}

fn get_text<'a>(node: Node, code: &'a str) -> &'a str {
    code.get(node.byte_range()).unwrap_or_default()
}

/// `NAME` in `$NAME`, `${NAME:-default}` or `${#NAME}`.
fn get_expanded_name(expansion: &str) -> Option<&str> {
    let rest = expansion.trim_start().trim_start_matches(['$', '{', '#', '!']);
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    is_name(name).then_some(name)
}

/// The name of `command`, and of each command that it wraps, with their offsets.
fn list_programs<'a>(command: Node, code: &'a str) -> Vec<(usize, &'a str)> {
    let mut programs = Vec::new();
    for word in command.named_children(&mut command.walk()) {
        if !matches!(word.kind(), "command_name" | "word") {
            continue;
        }
        let program = get_text(word, code).trim_matches(['"', '\'']);
        // `command -v NAME` only looks `NAME` up.
        if program == "-v" {
            break;
        }
        if program.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            continue;
        }
        let is_word =
            program.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-+./~${}".contains(&c));
        if !is_word || program.is_empty() {
            break;
        }
        if !contains_word(BUILTINS, program) && !program.contains('=') {
            programs.push((word.start_byte(), program));
        }
        if !contains_word(WRAPPERS, program) {
            break;
        }
    }
    programs
}
