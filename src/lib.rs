//! A manager and linter for Agent Skills. Each group of modules uses only the groups after it.

pub mod ops;

pub mod install;

pub mod manifest;
pub mod usage;

pub mod audit;
pub mod lint;
pub mod lockfile;
pub mod ranking;

pub mod catalog;
pub mod source;

pub mod agents;

pub mod skill;
pub mod transaction;

pub mod config;

pub mod util;
