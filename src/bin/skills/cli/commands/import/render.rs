//! Renders the review before an import, and the summary after it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use skills::install::{
    AddedAgents, DesiredActivation, InstallPlan, Installation, Placement, ReplacedPath,
};
use skills::lockfile::scan_installed_files;
use skills::ops::import::ImportReport;
use skills::ops::review::Reviewer;
use skills::ops::{Hint, OpsContext};
use skills::source::{FetchedSource, ResolvedLocation, SourceSkill};
use skills::util::paths;
use skills::util::text::{format_count, format_names};

use super::Args;
use crate::terminal::diff::{add_diff_rows, write_file_diffs};
use crate::terminal::output;
use crate::terminal::output::style::DIM;
use crate::terminal::pager::Pager;
use crate::terminal::review::{Summary, write_review_summary, write_skill_files};

/// The most names that the suggested `enable` command lists.
const MAX_SUGGESTED_NAMES: usize = 8;

pub fn write_excluded_note(fetched: &FetchedSource) {
    let [(path, reason), others @ ..] = fetched.get_excluded() else { return };
    let suffix =
        if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
    output::write_note(format!("excluded {path} ({reason}){suffix}"));
}

/// Every summary precedes the first file, so that none is easy to miss.
pub fn write_review(
    args: &Args,
    context: &OpsContext,
    plan: &InstallPlan,
    source_skills: &[&SourceSkill],
) -> anyhow::Result<()> {
    let reviewer = Reviewer::new(context, &context.agents)?;
    let skills_by_name: HashMap<_, _> =
        source_skills.iter().map(|skill| (skill.name.as_str(), *skill)).collect();
    let versions = plan.iter_installations().map(|installation| &installation.version);
    let inputs: Vec<_> = versions.map(|version| (&*version.name, &version.files)).collect();
    let mut pager = Pager::open(&context.environment, args.output.format, !args.write.yes);
    for (installation, review) in plan.iter_installations().zip(reviewer.iter_reviews(&inputs)) {
        let version = &installation.version;
        let source_name = version.entry.renamed_from.as_deref().unwrap_or(&version.name);
        let location = skills_by_name.get(source_name).map(|skill| &skill.source.location);
        write_review_summary(&mut pager, &review?, &build_rows(context, installation, location));
    }
    if !args.brief {
        for installation in plan.iter_installations() {
            write_replacement_diff(&mut pager, &reviewer, installation)?;
            write_skill_files(&mut pager, &installation.version.name, &installation.version.files)?;
        }
    }
    drop(pager);
    for warning in &plan.warnings {
        output::write_warning(warning.to_string());
    }
    Ok(())
}

pub fn write_added_agents(context: &OpsContext, added_agents: &[AddedAgents]) {
    for AddedAgents { path, agents, .. } in added_agents {
        let path = context.environment.format_path(path);
        let names: Vec<_> = agents.iter().map(|agent| agent.display_name()).collect();
        output::write_note(format!("{path} is kept as it is, and linked for {}", names.join(", ")));
    }
}

fn build_rows(
    context: &OpsContext,
    installation: &Installation,
    location: Option<&ResolvedLocation>,
) -> Vec<(&'static str, String)> {
    let environment = &context.environment;
    let entry = &installation.version.entry;
    let mut source = match location {
        _ if matches!(installation.placement, Placement::Draft(_)) => entry.source.to_string(),
        Some(ResolvedLocation::Local(path)) => environment.format_path(path),
        Some(ResolvedLocation::Git { url, revision, .. })
            if let Some(path) = url.to_local_path() =>
        {
            let fragment = revision.as_ref().map(|revision| format!("#{revision}"));
            environment.format_path(&path) + &fragment.unwrap_or_default()
        }
        _ => entry.source.to_string(),
    };
    if let Some(commit) = entry.source.get_commit() {
        source += &format!(" at {}", commit.as_short());
    }
    if !entry.subpath.is_empty() {
        source += &format!(", in {}", entry.subpath);
    }
    let mut rows = vec![("Source", source)];
    let replaced_path = installation.replaced.first().map(|replaced| &replaced.path);
    rows.extend(replaced_path.map(|path| ("Replaces", environment.format_path(path))));
    if replaced_path != Some(&installation.path) {
        rows.push(("Installs to", environment.format_path(&installation.path)));
    }
    // The diff omits the user's private files.
    for ReplacedPath { path, .. } in &installation.replaced {
        if !installation.is_patch() && !path.is_symlink() {
            for private_path in scan_installed_files(path).iter_private_paths() {
                rows.push(("Backed up", format!("your {private_path}, with the saved copy")));
            }
        }
    }
    rows
}

fn write_replacement_diff(
    pager: &mut Pager,
    reviewer: &Reviewer,
    installation: &Installation,
) -> anyhow::Result<()> {
    let Some(replaced) = installation.replaced.first().filter(|old| old.path.is_dir()) else {
        return Ok(());
    };
    let name = &installation.version.name;
    let old_files = scan_installed_files(&replaced.path);
    let new_files = &installation.version.files;
    let diff = reviewer.compare_versions(name, &old_files, new_files)?;
    let mut summary = Summary::new(&format!("{name}, against the installed skill"));
    add_diff_rows(&mut summary, &diff);
    summary.add_rows("Changed", DIM, diff.file_changes.is_empty().then_some("nothing"));
    summary.write_to(pager);
    Ok(write_file_diffs(pager, name, &old_files, new_files, &diff.file_changes)?)
}

/// What is printed once the plan has been applied.
pub struct ImportSummary {
    destination: String,
    notes: Vec<String>,
    hints: Vec<Hint>,
}

impl ImportSummary {
    pub fn new(
        context: &OpsContext,
        plan: &InstallPlan,
        added_agents: &[AddedAgents],
        directory: &Path,
        activation: DesiredActivation,
    ) -> Self {
        let environment = &context.environment;
        let installations: Vec<_> = plan.iter_installations().collect();
        let mut notes: Vec<_> = plan.notes.iter().map(ToString::to_string).collect();
        for installation in &installations {
            for ReplacedPath { path, backup } in &installation.replaced {
                let path = environment.format_path(path);
                let backup = backup.as_deref().map(|backup| environment.format_path(backup));
                notes.push(match (backup, installation.is_patch()) {
                    (Some(backup), true) => {
                        format!("the draft overwrites later edits, which are saved in {backup}")
                    }
                    (Some(backup), false) => format!("the replaced {path} is saved in {backup}"),
                    (None, true) => continue,
                    (None, false) => {
                        format!("the replaced {path} is kept for {}", context.build_command("undo"))
                    }
                });
            }
        }
        let destination = match (&installations[..], added_agents) {
            ([only], []) => plan.resolve_moved_path(&only.path),
            ([], [only]) => &only.path,
            // A replaced skill may stay enabled.
            ([first, ..], _)
                if installations.iter().all(|other| other.path.parent() == first.path.parent()) =>
            {
                paths::get_parent(plan.resolve_moved_path(&first.path))
            }
            ([], [first, ..]) => paths::get_parent(&first.path),
            _ => directory,
        };
        let hints = match activation {
            DesiredActivation::Enabled => Vec::new(),
            _ => build_enable_hints(context, &installations, added_agents),
        };
        Self { destination: environment.format_path(destination), notes, hints }
    }

    pub fn write(self, fetched: &FetchedSource, report: &ImportReport) {
        let names: Vec<_> = report.skills.iter().map(|skill| &skill.name).collect();
        let message = format!("{} to {}", format_names(&names), self.destination);
        output::write_status("Imported", message);
        self.notes.iter().for_each(output::write_note);
        if fetched.source.get_url().is_some_and(|url| url.get_private_query().is_some()) {
            output::write_note(
                "the URL's query is stored only on this machine, so `update` and `sync` cannot \
                 fetch it elsewhere; if it contains no secret, import with `--record-query`",
            );
        }
        if !report.rejected.is_empty() {
            output::write_warning(format!("not imported: {}", report.rejected.join(", ")));
        }
        output::write_hints(&self.hints);
    }
}

/// One hint for each set of agents in which some skills are disabled.
fn build_enable_hints(
    context: &OpsContext,
    installations: &[&Installation],
    added_agents: &[AddedAgents],
) -> Vec<Hint> {
    let installed = installations.iter().map(|installation| {
        let disabled = installation.activations.iter().filter(|activation| !activation.is_enabled);
        (&installation.version.name, disabled.map(|activation| activation.agent).collect())
    });
    let linked = added_agents.iter().filter(|added| !added.is_enabled);
    let mut groups = BTreeMap::new();
    for (name, agents) in linked.map(|added| (&added.name, context.agents.clone())).chain(installed)
    {
        if !agents.is_empty() {
            let agent_names: Vec<_> = agents.iter().map(|agent| agent.display_name()).collect();
            let (_, names) = groups.entry(agent_names).or_insert((agents, Vec::new()));
            names.push(&**name);
        }
    }
    let mut hints = Vec::new();
    for (agent_names, (agents, names)) in groups {
        let mut command = context.build_agent_command("enable", &agents);
        for name in if names.len() > MAX_SUGGESTED_NAMES { &["NAME"] } else { &names[..] } {
            command = command.with_operand(name);
        }
        let mut state = format!("{} installed disabled", format_count(names.len(), "skill"));
        let mut enabled_in: Vec<_> =
            context.agents.iter().map(|agent| agent.display_name()).collect();
        enabled_in.retain(|agent| !agent_names.contains(agent));
        if !enabled_in.is_empty() {
            let [disabled_in, enabled_in] = [agent_names, enabled_in].map(|names| names.join(", "));
            state += &format!(" in {disabled_in}, and still enabled in {enabled_in}");
        }
        hints.push(Hint::Text(format!("{state}; enable with {command}")));
    }
    hints
}
