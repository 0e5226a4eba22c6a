//! The terminal: results on standard output; notes, progress and the closing line on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use nix::sys::resource::{UsageWho, getrusage};

use crate::error::{AtPath, Error, Result};
use crate::pack::{Pack, ReadTotals};
use crate::progress::Progress;

/// `ru_maxrss` is in bytes on macOS and in kilobytes elsewhere.
const RSS_UNIT: f64 = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };

/// What errors call standard output.
pub const STDOUT: &str = "standard output";

pub struct Console {
    quiet: bool,
    started: Instant,
    bar: ProgressBar,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let target = if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { quiet, started: Instant::now(), bar: ProgressBar::with_draw_target(None, target) }
    }

    /// Tells the user one thing.
    pub fn note(&self, message: impl Display) {
        if !self.quiet {
            self.bar.finish_and_clear();
            let _ = writeln!(io::stderr(), "{message}");
        }
    }

    /// Says how many of a file's reads were counted, and what each filter dropped.
    pub fn note_reads(&self, id: &str, totals: ReadTotals) {
        let dropped = totals
            .dropped()
            .into_iter()
            .filter(|&(_, records)| records > 0)
            .map(|(cause, records)| format!("; {records} {cause}"));
        self.note(format!(
            "{id}: kept {} of {} records{}",
            totals.kept,
            totals.records,
            dropped.collect::<String>()
        ));
    }

    /// Says how many of a file's regions lay off the pack, if any did.
    pub fn note_skipped(&self, path: &Path, regions: usize) {
        if regions > 0 {
            self.note(format!(
                "{}: skipped {regions} regions outside the contigs of the pack or genome",
                path.display()
            ));
        }
    }

    /// Ends a command that wrote a pack, with what the pack holds.
    pub fn finish_pack(&self, path: &Path) {
        // A pack that went to a pipe cannot be read back.
        if let Some(Ok(pack)) = path.is_file().then(|| Pack::open(path)) {
            let (columns, bins, megabytes) =
                (pack.columns().len(), pack.grid().bins(), pack.size() as f64 / 1e6);
            self.note(format!(
                "Wrote {}: {columns} columns of {bins} bins, {megabytes:.1} MB",
                path.display()
            ));
        }
        self.finish();
    }

    /// Ends a long command with its time and peak memory.
    pub fn finish(&self) {
        let megabytes =
            getrusage(UsageWho::RUSAGE_SELF).map_or(0.0, |usage| usage.max_rss() as f64 * RSS_UNIT / 1e6);
        self.note(format!(
            "Done in {:.1} s, with {megabytes:.0} MB of memory",
            self.started.elapsed().as_secs_f64()
        ));
    }

    pub fn fail(&self, error: &Error) {
        self.bar.finish_and_clear();
        let _ = writeln!(io::stderr(), "error: {error}");
    }
}

impl Progress for Console {
    fn begin(&self, stage: &str, steps: u64) {
        let template =
            if steps == 0 { "{msg} {human_pos}" } else { "{msg} [{bar:40}] {percent}%, {eta} left" };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.bar.reset();
        self.bar.set_length(steps);
        self.bar.set_message(stage.to_owned());
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
    }
}

/// Writes a command's result to standard output.
pub fn print(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    fill(&mut out).and_then(|()| out.flush()).at(Path::new(STDOUT))
}
