//! The command line. Each command has one file, which parses, calls the library and prints.

mod bias;
mod build;
mod call;
mod console;
mod demo;
mod diff;
mod enrich;
mod import;
mod info;
mod manual;
mod merge;
mod options;
mod query;
mod signals;
mod simulate;
mod subset;
mod verify;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{CommandFactory, Parser, Subcommand};

use self::console::Console;
use crate::error::{Error, Result};

/// Call ChIP-seq peaks against a pack of hundreds of controls, and build, share and query such packs.
#[derive(Debug, Parser)]
#[command(name = "ctrlpack", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Print errors only
    #[arg(long, global = true)]
    quiet: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Call(Box<call::Arguments>),
    Build(build::Arguments),
    #[command(subcommand)]
    Import(import::Format),
    Merge(merge::Arguments),
    Subset(subset::Arguments),
    Info(info::Arguments),
    Verify(verify::Arguments),
    Query(query::Arguments),
    Simulate(simulate::Arguments),
    Bias(bias::Arguments),
    Diff(diff::Arguments),
    Enrich(enrich::Arguments),
    Completions(manual::Completions),
    Manpage(manual::Manpage),
}

impl Command {
    fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Demo(arguments) => arguments.run(console),
            Self::Call(arguments) => arguments.run(console),
            Self::Build(arguments) => arguments.run(console),
            Self::Import(format) => format.run(console),
            Self::Merge(arguments) => arguments.run(console),
            Self::Subset(arguments) => arguments.run(console),
            Self::Info(arguments) => arguments.run(),
            Self::Verify(arguments) => arguments.run(console),
            Self::Simulate(arguments) => arguments.run(console),
            Self::Query(arguments) => arguments.run(console),
            Self::Bias(arguments) => arguments.run(console),
            Self::Diff(arguments) => arguments.run(console),
            Self::Enrich(arguments) => arguments.run(console),
            Self::Completions(arguments) => arguments.run(Cli::command()),
            Self::Manpage(arguments) => arguments.run(Cli::command()),
        }
    }
}

/// Runs the command line on `arguments`, the program's name first, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    signals::install();
    let console = Console::new(cli.quiet);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build();
    let pool =
        pool.map_err(|cause| Error::request(format!("cannot start threads ({cause}); lower --threads")));
    match pool.and_then(|pool| pool.install(|| cli.command.run(&console))) {
        Ok(()) => 0,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            console.fail(&error);
            1
        }
    }
}
