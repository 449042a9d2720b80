//! The facts about one skill, each with the lines that state it.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

/// What a fact is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FactKind {
    /// A tool that the agent may use without asking while the skill is active.
    Tool,
    /// A hook, as its event and its action.
    Hook,
    /// A shell command that the agent runs when it loads the skill.
    InlineCommand,
    /// A program that a script, a hook, an inline command or a shell example starts.
    Program,
    /// A host that code addresses. `*` stands for a part that is computed.
    Host,
    /// An environment variable that code reads.
    Variable,
    /// A script or an executable file.
    Script,
    /// A file whose content was not examined, or only in part.
    Unreadable,
    /// A host that only prose, a comment or data mentions.
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Fact {
    /// What the fact is about.
    pub kind: FactKind,
    /// The tool, hook, command, host, variable or path.
    pub value: String,
    /// For an unreadable file, the reason.
    pub reason: Option<String>,
    /// Where it is stated; never empty.
    pub locations: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Location {
    /// Relative to the skill's directory.
    pub file: String,
    /// From 1.
    pub line: usize,
}

/// A fact at a byte offset of the text that was scanned.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Mention {
    pub kind: FactKind,
    pub value: String,
    pub offset: usize,
}

impl Mention {
    pub fn new(kind: FactKind, value: impl Into<String>, offset: usize) -> Self {
        Self { kind, value: value.into(), offset }
    }
}

/// Distinct facts, in the order in which they were found.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    facts: Vec<Fact>,
    indexes: FxHashMap<(FactKind, String), usize>,
}

impl Facts {
    pub(super) fn add_fact(&mut self, kind: FactKind, value: String, file: &str, line: usize) {
        self.add_location(kind, value, Location { file: file.into(), line });
    }

    /// `reason` completes a sentence that starts with `path`.
    pub fn add_unreadable(&mut self, path: &str, reason: impl ToString) {
        let location = Location { file: path.into(), line: 1 };
        self.add_location(FactKind::Unreadable, path.into(), location).reason =
            Some(reason.to_string());
    }

    fn add_location(&mut self, kind: FactKind, value: String, location: Location) -> &mut Fact {
        let index = *self.indexes.entry((kind, value)).or_insert_with_key(|(_, value)| {
            let value = value.clone();
            self.facts.push(Fact { kind, value, reason: None, locations: Vec::new() });
            self.facts.len() - 1
        });
        let fact = &mut self.facts[index];
        if fact.locations.last() != Some(&location) {
            fact.locations.push(location);
        }
        fact
    }

    fn contains(&self, kind: FactKind, value: &str) -> bool {
        self.indexes.contains_key(&(kind, value.into()))
    }

    /// Sorted by kind. A link to a host that code also addresses is omitted.
    pub fn to_list(&self) -> Vec<Fact> {
        let mut facts = self.facts.clone();
        facts.retain(|fact| {
            fact.kind != FactKind::Link || !self.contains(FactKind::Host, &fact.value)
        });
        facts.sort_by_key(|fact| fact.kind);
        facts
    }

    /// The facts that `previous` lacks. A link gives a skill no new capability, so none is included.
    pub fn list_additions(&self, previous: &Self) -> Vec<Fact> {
        let mut facts = self.to_list();
        facts.retain(|fact| {
            fact.kind != FactKind::Link && !previous.contains(fact.kind, &fact.value)
        });
        facts
    }
}

pub fn list_values(facts: &[Fact], kind: FactKind) -> Vec<String> {
    facts.iter().filter(|fact| fact.kind == kind).map(|fact| fact.value.clone()).collect()
}

/// What a skill can do besides instructing the model, as a review summarizes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Capabilities {
    /// The tools that the agent may use without asking while the skill is active.
    pub tools: Vec<String>,
    /// Each hook, as its event and its action.
    pub hooks: Vec<String>,
    /// The shell commands that the agent runs when it loads the skill.
    pub commands: Vec<String>,
    /// The paths of the scripts and executable files.
    pub scripts: Vec<String>,
    /// The programs that its code starts.
    pub programs: Vec<String>,
    /// The hosts that its code addresses.
    pub hosts: Vec<String>,
    /// The environment variables that its code reads.
    pub variables: Vec<String>,
    /// The paths of the files whose content was not examined.
    pub unreadable: Vec<String>,
}

impl Capabilities {
    pub fn from_facts(facts: &[Fact]) -> Self {
        Self {
            tools: list_values(facts, FactKind::Tool),
            hooks: list_values(facts, FactKind::Hook),
            commands: list_values(facts, FactKind::InlineCommand),
            scripts: list_values(facts, FactKind::Script),
            programs: list_values(facts, FactKind::Program),
            hosts: list_values(facts, FactKind::Host),
            variables: list_values(facts, FactKind::Variable),
            unreadable: list_values(facts, FactKind::Unreadable),
        }
    }
}
