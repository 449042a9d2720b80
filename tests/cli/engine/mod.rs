//! `match`, `hook` and `serve`.

pub mod client;
mod hook;
mod output_schema;
mod proposals;
mod ranking;
mod ranking_regression;
mod serve;
mod verbosity;

use crate::sandbox::Sandbox;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/routing");

impl Sandbox {
    /// A project skill. `extra_fields` is more frontmatter, a line for each field.
    fn write_described_skill(&self, name: &str, description: &str, extra_fields: &str) -> &Self {
        let text = format!(
            "---\nname: {name}\ndescription: {description:?}\n{extra_fields}\n---\nFollow the steps.\n"
        );
        self.write_file(&format!(".claude/skills/{name}/SKILL.md"), text)
    }
}

/// Two skills that have nothing in common.
fn create_two_skill_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_described_skill("tea", "Brews green tea and oolong in a pot.", "");
    sandbox.write_described_skill("bread", "Bakes sourdough bread from a starter.", "");
    sandbox
}
