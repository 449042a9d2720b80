//! The entry that each agent would show its model for the text of a buffer.

use super::view::BufferView;
use crate::agents::{AgentSpec, ListedText, ListingItem, collect_agents_in_use};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, NoteLevel};
use crate::skill::SKILL_FILE;
use crate::skill::tokens::estimate_tokens;
use crate::util::text;

#[derive(PartialEq, Eq)]
pub struct AgentListing {
    /// The agents for which the other fields are equal.
    pub agent_names: Vec<&'static str>,
    /// `None` if the model is not shown the skill.
    pub line: Option<String>,
    pub token_count: usize,
    /// A sentence that says why the line is absent, shortened or hypothetical.
    pub note: Option<String>,
}

impl BufferView<'_> {
    pub(super) fn list_agent_listings(&self) -> Vec<AgentListing> {
        let context = &self.project.context;
        let mut environment = context.environment.clone();
        let bytes = self.file.encoding.encode(&self.file.text).unwrap_or_default();
        environment.set_planned_text(&self.file.path, String::from_utf8_lossy_owned(bytes));
        let mut agents = context.agents.clone();
        if !context.is_agent_explicit {
            agents = collect_agents_in_use(&environment);
        }
        agents.retain(|agent| !agent.is_directory_only());
        // Opening the file loads the skills of its package, in a monorepo.
        let options = CatalogOptions {
            opened_files: vec![self.file.path.clone()],
            ignores_path_patterns: true,
            ..CatalogOptions::default()
        };
        let mut listings = Vec::<AgentListing>::new();
        for agent in agents {
            let catalog = Catalog::load(&environment, agent, &options);
            let (line, note) = match self.find_entry(&catalog) {
                Some(entry) => {
                    let line = catalog.format_listing_entry(entry);
                    let is_complete =
                        line.is_some() && !entry.is_dropped() && !entry.is_truncated();
                    let level = if is_complete { NoteLevel::Info } else { NoteLevel::Detail };
                    (line, entry.format_notes(level))
                }
                None if self.is_skill_file() => self.preview_entry(agent, &catalog),
                None => continue,
            };
            match listings.iter_mut().find(|other| other.line == line && other.note == note) {
                Some(equal) => equal.agent_names.push(agent.display_name()),
                None => listings.push(AgentListing {
                    agent_names: vec![agent.display_name()],
                    token_count: line.as_deref().map_or(0, estimate_tokens),
                    line,
                    note,
                }),
            }
        }
        listings
    }

    /// Of several symlinks to the buffer's file, the one that the agent uses.
    fn find_entry<'a>(&self, catalog: &'a Catalog) -> Option<&'a CatalogEntry> {
        let entries = catalog.entries.iter();
        let entries = entries.filter(|entry| entry.get_real_path() == Some(&self.file.path));
        entries.min_by_key(|entry| entry.status.is_excluded())
    }

    /// The line and the note for a skill that `agent` does not find where it is.
    fn preview_entry(
        &self,
        agent: &AgentSpec,
        catalog: &Catalog,
    ) -> (Option<String>, Option<String>) {
        let loaded = agent.load_skill(&self.file);
        if let Some(issue) = loaded.find_rejection() {
            return (
                None,
                Some(text::format_sentence(&issue.format_message(agent.display_name()))),
            );
        }
        let Some(full_text) = loaded.listing_text.as_deref().filter(|_| loaded.model_invocable)
        else {
            return (None, None);
        };
        let environment = self.get_environment();
        let directory_name = self.file.get_directory_name();
        let name = loaded.name.as_deref().unwrap_or(&directory_name);
        let install_directory = environment.find_project_root().join(agent.project_directory());
        let path = install_directory.join(&*directory_name).join(SKILL_FILE);
        let description = self.file.get_description();
        let item = ListingItem {
            name,
            alias: loaded.alias.as_deref().filter(|alias| *alias != name),
            text: full_text,
            description: description.as_deref(),
            path: Some(&path),
            fixed_length: None,
            is_deferred: false,
        };
        let listing = agent.build_listing(environment, &catalog.config, &[item], None);
        let line = match listing.texts.first() {
            Some(ListedText::Full) => Some(full_text),
            Some(ListedText::Truncated(prefix) | ListedText::Shortened(prefix)) => {
                Some(prefix.as_str())
            }
            Some(ListedText::NameOnly) => Some(""),
            Some(ListedText::Absent) | None => None,
        };
        let note = "Not installed for this agent; the entry would be:";
        (line.map(|text| agent.format_listing_entry(&item, text)), Some(note.into()))
    }
}
