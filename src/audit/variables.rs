//! Finds the environment variables that a script reads through its language's library.

use rustc_hash::FxHashSet;

use super::facts::{FactKind, Mention};
use super::lexer::Literals;
use super::pattern::Pattern;
use crate::util::text::Span;

/// How far after the start of a loop a computed access is searched for.
const MAX_LOOP_BYTES: usize = 300;

/// A standard accessor takes any name. A function or object of the script's own, such as
/// `read_env("KEY")` or `env.KEY`, counts only with a name in upper case.
static READ: Pattern = Pattern::new(
    r#"\b(?: environb? | (?i: getenv | lookupenv | getenvironmentvariable ) | ENV | env::var(?:_os)?
           | (?: process | Deno | Bun | meta ) \.env )
         (?: \??\. (?: get | fetch | pop | setdefault ) )? (?: \?\. )? \s* [(\[{] \s* b?["'`] (\w[\w()]*) ["'`]
     | \b(?: process | Bun | meta ) \.env \??\. ([A-Za-z_]\w*)
     | (?i: \$\{env: ) ([\w()]+) \} | (?i: \$env: ) (\w+)
     | \$ENV\{ (\w+)
     | ["'] (\w+) ["'] \s+ (?: not \s+ )? in \s+ (?: os\.environ | environ | process\.env ) \b
     | (?: (?: \b | _ ) (?: env | ENV ) | Env ) (?: iron(?:ment)? | var )? (?: [A-Z_]\w* )? (?: \.get )?
         \x20? [(\[=] \s* ["'] ([A-Z][A-Z0-9]* _ [A-Z0-9_]+) ["']
     | (?: \b env | _env | Env ) (?: iron(?:ment)? | s | Vars | _vars )? \??\. ([A-Z][A-Z0-9_]+) \b"#,
);
static DESTRUCTURING: Pattern =
    Pattern::new(r"\{ ( (?u:[^{}])+ ) \} \s* = \s* (?: process | Bun ) \.env \s* (?: ; | \n | $ )");
/// An access whose name is computed.
static INDIRECT_READ: Pattern = Pattern::new(
    r"(?: (?: \b env | _env | Env ) (?: iron(?:ment)? )? (?: \.get\( | \[ ) | (?i: getenv | lookupenv ) \( )
         \s* ([A-Za-z_])
     | \w \s+ in \s+ (os)\.environ \b",
);
/// A loop over a list of strings, up to its first string.
static LOOP_HEADER: Pattern =
    Pattern::new(r#"( \b for [\s(]+ (?: \w+ \s+ ){1,2} (?: in | of ) \s+ [(\[] \s* ["'] )"#);
/// A configuration library that reads every variable with a prefix.
static PREFIX_READ: Pattern =
    Pattern::new(r#"(?i: env_?(?: var_? )? prefix ) \s* [(=:] \s* ["'] (\w+) ["']"#);
/// `$NAME`, `${NAME}` or `%NAME%`.
static EXPANSION: Pattern =
    Pattern::new(r"\$\{? (?: env: )? ([A-Z][A-Z0-9]* _ [A-Z0-9_]+) | % ([A-Z][A-Z0-9_]{2,}) %");

pub(super) fn find_variables(code: &str, literals: &Literals, mentions: &mut Vec<Mention>) {
    let mut add_variable = |name: &str, offset| {
        if !literals.is_in_comment(offset) {
            mentions.push(Mention::new(FactKind::Variable, name, offset));
        }
    };
    for (offset, name) in READ.iter_captures(code) {
        if !is_assignment(&code[offset + name.len()..]) {
            add_variable(name, offset);
        }
    }
    for (mut offset, bindings) in DESTRUCTURING.iter_captures(code) {
        for binding in bindings.split(',') {
            let name = binding.split([':', '=']).next().unwrap_or_default().trim();
            if is_name(name) {
                add_variable(name, offset + binding.len() - binding.trim_start().len());
            }
            offset += binding.len() + 1;
        }
    }
    if INDIRECT_READ.iter_captures(code).any(|(offset, _)| !literals.is_in_comment(offset)) {
        for span in find_name_strings(code, literals) {
            add_variable(&code[span.clone()], span.start);
        }
    }
    for (offset, prefix) in PREFIX_READ.iter_captures(code) {
        add_variable(&format!("{}_*", prefix.trim_end_matches('_').to_uppercase()), offset);
    }
}

/// The names that reach a computed access are among the script's strings: those in the form
/// `API_KEY`, and any name in a list with one, or in a loop around the access.
fn find_name_strings<'a>(code: &str, literals: &'a Literals) -> Vec<&'a Span> {
    let get_text = |span: Span| code.get(span).unwrap_or_default();
    let is_same_list = |left: &Span, right: &Span| {
        let separator = get_text(left.end..right.start);
        separator.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\'') == ","
    };
    let is_variable = |span: &Span| {
        let name = get_text(span.clone());
        is_name(name) && name.contains('_') && !name.contains(char::is_lowercase)
    };
    let mut iterated_offsets = FxHashSet::default();
    for (offset, header) in LOOP_HEADER.iter_captures(code) {
        let body = &code[offset..code.floor_char_boundary(offset + MAX_LOOP_BYTES)];
        if INDIRECT_READ.is_match(body) {
            iterated_offsets.insert(offset + header.len());
        }
    }
    let mut spans = Vec::new();
    for list in literals.strings.chunk_by(is_same_list) {
        let has_variable = list.len() > 2 && list.iter().any(is_variable);
        let is_iterated = iterated_offsets.contains(&list[0].start);
        let is_variable_list = (has_variable || is_iterated)
            && list.iter().all(|span| is_name(get_text(span.clone()).trim_end_matches("(x86)")));
        spans.extend(list.iter().filter(|span| is_variable_list || is_variable(span)));
    }
    spans
}

/// For configuration and unparsed commands, which expand variables in their text.
pub(super) fn find_expansions(text: &str, mentions: &mut Vec<Mention>) {
    for (offset, name) in EXPANSION.iter_captures(text) {
        mentions.push(Mention::new(FactKind::Variable, name, offset));
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether `rest`, which follows a variable's name, sets the variable.
fn is_assignment(rest: &str) -> bool {
    let rest = rest.trim_start_matches(['"', '\'', ']', '}', ' ']);
    rest.starts_with('=') && !rest.starts_with("==") && !rest.starts_with("=~")
}
