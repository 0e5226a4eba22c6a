//! `ctrlpack completions` and `ctrlpack manpage`

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::console;
use crate::error::{AtPath, Result};
use crate::staging::Staging;

/// Print a shell's completion script
#[derive(Debug, Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ctrlpack", &mut script);
        console::print(|out| out.write_all(&script))
    }
}

/// Print the manual page, or write one for each command
#[derive(Debug, Args)]
pub struct Manpage {
    /// Write ctrlpack.1, ctrlpack-call.1 and the rest to this directory, made if it is missing
    #[arg(long, value_name = "DIR")]
    outdir: Option<PathBuf>,
}

impl Manpage {
    pub fn run(self, command: Command) -> Result<()> {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        let Some(dir) = self.outdir else { return console::print(|out| render(&command, out)) };
        fs::create_dir_all(&dir).at(&dir)?;
        let (mut pending, mut staging) = (vec![&command], Staging::default());
        while let Some(command) = pending.pop() {
            let name = command.get_display_name().unwrap_or(command.get_name());
            staging.write(&dir.join(format!("{name}.1")), |out| render(command, out))?;
            pending.extend(command.get_subcommands());
        }
        staging.commit()
    }
}

fn render(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    Man::new(command.clone()).source(concat!("ctrlpack ", env!("CARGO_PKG_VERSION"))).render(out)
}
