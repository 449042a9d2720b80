//! Kinds and hints for the errors of the lower layers, which name no commands or flags themselves.

mod activation;
mod catalog;
mod config;
mod context;
mod lint;
mod reconcile;
mod source;
mod transaction;
