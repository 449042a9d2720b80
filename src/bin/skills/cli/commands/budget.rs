//! `skills budget`.

mod render;

use skills::ops::OpsContext;
use skills::ops::budget::{self, BudgetLimits, BudgetOptions};

use crate::cli::ExitStatus;
use crate::cli::args::FormatArgs;
use crate::terminal::output;

/// Show what skills cost in context, and which descriptions the agent drops
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skills budget
  skills budget --context-window 200k
  skills budget --check --max-tokens 4000")]
pub struct Args {
    /// The model's context window, such as 200k [default: the agent's own]
    #[arg(long, value_name = "TOKENS", value_parser = parse_token_count)]
    context_window: Option<u64>,
    /// Exit 1 if the always-loaded level takes more than this many estimated tokens
    #[arg(long, value_name = "N", value_parser = parse_token_count)]
    max_tokens: Option<u64>,
    /// Exit 1 if the agent truncates or drops any description
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    output: FormatArgs,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a whole number of tokens, such as 200000, 200k or 1m")]
pub struct TokenCountError;

/// Parses `200000`, `200,000`, `200k` or `1m`.
pub fn parse_token_count(input: &str) -> Result<u64, TokenCountError> {
    let digits = input.replace([',', '_'], "");
    let (digits, multiplier) = if let Some(digits) = digits.strip_suffix(['k', 'K']) {
        (digits, 1_000)
    } else if let Some(digits) = digits.strip_suffix(['m', 'M']) {
        (digits, 1_000_000)
    } else {
        (digits.as_str(), 1)
    };
    let count: u64 = digits.parse().map_err(|_| TokenCountError)?;
    count.checked_mul(multiplier).ok_or(TokenCountError)
}

pub fn run(args: &Args, context: &OpsContext) -> anyhow::Result<ExitStatus> {
    let options = BudgetOptions { context_window: args.context_window };
    let catalog = budget::load_catalog(context, options)?;
    let mut report = budget::compute_budget(&catalog);
    budget::add_usage(context, &catalog, &mut report);
    if args.output.is_json() {
        output::write_json(&report)?;
    } else {
        output::write_stdout(&render::render_report(&catalog, &report))?;
    }
    let limits =
        BudgetLimits { max_tokens: args.max_tokens, requires_full_descriptions: args.check };
    budget::check_budget(context, &catalog, &report, options, limits)?;
    Ok(ExitStatus::Success)
}
