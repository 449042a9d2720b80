//! A bound on the time that suggestions for typos can take.

use std::cell::Cell;

/// Candidates that one [`Suggester`] compares in total.
const MAX_COMPARISONS: usize = 20_000;

/// Computes "did you mean" help within a budget. Past it, findings get their generic help.
#[derive(Default)]
pub struct Suggester {
    comparison_count: Cell<usize>,
}

impl Suggester {
    /// Charges `candidate_count` to the budget and runs `search`, unless the budget is spent.
    pub fn run_search<T>(
        &self,
        candidate_count: usize,
        search: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        if self.comparison_count.get() >= MAX_COMPARISONS {
            return None;
        }
        self.comparison_count.update(|count| count + candidate_count);
        search()
    }
}
