//! `skills completions`, and the candidates that a shell requests as the user types.

use std::collections::BTreeSet;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use skills::catalog::SearchExtent;
use skills::lint::{Rule, rules};
use skills::ops::lookup::ScopeMatch;
use skills::ops::{InheritedFlags, OpsContext, SilentReporter};
use skills::util::text::quote_shell_word;

use crate::cli::{Cli, ExitStatus, GlobalArgs};
use crate::terminal::output;

/// Set by the completion script when it calls back.
const CALLBACK_VARIABLE: &str = "SKILLS_COMPLETE";

/// Print a script that completes commands, options, and skill and rule names
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  echo 'source <(skills completions bash)' >> ~/.bashrc
  echo 'source <(skills completions zsh)' >> ~/.zshrc
  skills completions fish > ~/.config/fish/completions/skills.fish
  echo 'skills completions powershell | Out-String | Invoke-Expression' >> $PROFILE")]
pub struct Args {
    /// The shell to complete in
    #[arg(value_parser = ["bash", "zsh", "fish", "powershell", "elvish"])]
    shell: String,
}

/// If a shell is requesting completions, prints them and exits.
pub fn handle_completion_request() {
    CompleteEnv::with_factory(Cli::command).var(CALLBACK_VARIABLE).complete();
}

pub fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let mut script = Vec::new();
    if let Some(shell) = Shells::builtins().completer(&args.shell) {
        shell.write_registration(CALLBACK_VARIABLE, "skills", "skills", "skills", &mut script)?;
    }
    output::write_bytes(&script)?;
    Ok(ExitStatus::Success)
}

pub fn build_rule_candidates() -> ArgValueCandidates {
    let candidate =
        |rule: &Rule| CompletionCandidate::new(rule.name).help(Some(rule.summary.into()));
    ArgValueCandidates::new(move || rules::iter_rules().map(candidate).collect())
}

pub fn build_skill_candidates() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let Some(context) = parse_partial_context() else { return Vec::new() };
        let options = context.build_catalog_options(SearchExtent::Loaded);
        let entries = context
            .agents
            .iter()
            .flat_map(|&agent| context.load_catalog(agent, &options).entries)
            .filter(|entry| context.is_in_scope(entry, ScopeMatch::Visible));
        // Shells insert a candidate verbatim, so one that would need quoting is omitted.
        let names: BTreeSet<_> = entries
            .map(|entry| entry.name)
            .filter(|name| quote_shell_word(name) == *name)
            .collect();
        names.into_iter().map(CompletionCandidate::new).collect()
    })
}

/// The context for the global options in the unfinished line, which the shell passes after `--`.
fn parse_partial_context() -> Option<OpsContext> {
    let line = std::env::args_os().skip_while(|word| word != "--").skip(1);
    let matches = Cli::command().ignore_errors(true).try_get_matches_from(line).ok()?;
    GlobalArgs::from_arg_matches(&matches)
        .ok()?
        .into_context(InheritedFlags::default(), Arc::new(SilentReporter))
        .ok()
}
