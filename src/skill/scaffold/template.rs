//! The outlines that a new skill can start from.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Template {
    /// Quick Reference, Implementation Guide, Advanced Patterns, Works Well With
    Harness,
    /// Mental Model, Core Patterns, Ambiguity Policy, Reference Files
    Guide,
    /// A title and one section
    Minimal,
}

pub(super) struct SupportingFile {
    pub path: &'static str,
    /// Tells the model when to open the file.
    purpose: &'static str,
    pub content: &'static str,
}

const ADVANCED: SupportingFile = SupportingFile {
    path: "modules/advanced.md",
    purpose: "one topic in depth",
    content: include_str!("templates/module.md"),
};
const EXAMPLES: SupportingFile = SupportingFile {
    path: "examples.md",
    purpose: "worked requests and answers",
    content: include_str!("templates/examples.md"),
};
const REFERENCE: SupportingFile = SupportingFile {
    path: "reference.md",
    purpose: "options, limits and errors",
    content: include_str!("templates/reference.md"),
};
const DETAILS: SupportingFile = SupportingFile { path: "references/details.md", ..REFERENCE };

impl Template {
    pub(super) fn get_supporting_files(self) -> &'static [SupportingFile] {
        match self {
            Self::Harness => &[ADVANCED, EXAMPLES, REFERENCE],
            Self::Guide => &[DETAILS],
            Self::Minimal => &[EXAMPLES],
        }
    }

    /// The outline under `title`, with links to `files` in place of its `{files}` line.
    pub(super) fn render_body(self, title: &str, files: &[SupportingFile]) -> String {
        let outline = match self {
            Self::Harness => include_str!("templates/harness.md"),
            Self::Guide => include_str!("templates/guide.md"),
            Self::Minimal => include_str!("templates/minimal.md"),
        };
        let mut links = String::new();
        if !files.is_empty() {
            links += "\nOpen these only when the task calls for them:\n\n";
        }
        for SupportingFile { path, purpose, .. } in files {
            links += &format!("- [{path}]({path}): {purpose}\n");
        }
        format!("\n# {title}\n\n{}", outline.replace("{files}\n", &links))
    }
}
