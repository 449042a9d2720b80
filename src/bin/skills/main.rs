//! The front ends: each converts a request to options, calls an operation and renders its report.

mod cli;
mod lsp;
mod mcp;
mod terminal;

fn main() -> std::process::ExitCode {
    cli::main()
}
