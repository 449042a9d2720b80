//! `skills disable`, which differs from `skills enable` only in its default mode.

use skills::agents::ActivationMode;
use skills::ops::OpsContext;
use skills::ops::enable::ActivationVerb;

use super::enable::ActivationArgs;
use crate::cli::ExitStatus;
use crate::cli::enum_parser::build_enum_parser;

/// Disable skills in the agent's own settings, or for everyone
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills disable tea
  skills disable tea --shared
  skills disable 'pdf-*' --mode manual")]
pub struct Args {
    #[command(flatten)]
    activation: ActivationArgs,
    /// The mode to set
    #[arg(long, value_parser = build_enum_parser::<ActivationMode>(), default_value = "off")]
    mode: ActivationMode,
    /// Move the skills to skills-disabled, for every agent and teammate
    #[arg(long, conflicts_with = "mode")]
    shared: bool,
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    args.activation.set_mode(context, ActivationVerb::Disable, args.mode, args.shared)
}
