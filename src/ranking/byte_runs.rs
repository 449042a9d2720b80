//! Finds the runs of bytes that can be part of a word, a block at a time.
//!
//! `slice::split` mispredicts a branch at both ends of every word, which slows the hook by well over
//! a tenth on a large catalog. Here a block becomes a bit mask, and each end is one `trailing_zeros`.

use crate::util::text::Span;

const BLOCK_BYTES: usize = u64::BITS as usize;

/// Calls `visit` on each maximal run of ASCII letters, digits and non-ASCII bytes.
/// Its second argument is true only if the run is all ASCII.
#[inline]
pub fn for_each_run(bytes: &[u8], mut visit: impl FnMut(Span, bool)) {
    let (blocks, remainder) = bytes.as_chunks::<BLOCK_BYTES>();
    // The padding ends the last run.
    let mut last_block = [0; BLOCK_BYTES];
    last_block[..remainder.len()].copy_from_slice(remainder);
    let mut pending_start = None;
    let mut is_ascii = true;
    for (block_offset, block) in (0..).step_by(BLOCK_BYTES).zip(blocks.iter().chain([&last_block]))
    {
        let word_mask = compute_word_mask(block);
        let mut edges = word_mask ^ (word_mask << 1 | u64::from(pending_start.is_some()));
        is_ascii = block.is_ascii() && (is_ascii || pending_start.is_none());
        let mut take_next_edge = || {
            let edge = (edges != 0).then(|| block_offset + edges.trailing_zeros() as usize);
            edges &= edges.wrapping_sub(1);
            edge
        };
        while let Some(start) = pending_start.take().or_else(&mut take_next_edge) {
            let Some(end) = take_next_edge() else {
                pending_start = Some(start);
                break;
            };
            visit(start..end, is_ascii);
        }
    }
}

/// One bit for each byte that belongs in a run, in a form that the compiler vectorizes.
#[inline]
fn compute_word_mask(block: &[u8; BLOCK_BYTES]) -> u64 {
    /// Moves the low bits of eight bytes into the top byte.
    const GATHER_MULTIPLIER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK_BYTES];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(byte.is_ascii_alphanumeric() | !byte.is_ascii());
    }
    let groups = flags.as_chunks().0.iter().rev();
    groups.fold(0, |mask, &group| {
        mask << 8 | u64::from_le_bytes(group).wrapping_mul(GATHER_MULTIPLIER) >> 56
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn runs_equal_str_split(text in "([a-z]{1,70}|[ -~]{1,9}|é|語){0,12}") {
            let mut runs = Vec::new();
            super::for_each_run(text.as_bytes(), |run, is_ascii| {
                assert!(!is_ascii || text[run.clone()].is_ascii());
                runs.push(&text[run]);
            });
            let parts = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
            prop_assert_eq!(runs, parts.filter(|part| !part.is_empty()).collect::<Vec<_>>());
        }
    }
}
