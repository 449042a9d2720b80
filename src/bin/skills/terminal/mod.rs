//! Output, prompts, paging and signals.

pub mod diff;
pub mod interrupt;
pub mod output;
pub mod pager;
pub mod prompt;
pub mod review;
pub mod select;
