//! What a skill can do, as facts with a file and a line. It gives no verdict, and runs nothing.

mod facts;
mod hosts;
mod language;
mod lexer;
mod pattern;
mod programs;
mod scanner;
mod shell;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;
use std::io;

pub use facts::{Capabilities, Fact, FactKind, Facts, Location, list_values};
use language::Language;
use scanner::FileScanner;

use crate::config::hard_limits::MAX_PARSED_BYTES;
use crate::skill::capabilities::{PLUGIN_MANIFEST, is_script};
use crate::skill::files::SkillFile;
use crate::skill::{Skill, SkillFiles, yaml};
use crate::util::paths;
use crate::util::text::{self, Encoding};

const PLUGIN_HOOKS: &str = "hooks/hooks.json";

/// `files` are those of the skill's directory, and are empty for a command, which has none.
pub fn collect_facts(skill: &Skill, files: &SkillFiles) -> Facts {
    let mut facts = Facts::default();
    let skill_file_name = paths::get_file_name(&skill.path);
    let text = replace_lone_returns(&skill.text);
    let mut scanner = FileScanner::new(&text);
    scanner.scan_skill(skill);
    scanner.record_facts(&skill_file_name, &mut facts);
    check_size(&skill_file_name, skill.size, &mut facts);

    let is_plugin = files.get(PLUGIN_MANIFEST).is_some();
    if is_plugin {
        let hook = format!("any that its plugin declares ({PLUGIN_MANIFEST})");
        facts.add_fact(FactKind::Hook, hook, PLUGIN_MANIFEST, 1);
    }
    for file in files.files.iter().filter(|file| file.path != skill_file_name) {
        scan_file(file, is_plugin, &mut facts);
    }
    for (path, reason) in &files.unsupported {
        facts.add_unreadable(path, reason);
    }
    facts
}

fn scan_file(file: &SkillFile, is_plugin: bool, facts: &mut Facts) {
    let path = file.path.as_str();
    let content = read_reviewable_text(file);
    let has_shebang = matches!(&content, Ok(Some(text)) if text.starts_with("#!"));
    if file.executable || has_shebang || is_script(path) {
        facts.add_fact(FactKind::Script, path.into(), path, 1);
    }
    let text = match content {
        Ok(Some(text)) => text,
        Ok(None) => return facts.add_unreadable(path, "is a binary file"),
        Err(error) => {
            return facts.add_unreadable(path, format!("cannot be read ({})", error.kind()));
        }
    };
    let text = replace_lone_returns(&text);
    let mut scanner = FileScanner::new(&text);
    scanner.scan_text(Language::from_file(path, &text));
    if is_plugin
        && [PLUGIN_MANIFEST, PLUGIN_HOOKS].contains(&path)
        && let Ok(root) = yaml::parse(&text, 0..text.len())
        && let Some(hooks) = root.get("hooks").filter(|hooks| hooks.as_scalar().is_none())
    {
        scanner.scan_hooks(hooks, None);
    }
    scanner.record_facts(path, facts);
    check_size(path, file.size, facts);
}

/// A carriage return ends a comment in Python and JavaScript. Every offset is preserved.
fn replace_lone_returns(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    let lines: Vec<_> = text.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
    lines.join("\r\n").into()
}

fn check_size(path: &str, size: u64, facts: &mut Facts) {
    if size > MAX_PARSED_BYTES {
        let limit = text::format_byte_size(MAX_PARSED_BYTES);
        facts.add_unreadable(path, format!("was read only up to {limit}"));
    }
}

/// The text of `file`, up to [`MAX_PARSED_BYTES`], or `None` if it is binary. A NUL byte does not
/// hide Markdown or a script from a review.
pub fn read_reviewable_text(file: &SkillFile) -> io::Result<Option<String>> {
    let bytes = file.read_prefix(MAX_PARSED_BYTES)?;
    let (text, encoding) = text::decode_text(&bytes);
    let is_text_format = file.path.to_ascii_lowercase().ends_with(".md")
        || is_script(&file.path)
        || text.starts_with("#!");
    let is_binary = encoding == Encoding::Invalid && text.contains('\0') && !is_text_format;
    Ok((!is_binary).then(|| text.into_owned()))
}
