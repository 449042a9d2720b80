//! The text output of `skills enable` and `skills disable`.

use std::collections::BTreeMap;

use skills::agents::{ActivationMode, iter_agents};
use skills::install::activation::SettingAudience;
use skills::ops::enable::{
    ActivationPlan, ActivationReport, ActivationWarning, AgentActivationReport, OverriddenSkill,
};
use skills::ops::review::Reviewer;
use skills::ops::{OpsContext, OpsError};
use skills::util::paths;
use skills::util::text::format_names;

use crate::terminal::output;
use crate::terminal::pager::Pager;
use crate::terminal::review::{write_review_summary, write_skill_files};

/// Writes every summary before any file, so that no summary is lost among the files.
pub fn write_reviews(
    pager: &mut Pager,
    context: &OpsContext,
    plan: &ActivationPlan,
) -> Result<(), OpsError> {
    let reviewer = Reviewer::new(context, &plan.list_agents())?;
    let skills = &plan.unreviewed_skills;
    let inputs: Vec<_> = skills.iter().map(|skill| (skill.name.as_str(), &skill.files)).collect();
    for (review, skill) in reviewer.iter_reviews(&inputs).zip(skills) {
        write_review_summary(pager, &review?, &[("Source", skill.source.clone())]);
    }
    for skill in skills {
        write_skill_files(pager, &skill.name, &skill.files)?;
    }
    Ok(())
}

pub fn write_plan_warnings(context: &OpsContext, plan: &ActivationPlan) {
    for warning in &plan.warnings {
        match warning {
            ActivationWarning::SkippedAgent { .. } => output::write_note(warning.to_string()),
            _ => output::write_warning(warning.to_string()),
        }
    }
    for skill in plan.iter_overridden() {
        write_override_warning(context, skill);
    }
}

/// `reported_overrides` are those for which [`write_plan_warnings`] has already warned.
pub fn write_report(
    context: &OpsContext,
    report: &ActivationReport,
    reported_overrides: &[OverriddenSkill],
) {
    for skill in report.overridden.iter().filter(|skill| !reported_overrides.contains(skill)) {
        write_override_warning(context, skill);
    }
    write_moves(context, report);
    let is_moved = |name: &String| report.moved.iter().any(|skill| skill.name == *name);
    for agent_report in &report.agents {
        if report.mode != ActivationMode::On && !agent_report.names.is_empty()
            || !agent_report.names.iter().all(is_moved)
        {
            write_agent_status(report, agent_report);
        }
        // Another project may already depend on a setting that all projects share.
        if let Some(extent) = &agent_report.extent
            && (report.changed || extent.audience == SettingAudience::AllProjects)
        {
            output::write_note(extent.to_string());
        }
    }
}

fn write_moves(context: &OpsContext, report: &ActivationReport) {
    let mut names_by_directory = BTreeMap::<_, Vec<_>>::new();
    for skill in &report.moved {
        names_by_directory.entry(paths::get_parent(&skill.path)).or_default().push(&skill.name);
    }
    let status = if report.mode == ActivationMode::Off { "Disabled" } else { "Enabled" };
    for (directory, names) in names_by_directory {
        let directory = context.environment.format_path(directory);
        output::write_status(
            status,
            format!("{} for every agent, in {directory}", format_names(&names)),
        );
    }
    if !report.unchanged_names.is_empty() {
        output::write_status("Already", format!("off: {}", format_names(&report.unchanged_names)));
    }
}

/// Names the other agents that still load a disabled skill.
pub fn write_other_agents(report: &ActivationReport) {
    let mut agents_by_names = BTreeMap::<_, Vec<_>>::new();
    for agent in iter_agents() {
        if let Some(names) = report.still_loaded.get(agent.id()) {
            agents_by_names.entry(names).or_default().push(agent.display_name());
        }
    }
    for (names, agents) in &agents_by_names {
        output::write_note(format!("{} still loads in {}", format_names(names), agents.join(", ")));
    }
    output::write_hints(report.hint.as_slice());
}

fn write_agent_status(report: &ActivationReport, agent_report: &AgentActivationReport) {
    let names = format_names(&agent_report.names);
    let agent = agent_report.agent.display_name();
    match report.mode {
        mode if !report.changed => output::write_status("Already", format!("{mode}: {names}")),
        ActivationMode::On => output::write_status("Enabled", format!("{names} for {agent}")),
        ActivationMode::Off => output::write_status("Disabled", format!("{names} for {agent}")),
        mode => output::write_status("Set", format!("{names} to {mode}")),
    }
}

fn write_override_warning(context: &OpsContext, skill: &OverriddenSkill) {
    let OverriddenSkill { name, mode, file, .. } = skill;
    let display_path = context.environment.format_path(file);
    output::write_warning(format!(
        "`{name}` stays {mode}, because {display_path} overrides the setting"
    ));
}
