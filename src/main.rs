//! The `ctrlpack` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(ctrlpack::cli::run(std::env::args_os()))
}
