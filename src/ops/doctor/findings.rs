//! The findings of each kind, with their messages and actions.

use std::collections::{HashMap, HashSet};

use super::copies::{CopyGroup, SkillCopy, find_group};
use super::inventory::{Inventory, is_checked, is_project_entry, iter_checked};
use super::report::{DoctorFinding, FindingKind, FindingSeverity};
use super::symlinks::SymlinkPlan;
use super::unused::{UnusedEntry, UsageIndex, format_date};
use crate::agents::{AgentSpec, BlockedReason, CLAUDE_CODE, InstallScope};
use crate::catalog::{Catalog, CatalogEntry, LayoutError, Reason, Status};
use crate::config::CommandLine;
use crate::install::activation::is_configurable;
use crate::install::adoption::ScanExtent;
use crate::ops::OpsContext;
use crate::ops::adopt::find_adoptable_skills;
use crate::ranking::overlaps::{Overlap, find_overlaps};
use crate::util::paths;
use crate::util::text::{format_count, format_sentence, format_thousands};

/// Skills on related topics score below this.
const MIN_COMPETING_SIMILARITY: f32 = 0.6;
const MAX_SHARED_WORDS: usize = 4;

pub type Competitors<'a> = Vec<(&'static AgentSpec, Overlap<'a>)>;

/// The pairs of different skills that one agent lists with nearly the same description.
pub fn find_competitors<'a>(context: &OpsContext, inventory: &'a Inventory) -> Competitors<'a> {
    let mut competitors = Vec::new();
    for catalog in &inventory.catalogs {
        for overlap in find_overlaps(catalog) {
            let [first, second] = overlap.skills;
            let is_copy = first.name == second.name
                || first.plugin == second.plugin
                    && first.declared_name.is_some()
                    && first.declared_name == second.declared_name;
            if overlap.similarity >= MIN_COMPETING_SIMILARITY
                && !is_copy
                && overlap.skills.iter().all(|entry| is_checked(context, entry))
            {
                competitors.push((catalog.agent, overlap));
            }
        }
    }
    competitors
}

pub struct FindingCollector<'a> {
    context: &'a OpsContext,
    findings: Vec<DoctorFinding>,
    /// Agents that agree on a kind and its paths share one finding.
    indices: HashMap<(FindingKind, Vec<String>), usize>,
}

impl<'a> FindingCollector<'a> {
    pub fn new(context: &'a OpsContext) -> Self {
        Self { context, findings: Vec::new(), indices: HashMap::new() }
    }

    pub fn into_findings(mut self) -> Vec<DoctorFinding> {
        self.findings.sort_by_key(|finding| (finding.kind, finding.severity));
        self.findings
    }

    fn add_finding(&mut self, mut finding: DoctorFinding) {
        finding.message = format_sentence(&finding.message);
        let key = (finding.kind, finding.paths.clone());
        let index = *self.indices.entry(key).or_insert(self.findings.len());
        match self.findings.get_mut(index) {
            Some(earlier) => {
                finding.agents.retain(|agent| !earlier.agents.contains(agent));
                earlier.agents.extend(finding.agents);
            }
            None => self.findings.push(finding),
        }
    }

    #[track_caller]
    fn build_why_command(&self, agent: &AgentSpec, entry: &CatalogEntry) -> CommandLine {
        self.context.build_agent_command("why", &[agent]).with_operand(&entry.name)
    }

    fn build_fix_command(&self) -> CommandLine {
        self.context.build_repeated_command("doctor").with_flag("--fix")
    }

    pub fn add_load_findings(&mut self, catalog: &Catalog, groups: &[CopyGroup]) {
        let agent = catalog.agent;
        let loaded_entries = catalog.entries.iter().filter(|entry| !entry.status.is_excluded());
        let loaded_files: HashSet<_> = loaded_entries.map(CatalogEntry::get_real_path).collect();
        for entry in iter_checked(self.context, catalog) {
            if entry.status == Status::Disabled
                || entry.status.is_excluded() && loaded_files.contains(&entry.get_real_path())
            {
                continue;
            }
            let mut reasons = entry.notes().iter().map(|note| &note.reason);
            let (kind, reason) = match entry.status {
                Status::NotLoaded => {
                    (FindingKind::NotLoaded, reasons.next().filter(|reason| !is_intended(reason)))
                }
                Status::Shadowed => (
                    FindingKind::Shadowed,
                    reasons.find(|reason| matches!(reason, Reason::Shadowed { .. })),
                ),
                _ => (
                    FindingKind::Misparsed,
                    reasons.find(|reason| matches!(reason, Reason::Misparsed { .. })),
                ),
            };
            let Some(reason) = reason else { continue };
            let mut finding = build_finding(kind, agent, entry, reason.to_string());
            if kind == FindingKind::Shadowed {
                finding.message = format!("in {}, {reason}", agent.display_name());
                match find_identical_winner(catalog, entry, groups) {
                    Some(winner) if winner.scope == entry.scope => continue,
                    Some(_) => finding.severity = FindingSeverity::Note,
                    None => {}
                }
            }
            finding.action = Some(self.build_why_command(agent, entry));
            self.add_finding(finding);
        }
    }

    pub fn add_budget_findings(&mut self, catalog: &Catalog) {
        let (agent, listing) = (catalog.agent, &catalog.listing);
        let Some(budget) = listing.budget else { return };
        let action = if agent == CLAUDE_CODE {
            self.build_fix_command()
        } else {
            self.context.build_agent_command("budget", &[agent])
        };
        for entry in iter_checked(self.context, catalog) {
            let Some(effect) = format_budget_effect(entry) else { continue };
            let message = format!(
                "{} needs {} of {} {}, so {effect}",
                agent.display_name(),
                format_thousands(listing.required_size),
                format_thousands(budget),
                listing.unit
            );
            let finding = build_finding(FindingKind::OverBudget, agent, entry, message);
            // Each agent has its own budget, so these are not merged.
            let message = format_sentence(&finding.message);
            self.findings.push(DoctorFinding { message, action: Some(action.clone()), ..finding });
        }
    }

    pub fn add_copy_findings(&mut self, groups: &[CopyGroup], plans: &[SymlinkPlan]) {
        for group in groups.iter().filter(|group| group.versions.len() > 1) {
            let others = group.versions[1..].iter().map(|copies| &copies[0]);
            let message = format!(
                "the copy in {} differs from {}",
                self.format_copies(&group.versions[0][..1]),
                self.format_copies(others)
            );
            let command = self.context.build_repeated_command("doctor");
            self.add_finding(DoctorFinding {
                action: Some(command.with_operand(group.name).with_flag("--diff")),
                ..build_copy_finding(
                    FindingKind::Diverged,
                    group.name,
                    group.iter_copies(),
                    message,
                )
            });
        }
        for plan in plans {
            let message =
                format!("the copies in {} are identical", self.format_copies(plan.copies));
            let mut finding =
                build_copy_finding(FindingKind::Duplicate, plan.name, plan.copies, message);
            finding.action = Some(self.build_fix_command());
            if let Some(blocker) = &plan.blocker {
                let SkillCopy { agents, entry, .. } = &plan.copies[0];
                finding.message += &format!("; they are not linked, because {blocker}");
                finding.severity = FindingSeverity::Note;
                finding.action = Some(self.build_why_command(agents[0], entry));
            }
            self.add_finding(finding);
        }
    }

    fn format_copies<'b>(&self, copies: impl IntoIterator<Item = &'b SkillCopy<'b>>) -> String {
        let paths = copies.into_iter().map(|copy| &copy.directory);
        let paths = paths.map(|path| self.context.environment.format_path(path));
        paths.collect::<Vec<_>>().join(" and ")
    }

    pub fn add_unused_findings(&mut self, usage: &UsageIndex, competitors: &Competitors) {
        for entries in usage.unused.values() {
            let UnusedEntry { catalog, entry, since, .. } = entries[0];
            let is_project = is_project_entry(&self.context.environment, entry);
            let extent = if is_project { " in this project" } else { "" };
            let mut message = format!("no use{extent} since {}", format_date(since));
            if let Some(cause) = find_unused_cause(entry, usage, competitors) {
                message += &format!("; {cause}");
            }
            let mut finding = build_finding(FindingKind::Unused, catalog.agent, entry, message);
            finding.agents = entries.iter().map(|unused| unused.catalog.agent.id()).collect();
            finding.agents.dedup();
            if is_configurable(entry) {
                finding.action = Some(self.build_fix_command());
            } else {
                // Its plugin may be installed for another of its parts.
                finding.severity = FindingSeverity::Note;
                finding.action = Some(self.build_why_command(catalog.agent, entry));
            }
            self.add_finding(finding);
        }
    }

    pub fn add_competing_findings(&mut self, competitors: &Competitors) {
        for (agent, Overlap { skills, shared_words, .. }) in competitors {
            let mut skills = *skills;
            skills.sort_by_key(|entry| &entry.name);
            let words = shared_words[..shared_words.len().min(MAX_SHARED_WORDS)].join(", ");
            let message = format!("its description competes with `{}` ({words})", skills[1].name);
            let mut finding = build_finding(FindingKind::Competing, agent, skills[0], message);
            finding.paths.extend(format_real_path(skills[1]));
            finding.severity = FindingSeverity::Note;
            let command = self.context.build_agent_command("match", &[agent]);
            finding.action = Some(command.with_flag("--overlaps"));
            self.add_finding(finding);
        }
    }

    pub fn add_unmanaged_findings(&mut self) {
        let mut scopes = vec![self.context.scope, InstallScope::User];
        scopes.dedup();
        for context in scopes.into_iter().map(|scope| self.context.with_scope(scope)) {
            for skill in find_adoptable_skills(&context, ScanExtent::Complete) {
                let installer = skill.installer.display_name;
                self.add_finding(DoctorFinding {
                    kind: FindingKind::Unmanaged,
                    severity: FindingSeverity::Note,
                    message: format!("it is managed by {installer}, so no update here includes it"),
                    action: Some(context.build_command("adopt")),
                    agents: skill.locations.iter().map(|location| location.agent.id()).collect(),
                    paths: vec![paths::to_slash_string(&skill.get_path())],
                    skill: skill.name,
                });
            }
        }
    }
}

fn build_finding(
    kind: FindingKind,
    agent: &AgentSpec,
    entry: &CatalogEntry,
    message: String,
) -> DoctorFinding {
    DoctorFinding {
        kind,
        severity: FindingSeverity::Warning,
        skill: entry.name.clone(),
        message,
        action: None,
        agents: vec![agent.id()],
        paths: Vec::from_iter(format_real_path(entry)),
    }
}

fn build_copy_finding<'a>(
    kind: FindingKind,
    name: &str,
    copies: impl IntoIterator<Item = &'a SkillCopy<'a>>,
    message: String,
) -> DoctorFinding {
    let copies = Vec::from_iter(copies);
    let mut finding = build_finding(kind, copies[0].agents[0], copies[0].entry, message);
    // Claude Code knows a skill by its directory's name, and most others by its `name`.
    let directory_name = &copies[0].entry.directory_name;
    let is_shared = copies.iter().all(|copy| copy.entry.directory_name == *directory_name);
    finding.skill = if is_shared { directory_name.clone() } else { name.into() };
    finding.paths = copies.iter().map(|copy| paths::to_slash_string(&copy.directory)).collect();
    finding.agents = copies.iter().flat_map(|copy| &copy.agents).map(|agent| agent.id()).collect();
    finding.agents.sort_unstable();
    finding.agents.dedup();
    finding
}

fn format_real_path(entry: &CatalogEntry) -> Option<String> {
    let file = entry.get_real_path()?;
    let path = if entry.is_standalone_file() { file } else { paths::get_parent(file) };
    Some(paths::to_slash_string(path))
}

/// Whether the user, a policy or the skill's author chose that it does not load.
fn is_intended(reason: &Reason) -> bool {
    match reason {
        Reason::InvalidLayout { error, .. } => *error == LayoutError::InsideSkill,
        Reason::BlockedDirectory { cause } => matches!(
            cause,
            BlockedReason::Variable(_)
                | BlockedReason::FalseSetting { .. }
                | BlockedReason::UnlistedDirectory { .. }
                | BlockedReason::DisabledPlugin
        ),
        _ => false,
    }
}

/// The skill that shadows `entry`, if it has the same content.
fn find_identical_winner<'a>(
    catalog: &'a Catalog,
    entry: &CatalogEntry,
    groups: &[CopyGroup],
) -> Option<&'a CatalogEntry> {
    let group = find_group(groups, entry)?;
    let winner = catalog.find_by_name(&entry.name).ok()?;
    (group.find_digest(entry)? == group.find_digest(winner)?).then_some(winner)
}

fn format_budget_effect(entry: &CatalogEntry) -> Option<String> {
    if !entry.is_over_budget() {
        return None;
    }
    Some(match entry.get_listed_text() {
        None => "it is not listed".into(),
        Some("") => "its description is dropped".into(),
        Some(text) => {
            format!("its description is cut to {}", format_count(text.chars().count(), "character"))
        }
    })
}

fn find_unused_cause(
    entry: &CatalogEntry,
    usage: &UsageIndex,
    competitors: &Competitors,
) -> Option<String> {
    if entry.status != Status::Active {
        return entry.notes().last().map(|note| note.reason.to_string());
    }
    let mut pairs = competitors.iter().flat_map(|(_, overlap)| {
        let [first, second] = overlap.skills;
        [(first, second), (second, first)]
    });
    let rival = pairs.find(|(own, other)| own.name == entry.name && usage.get_use_count(other) > 0);
    let cause = if let Some(effect) = format_budget_effect(entry) {
        effect
    } else if entry.is_name_only() {
        "only its name is listed".into()
    } else {
        format!("the similar `{}` is used instead", rival?.1.name)
    };
    Some(format!("never chosen: {cause}"))
}
