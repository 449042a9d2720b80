//! `new` and `export`.

mod export;
mod new;
