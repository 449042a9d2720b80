//! `skills import`.

mod listing;
mod render;

use skills::config::Limits;
use skills::install::{AddedAgents, DesiredActivation, ExistingPolicy, InstallPlan};
use skills::ops::candidates::SkillCandidate;
use skills::ops::import::{
    self, ImportError, ImportFailure, ImportOptions, ImportPlan, ImportReport, LinkMode, Selection,
    SkillRequest, SourceOptions,
};
use skills::ops::{OpsContext, OpsError, install};
use skills::source::{FetchedSource, SourceSkill};
use skills::util::text::format_names;

use crate::cli::args::{FormatArgs, NetworkArgs, SizeArgs};
use crate::cli::write::{WriteArgs, report_declined, write_preview};
use crate::cli::{ExitStatus, error, selection};
use crate::terminal::{output, prompt};

/// Review, then install, skills from a directory, an archive, a git repository or an HTTPS URL
#[derive(clap::Args)]
#[command(after_help = "\
Skills are installed disabled unless you pass --enable.

Examples:
  skills import tea.zip
  skills import owner/repo --list
  skills import owner/repo@tea --enable
  skills import owner/repo#v2 --pack backend --yes
  skills import ../tea --link --agent claude-code,codex")]
pub struct Args {
    /// A directory, SKILL.md, .zip, .skill or .tar[.gz|.bz2|.xz]; owner/repo[/path][@skill][#ref]; a git URL; an HTTPS URL
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    source: String,
    /// List the skills in the source, and install nothing
    #[arg(short, long)]
    list: bool,
    /// Import this skill, by name, path or glob (repeatable)
    #[arg(short, long, value_name = "NAME")]
    skill: Vec<String>,
    /// Import this group, from its catalog.yaml or marketplace.json (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pack: Vec<String>,
    /// Import every skill
    #[arg(long, conflicts_with_all = ["skill", "pack"])]
    all: bool,
    /// The branch, tag or commit of a git source
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<String>,
    /// The directory to search, within the source
    #[arg(long, value_name = "PATH")]
    path: Option<String>,
    /// Write the URL's query to the lockfile, for others to use. Only if it contains no secret
    #[arg(long)]
    record_query: bool,
    /// Install under another name
    #[arg(long = "as", value_name = "NAME")]
    rename: Option<String>,
    /// Enable the skills immediately
    #[arg(long)]
    enable: bool,
    /// Replace a skill of the same name, keeping a copy
    #[arg(long)]
    replace: bool,
    /// Symlink to a local directory, for live editing
    #[arg(long)]
    link: bool,
    #[command(flatten)]
    size: SizeArgs,
    /// Show only the summary; `enable` then shows the full text
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    output: FormatArgs,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let context = &context.with_default_agents().map_err(OpsError::from)?;
    let limits = args.size.resolve_limits(context.load_config()?);
    let source_options = SourceOptions {
        source: args.source.clone(),
        revision: args.revision.clone(),
        subpath: args.path.clone(),
        is_query_public: args.record_query,
        is_listing: args.list,
    };
    let request =
        SkillRequest { names: args.skill.clone(), packs: args.pack.clone(), is_all: args.all };
    let mut fetcher = args.network.build_fetcher(context);
    let fetched = import::fetch_source(context, &mut fetcher, &source_options, &request)?;
    if args.list {
        let report = import::list_source(&fetched, &limits);
        if args.output.is_json() {
            output::write_json(&report)?;
        } else {
            output::write_stdout(&listing::format_listing(&report))?;
            import::report_unlisted(context, &fetched);
        }
        return Ok(ExitStatus::Success);
    }

    let Selection { mut skills, is_ambiguous, on_rejection, failed_plugins, unsearched_submodules } =
        import::select_skills(context, &fetched, &request)?;
    if is_ambiguous {
        if args.write.yes || !prompt::is_interactive() {
            return Err(OpsError::from(ImportError::AmbiguousSelection(skills.len())).into());
        }
        let candidates: Vec<_> =
            skills.iter().copied().map(SkillCandidate::from_source_skill).collect();
        let indices = selection::ask_skills("import", &candidates)?;
        skills = indices.into_iter().filter_map(|index| skills.get(index).copied()).collect();
        if skills.is_empty() {
            return Ok(report_declined());
        }
    }
    let mut rejected_sources = report_failures(context, failed_plugins);
    rejected_sources.extend(unsearched_submodules);
    import::report_duplicates(context, &fetched, &skills);
    render::write_excluded_note(&fetched);

    let limits = ask_size_limits(args, &skills, limits)?;
    let options = ImportOptions {
        rename: args.rename.clone(),
        link_mode: if args.link { LinkMode::Symlink } else { LinkMode::Copy },
        on_existing: if args.replace { ExistingPolicy::Replace } else { ExistingPolicy::Reject },
        on_rejection,
        activation: if args.enable {
            DesiredActivation::Enabled
        } else {
            DesiredActivation::DisabledIfNew
        },
        limits,
        is_source_relative: args.source.starts_with('.'),
    };
    args.write.retry_stale_plan(context, || {
        attempt_import(args, context, &fetched, &skills, &options, &rejected_sources)
    })
}

/// On a terminal, offers to lift `limits` for the `skills` that exceed them.
fn ask_size_limits(args: &Args, skills: &[&SourceSkill], limits: Limits) -> anyhow::Result<Limits> {
    if args.write.yes || args.write.dry_run || !prompt::is_interactive() {
        return Ok(limits);
    }
    let mut names = Vec::new();
    for skill in skills {
        if let Some(violation) = skill.files.find_limit_violations(&limits).first() {
            output::write_warning(format!("in `{}`, {violation}", skill.name));
            names.push(&skill.name);
        }
    }
    let question = format!("Lift the size limits for {}?", format_names(&names));
    let is_allowed = !names.is_empty() && prompt::ask_confirmation(&question, false)?;
    Ok(if is_allowed { limits.without_size_limits() } else { limits })
}

fn attempt_import(
    args: &Args,
    context: &OpsContext,
    fetched: &FetchedSource,
    skills: &[&SourceSkill],
    options: &ImportOptions,
    rejected_sources: &[String],
) -> anyhow::Result<ExitStatus> {
    let ImportPlan { mut plan, directory, failures, installed_names, added_agents } =
        import::plan_import(context, skills, options)?;
    let mut rejected = report_failures(context, failures);
    if !installed_names.is_empty() {
        output::write_note(format!(
            "already installed, and unchanged without `--replace`: {}",
            format_names(&installed_names)
        ));
    }
    if plan.actions.is_empty() && added_agents.is_empty() {
        return Err(OpsError::from(ImportError::NothingImported).into());
    }
    render::write_review(args, context, &plan, skills)?;
    render::write_added_agents(context, &added_agents);
    let Some(activation) = ask_activation(args, &plan, &added_agents, options.activation)? else {
        return Ok(report_declined());
    };
    if activation != options.activation {
        let skipped_names = [&rejected[..], &installed_names].concat();
        let options = ImportOptions { activation, ..options.clone() };
        plan = import::revise_plan(context, plan, skills, &skipped_names, options)?;
    }
    if args.brief {
        plan.reviews.clear();
    }

    rejected.extend_from_slice(rejected_sources);
    let report = ImportReport {
        dry_run: args.write.dry_run,
        ..ImportReport::new(fetched, &plan, &added_agents, rejected)
    };
    if args.write.dry_run {
        write_preview(context, &install::preview_plan(context, &plan)?);
    } else {
        let summary =
            render::ImportSummary::new(context, &plan, &added_agents, &directory, activation);
        install::apply_plan(context, plan)?;
        summary.write(fetched, &report);
    }
    if args.output.is_json() {
        output::write_json(&report)?;
    }
    Ok(report.rejected.is_empty().into())
}

/// Prints each error, and returns the names.
fn report_failures(context: &OpsContext, failures: Vec<ImportFailure>) -> Vec<String> {
    let mut names = Vec::new();
    for ImportFailure { name, error } in failures {
        error::report_error(context, &error.into());
        names.push(name);
    }
    names
}

/// `None` if the user declines the import.
fn ask_activation(
    args: &Args,
    plan: &InstallPlan,
    added_agents: &[AddedAgents],
    planned: DesiredActivation,
) -> anyhow::Result<Option<DesiredActivation>> {
    if args.write.yes || args.write.dry_run {
        return Ok(Some(planned));
    }
    let mut names: Vec<_> = plan.iter_installations().map(|skill| &skill.version.name).collect();
    names.extend(added_agents.iter().map(|added| &added.name));
    let question = format!("Install {}?", format_names(&names));
    let mut activations = plan.iter_installations().flat_map(|skill| &skill.activations);
    let disables_skill = planned == DesiredActivation::DisabledIfNew
        && added_agents.iter().all(|added| added.is_enabled)
        && activations.any(|activation| !activation.is_enabled);
    if !disables_skill || !prompt::is_interactive() {
        return Ok(prompt::ask_confirmation(&question, false)?.then_some(planned));
    }
    Ok(match prompt::ask_letter(&question, "[y: disabled for now, e: enabled, N: no]")? {
        Some('y') => Some(planned),
        Some('e') => Some(DesiredActivation::Enabled),
        _ => None,
    })
}
