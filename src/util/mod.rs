//! Utilities that are independent of skills.

pub mod format_version;
pub mod fs;
pub mod git;
pub mod git_config;
pub mod git_directory;
pub mod hash;
pub mod parallel;
pub mod paths;
pub mod platform;
pub mod shell;
#[cfg(test)]
pub mod test_strategy;
pub mod text;
