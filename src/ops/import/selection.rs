//! Selects the skills of a source that the user requested.

use std::collections::HashSet;

use globset::Glob;

use super::fetch::{SkillRequest, count_pending_plugins};
use super::{ImportError, ImportFailure, RejectionPolicy};
use crate::ops::{OpsContext, OpsError};
use crate::skill::pattern::is_glob;
use crate::source::{FetchedSource, Pack, SourceSkill, find_variant_agent};
use crate::util::text::{find_closest, format_count, format_names};

pub struct Selection<'a> {
    pub skills: Vec<&'a SourceSkill>,
    /// Whether nothing was requested, so that the user must choose among `skills`.
    pub is_ambiguous: bool,
    /// Named skills are imported atomically. Those of a pack, a glob or `--all` are independent.
    pub on_rejection: RejectionPolicy,
    /// The remote plugins that `--all` cannot import.
    pub failed_plugins: Vec<ImportFailure>,
    /// The submodules that `--all` could not search.
    pub unsearched_submodules: Vec<String>,
}

pub fn select_skills<'a>(
    context: &OpsContext,
    fetched: &'a FetchedSource,
    request: &SkillRequest,
) -> Result<Selection<'a>, OpsError> {
    let names = request.collect_names(&fetched.spec);
    let is_unselected = !request.is_all && names.is_empty() && request.packs.is_empty();
    // An internal skill is imported if it is named, but not if it is only matched.
    let mut named = Vec::new();
    let mut matched = Vec::new();
    for name in &names {
        match fetched.find_by_name(name) {
            Some(skill) => named.push(skill),
            None => matched.extend(match_glob(context, fetched, name)?),
        }
    }
    for name in &request.packs {
        matched.extend(select_pack(context, fetched, request, name)?);
    }
    let mut failed_plugins = Vec::new();
    let mut unsearched_submodules = Vec::new();
    if request.is_all {
        matched.extend(&fetched.skills);
        unsearched_submodules.extend(fetched.iter_unsearched_submodules().map(String::from));
        for pack in &fetched.packs {
            if let Err(error) = check_plugin(pack) {
                failed_plugins.push(ImportFailure { name: pack.name.clone(), error: error.into() });
            }
        }
    } else if is_unselected {
        if let Some(top_skill) = fetched.find_top_skill() {
            report_nested_skills(context, fetched, top_skill);
            named.push(top_skill);
        } else {
            matched.extend(&fetched.skills);
        }
        report_pending_plugins(context, fetched);
    }

    let (mut internal, public): (Vec<_>, Vec<_>) =
        matched.into_iter().partition(|skill| skill.is_internal);
    internal.retain(|skill| named.iter().all(|named| named.directory != skill.directory));
    report_internal_skills(context, &internal);
    let mut skills = [named, public].concat();
    if skills.is_empty() && failed_plugins.is_empty() {
        if request.packs.is_empty() {
            fetched.packs.iter().try_for_each(check_plugin)?;
        }
        return Err(ImportError::EmptySelection.into());
    }
    let mut seen_directories = HashSet::new();
    skills.retain(|skill| seen_directories.insert(&skill.directory));
    let is_bulk =
        request.is_all || !request.packs.is_empty() || names.iter().any(|name| is_glob(name));
    let has_several = skills.len() > 1;
    Ok(Selection {
        skills,
        is_ambiguous: is_unselected && has_several,
        on_rejection: if is_bulk && has_several {
            RejectionPolicy::Continue
        } else {
            RejectionPolicy::Fail
        },
        failed_plugins,
        unsearched_submodules,
    })
}

/// The skills whose name or path matches `pattern`. Fails if there are none.
fn match_glob<'a>(
    context: &OpsContext,
    fetched: &'a FetchedSource,
    pattern: &str,
) -> Result<Vec<&'a SourceSkill>, ImportError> {
    let mut matches = Vec::new();
    if is_glob(pattern) {
        let glob = Glob::new(pattern)?.compile_matcher();
        let mut seen_names = HashSet::new();
        for skill in fetched.iter_skills() {
            let qualified = skill.plugin.as_ref().map(|plugin| format!("{plugin}:{}", skill.name));
            let is_match = glob.is_match(&skill.name)
                || qualified.is_some_and(|name| glob.is_match(name))
                || pattern.contains('/') && glob.is_match(&skill.subpath);
            if is_match && seen_names.insert(&skill.name) {
                matches.push(skill);
            }
        }
    }
    let plugin = pattern.split_once(':').map(|(plugin, _)| plugin);
    if plugin.is_none() && (matches.is_empty() || is_glob(pattern)) {
        report_pending_plugins(context, fetched);
        for error in fetched.packs.iter().filter_map(|pack| check_plugin(pack).err()) {
            context.reporter.on_warning(&error);
        }
    }
    if !matches.is_empty() {
        return Ok(matches);
    }
    if let Some(pack) = plugin.and_then(|name| fetched.find_pack(name)) {
        check_plugin(pack)?;
    }
    let names = fetched.skills.iter().map(|skill| skill.name.as_str());
    let suggestion = find_closest(pattern, names).map(String::from);
    Err(ImportError::UnknownSkill { name: pattern.into(), suggestion })
}

fn select_pack<'a>(
    context: &OpsContext,
    fetched: &'a FetchedSource,
    request: &SkillRequest,
    name: &str,
) -> Result<Vec<&'a SourceSkill>, ImportError> {
    let Some(pack) = fetched.find_pack(name) else {
        let names = fetched.packs.iter().map(|pack| pack.name.as_str());
        let suggestion = find_closest(name, names).map(String::from);
        return Err(ImportError::UnknownPack { name: name.into(), suggestion });
    };
    check_plugin(pack)?;
    for dependency in pack.depends_on.iter().filter(|pack| !request.packs.contains(pack)) {
        context.reporter.on_note(&format_args!(
            "the pack `{name}` expects the pack `{dependency}` to be installed too"
        ));
    }
    let is_variant = |skill: &SourceSkill| find_variant_agent(&skill.subpath).is_some();
    let mut members = Vec::new();
    for member in fetched.iter_pack_skills(pack) {
        // A manifest lists one agent's variant, whichever agent the import is for.
        let preferred = fetched.find_by_name(&member.name).filter(|preferred| {
            is_variant(member) && is_variant(preferred) && preferred.plugin == member.plugin
        });
        members.push(preferred.unwrap_or(member));
    }
    if members.is_empty() && request.names.is_empty() && request.packs.len() == 1 {
        return Err(ImportError::EmptyPack(name.into()));
    }
    Ok(members)
}

/// Fails if `pack` is a remote plugin that cannot be fetched.
fn check_plugin(pack: &Pack) -> Result<(), ImportError> {
    match pack.remote.as_ref().map(|plugin| &plugin.source) {
        Some(Err(cause)) => {
            Err(ImportError::Plugin { name: pack.name.clone(), cause: cause.clone() })
        }
        _ => Ok(()),
    }
}

pub(super) fn report_internal_skills(context: &OpsContext, skills: &[&SourceSkill]) {
    if !skills.is_empty() {
        let names: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
        context.reporter.on_note(&format_args!(
            "skipped {} ({}); `--skill NAME` imports one",
            format_count(names.len(), "internal skill"),
            format_names(&names)
        ));
    }
}

pub(super) fn report_pending_plugins(context: &OpsContext, fetched: &FetchedSource) {
    let pending_count = count_pending_plugins(fetched);
    if pending_count > 0 {
        context.reporter.on_note(&format_args!(
            "did not fetch {} in other repositories; `--list --pack PLUGIN` shows the skills of \
             one, and `--skill PLUGIN:NAME` imports a skill",
            format_count(pending_count, "plugin")
        ));
    }
}

/// Reports the skills that importing `top_skill` does not install separately.
fn report_nested_skills(context: &OpsContext, fetched: &FetchedSource, top_skill: &SourceSkill) {
    let others =
        fetched.skills.iter().filter(|skill| skill.name != top_skill.name && !skill.is_internal);
    let names: Vec<_> = others.map(|skill| &skill.name).collect();
    if !names.is_empty() {
        context.reporter.on_note(&format_args!(
            "the source also contains {} ({}); `--skill NAME` or `--all` imports more",
            format_count(names.len(), "other skill"),
            format_names(&names)
        ));
    }
}

/// Reports the directories that are skipped because one of `selected` has their name.
pub fn report_duplicates(context: &OpsContext, fetched: &FetchedSource, selected: &[&SourceSkill]) {
    let names: HashSet<_> = selected.iter().map(|skill| &skill.name).collect();
    let directories: HashSet<_> = selected.iter().map(|skill| &skill.directory).collect();
    let mut skipped: Vec<_> = fetched.duplicates.iter().collect();
    skipped.retain(|skill| names.contains(&skill.name) && !directories.contains(&skill.directory));
    let Some(first) = skipped.first() else { return };
    context.reporter.on_note(&format_args!(
        "skipped {} of the same name, such as {}; `--skill PATH` selects one",
        format_count(skipped.len(), "other directory"),
        first.format_selector()
    ));
    if context.agents.len() > 1 {
        report_unused_variants(context, selected, &skipped);
    }
}

/// The agents of one import share one copy of a skill, so at most one gets its own variant.
fn report_unused_variants(
    context: &OpsContext,
    selected: &[&SourceSkill],
    skipped: &[&SourceSkill],
) {
    for &agent in &context.agents {
        let is_own_variant =
            |skill: &SourceSkill| find_variant_agent(&skill.subpath) == Some(agent);
        let mut substitutions = Vec::new();
        for shared in selected.iter().filter(|skill| !is_own_variant(skill)) {
            let mut others = skipped.iter().filter(|skill| skill.name == shared.name);
            let variant = others.find(|skill| is_own_variant(skill));
            substitutions.extend(variant.map(|variant| (shared, variant)));
        }
        let Some((shared, variant)) = substitutions.first() else { continue };
        context.reporter.on_warning(&format_args!(
            "the agents share one copy of {}, so {} gets {} instead of its variant {}; \
             to give it its own, import separately with `--agent {}`",
            format_names(&substitutions.iter().map(|(skill, _)| &skill.name).collect::<Vec<_>>()),
            agent.display_name(),
            shared.format_selector(),
            variant.format_selector(),
            agent.id(),
        ));
    }
}
