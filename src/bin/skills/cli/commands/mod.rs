//! One file per command: arguments in, one operation, and its report rendered.

mod adopt;
mod agents;
mod audit;
mod budget;
pub mod completions;
mod diff;
mod disable;
mod doctor;
mod enable;
mod export;
mod hook;
mod hook_install;
mod import;
mod list;
mod lsp;
mod man;
mod r#match;
mod new;
mod patch;
mod profile;
mod prompt;
mod remove;
mod rules;
mod schema;
mod serve;
mod show;
mod sync;
mod undo;
mod update;
mod usage;
mod validate;
mod why;

use clap::Subcommand;
use skills::ops::OpsContext;

use super::ExitStatus;

#[derive(Subcommand)]
pub enum Command {
    #[command(visible_alias = "ls")]
    List(list::Args),
    Why(why::Args),
    Show(show::Args),
    Budget(budget::Args),
    Usage(usage::Args),
    Prompt(prompt::Args),
    Doctor(doctor::Args),
    Agents(agents::Args),
    #[command(visible_aliases = ["lint", "check"])]
    Validate(validate::Args),
    Audit(audit::Args),
    Rules(rules::Args),
    Schema(schema::Args),
    #[command(visible_aliases = ["init", "scaffold"])]
    New(new::Args),
    #[command(visible_alias = "pack")]
    Export(export::Args),
    #[command(visible_alias = "add")]
    Import(import::Args),
    Adopt(adopt::Args),
    Update(update::Args),
    Diff(diff::Args),
    Patch(patch::Args),
    Sync(sync::Args),
    #[command(visible_alias = "rm")]
    Remove(remove::Args),
    Enable(enable::Args),
    Disable(disable::Args),
    Profile(profile::Args),
    Undo(undo::Args),
    Match(r#match::Args),
    Hook(hook::Args),
    Serve(serve::Args),
    Lsp(lsp::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self, context: &OpsContext) -> anyhow::Result<ExitStatus> {
        match self {
            Self::List(args) => list::run(&args, context),
            Self::Why(args) => why::run(&args, context),
            Self::Show(args) => show::run(&args, context),
            Self::Budget(args) => budget::run(&args, context),
            Self::Usage(args) => usage::run(&args, context),
            Self::Prompt(args) => prompt::run(&args, context),
            Self::Doctor(args) => doctor::run(&args, context),
            Self::Agents(args) => agents::run(&args, context),
            Self::Validate(args) => validate::run(&args, context),
            Self::Audit(args) => audit::run(&args, context),
            Self::Rules(args) => rules::run(&args),
            Self::Schema(args) => schema::run(&args),
            Self::New(args) => new::run(&args, context),
            Self::Export(args) => export::run(&args, context),
            Self::Import(args) => import::run(&args, context),
            Self::Adopt(args) => adopt::run(&args, context),
            Self::Update(args) => update::run(&args, context),
            Self::Diff(args) => diff::run(&args, context),
            Self::Patch(args) => patch::run(&args, context),
            Self::Sync(args) => sync::run(&args, context),
            Self::Remove(args) => remove::run(&args, context),
            Self::Enable(args) => enable::run(&args, context),
            Self::Disable(args) => disable::run(&args, context),
            Self::Profile(args) => profile::run(&args, context),
            Self::Undo(args) => undo::run(&args, context),
            Self::Match(args) => r#match::run(&args, context),
            Self::Hook(args) => hook::run(&args, context),
            Self::Serve(args) => serve::run(&args, context),
            Self::Lsp(_) => lsp::run(context),
            Self::Completions(args) => completions::run(&args),
            Self::Man(_) => man::run(),
        }
    }
}
