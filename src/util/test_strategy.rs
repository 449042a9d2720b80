//! Inputs for property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The seed is fixed, so that a failure is reproducible.
pub fn build_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Sequences of the `|`-separated `tokens`, mixed with arbitrary characters.
pub fn build_token_strategy(tokens: &'static str) -> impl Strategy<Value = String> {
    let token = prop::sample::select(tokens.split('|').map(String::from).collect::<Vec<_>>());
    let token = prop_oneof![6 => token, 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(token, 1..9).prop_map(|tokens| tokens.concat())
}
