//! Finds the programs that a script starts through its language's library.

use super::facts::{FactKind, Mention};
use super::lexer::Literals;
use super::pattern::Pattern;

/// A call whose first argument starts with a literal, or a list that is named as a command.
static START: Pattern = Pattern::new(
    r#"(?: (?: \b subprocess \. \w+ | \b os \. (?: system | popen | exec\w+ ) | \b Popen
             | \b check_(?: output | call ) | create_subprocess_\w+ | \b exec \. Command
             | \b Command::new | \b ProcessBuilder | \b (?: exec | execFile | spawn ) (?: Sync | Async )
             | \b (?: execFile | spawn | execa | system | shell_exec ) | (?: ^ | [\s=(] | _process\. ) exec )
           \( \s* [(\[]?
         | \b (?: \w+_ )? (?: cmd | command | argv ) \x20* = \x20* \[
         | \b _? run \w* \( \s* \[ )
       \s* f? ["'`] ([\w./~] [\w./+-]*) [\s"'`]"#,
);

pub(super) fn find_programs(code: &str, literals: &Literals, mentions: &mut Vec<Mention>) {
    for (offset, program) in START.iter_captures(code) {
        if !literals.is_in_comment(offset) {
            mentions.push(Mention::new(FactKind::Program, program, offset));
        }
    }
}
