//! The files of a new skill, from a template and the fields that its author supplied.

mod naming;
mod template;

pub use naming::{NamingError, SkillIdentity};
pub use template::Template;

use super::files::SkillFile;
use super::{SKILL_FILE, SkillFiles, yaml};
use crate::config::ToolsStyle;

/// Marks the text that the author must replace.
pub const PLACEHOLDER: &str = "TODO(skill)";
const DESCRIPTION_PLACEHOLDER: &str =
    "TODO(skill): say what this skill does. Use when a request mentions the words you list here.";

/// A top-level frontmatter field.
pub struct Field {
    pub key: &'static str,
    /// YAML, on one line.
    pub value: String,
}

impl Field {
    pub fn from_text(key: &'static str, text: &str) -> Self {
        Self { key, value: yaml::format_scalar(text) }
    }
}

#[derive(Clone, Debug)]
pub struct ScaffoldOptions {
    /// `None` to select one by the name.
    pub template: Option<Template>,
    pub has_supporting_files: bool,
    /// Replaces the template's outline, and is written unchanged.
    pub body: Option<String>,
}

pub fn build_skill_files(
    identity: &SkillIdentity,
    fields: &[Field],
    options: &ScaffoldOptions,
) -> SkillFiles {
    let default_template =
        if options.has_supporting_files || super::name::is_harness(&identity.name) {
            Template::Harness
        } else {
            Template::Minimal
        };
    let template = options.template.unwrap_or(default_template);
    let supporting_files =
        if options.has_supporting_files { template.get_supporting_files() } else { &[] };

    let mut text = format!("---\nname: {}\n", yaml::format_scalar(&identity.name));
    if fields.iter().all(|field| field.key != "description") {
        text += &format!("description: {}\n", yaml::format_scalar(DESCRIPTION_PLACEHOLDER));
    }
    for Field { key, value } in fields {
        text += &format!("{key}: {value}\n");
    }
    let mut metadata = String::new();
    if template == Template::Harness {
        metadata += "  category: \"harness\"\n  version: \"0.1.0\"\n";
    }
    // A supplied body has no heading to put the title in.
    if identity.is_title_explicit && options.body.is_some() {
        metadata += &format!("  title: {}\n", yaml::format_scalar(&identity.title));
    }
    if !metadata.is_empty() {
        text += &format!("metadata:\n{metadata}");
    }
    text += "---\n";
    match &options.body {
        Some(body) => text += body,
        None => text += &template.render_body(&identity.title, supporting_files),
    }

    let mut files = vec![SkillFile::in_memory(SKILL_FILE, text.as_bytes())];
    for file in supporting_files {
        files.push(SkillFile::in_memory(file.path, file.content.as_bytes()));
    }
    SkillFiles::from_files(files)
}

/// `tools` as the YAML value of `allowed-tools`, on one line. Commas are the default.
pub fn format_tool_list(tools: &[impl AsRef<str>], style: ToolsStyle) -> String {
    let tools: Vec<_> = tools.iter().map(AsRef::as_ref).collect();
    match style {
        ToolsStyle::List => {
            let items: Vec<_> = tools.into_iter().map(yaml::format_flow_item).collect();
            format!("[{}]", items.join(", "))
        }
        ToolsStyle::Space => yaml::format_scalar(&tools.join(" ")),
        ToolsStyle::Comma | ToolsStyle::Any => yaml::format_scalar(&tools.join(", ")),
    }
}
