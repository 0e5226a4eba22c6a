//! How the process meets signals and panics.

use std::io::{self, IsTerminal};
use std::panic;

use nix::sys::signal::{SigSet, Signal};

use crate::io::tracks::bigwig;
use crate::staging;

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Call this before any thread starts, since threads inherit the signals that are held back.
pub fn install() {
    // A limit on file size then fails the write, as a full disk does, and does not kill the process.
    let mut held = SigSet::from(Signal::SIGXFSZ);
    // The handler below would undo `nohup`, which always takes standard error off the terminal.
    if !io::stderr().is_terminal() {
        held.add(Signal::SIGHUP);
    }
    let _ = held.thread_block();
    // This fails only if a host program has a handler already, and then signals are the host's business.
    let _ = ctrlc::set_handler(|| {
        let _no_new_files = staging::discard_all();
        std::process::exit(INTERRUPTED);
    });
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !bigwig::catches_panics() {
            report(panic);
        }
    }));
}
