//! Where a pack's bytes come from.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, UncheckedAdvice};

/// The kernel reads and maps the pages around one that is touched, up to a huge page.
pub const HUGE_PAGE: u64 = 2 << 20;
/// How many bytes one thread of a scan leaves mapped behind it. Each release interrupts all the others.
pub const MAPPED_ALLOWANCE: u64 = 5 * HUGE_PAGE;

/// Anything that serves byte ranges: a mapped file, memory, a web server.
pub trait Source: Send + Sync {
    /// The number of bytes.
    fn size(&self) -> u64;

    /// Exactly the bytes of a range that lies within [`size`](Self::size).
    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>>;

    /// Says that a range, which may run past the end, will not be read again soon.
    fn release(&self, _range: Range<u64>) {}

    /// Brings the bytes into the system's cache, from the first on, while they are `wanted`.
    fn read_ahead(&self, _wanted: &dyn Fn() -> bool) {}
}

fn slice(bytes: &[u8], range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
    Ok(bytes.get(range.start as usize..range.end as usize).ok_or(io::ErrorKind::UnexpectedEof)?.into())
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        slice(self, range)
    }
}

/// A file mapped for reading.
pub struct Mapped(Mmap);

#[allow(unsafe_code)]
impl Mapped {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: a pack is immutable; writers replace it by renaming, which leaves this mapping as it is.
        let map = unsafe { Mmap::map(file) }?;
        // The kernel then reads ahead, caches and maps 2 MB at a time. One that cannot refuses, and does no harm.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(map))
    }

    fn drop_pages(&self, start: usize, length: usize) -> io::Result<()> {
        // SAFETY: the mapping is shared and read-only, so a dropped page comes back with the same bytes.
        unsafe { self.0.unchecked_advise_range(UncheckedAdvice::DontNeed, start, length) }
    }
}

impl Source for Mapped {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        slice(&self.0, range)
    }

    fn release(&self, range: Range<u64>) {
        let end = range.end.min(self.size());
        if range.start < end {
            // This is only advice: if it fails, the pages stay mapped and nothing else changes.
            let _ = self.drop_pages(range.start as usize, (end - range.start) as usize);
        }
    }

    /// Advising that the pages will be needed would cache small ones, which every later scan is slower to map.
    fn read_ahead(&self, wanted: &dyn Fn() -> bool) {
        for (start, run) in
            (0..).step_by(MAPPED_ALLOWANCE as usize).zip(self.0.chunks(MAPPED_ALLOWANCE as usize))
        {
            if !wanted() {
                break;
            }
            run.iter().step_by(HUGE_PAGE as usize).for_each(|&byte| _ = std::hint::black_box(byte));
            self.release(start..start + MAPPED_ALLOWANCE);
        }
    }
}

#[cfg(feature = "analysis")]
pub use spill::Spill;

#[cfg(feature = "analysis")]
mod spill {
    use std::os::unix::fs::FileExt;
    use std::path::{Path, PathBuf};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::error::{AtPath, Result};

    /// A nameless temporary file that holds columns until they are joined, so that memory need not.
    pub struct Spill {
        file: Arc<File>,
        used: AtomicU64,
        output: PathBuf,
    }

    impl Spill {
        /// Makes it beside `output`, where there must be room for the pack anyway.
        pub fn beside(output: &Path) -> Result<Self> {
            let absolute = std::path::absolute(output).at(output)?;
            let file = tempfile::tempfile_in(absolute.parent().unwrap_or(&absolute)).at(output)?;
            Ok(Self { file: Arc::new(file), used: AtomicU64::new(0), output: output.to_owned() })
        }

        pub(in crate::pack) fn keep(&self, bytes: &[u8]) -> Result<Box<dyn Source>> {
            let size = bytes.len() as u64;
            let start = self.used.fetch_add(size, Ordering::Relaxed);
            self.file.write_all_at(bytes, start).at(&self.output)?;
            Ok(Box::new(Spilled { file: Arc::clone(&self.file), start, size }))
        }
    }

    struct Spilled {
        file: Arc<File>,
        start: u64,
        size: u64,
    }

    impl Source for Spilled {
        fn size(&self) -> u64 {
            self.size
        }

        fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.file.read_exact_at(&mut bytes, self.start + range.start)?;
            Ok(bytes.into())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::io::Write;

    use super::*;

    #[test]
    fn reading_ahead_stops_at_the_end_or_when_told_and_changes_no_byte() {
        let bytes: Vec<u8> = (0..2 * MAPPED_ALLOWANCE + 5).map(|index| (index % 251) as u8).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();
        let mapped = Mapped::new(&file).unwrap();
        for (allowed, expected) in [(0, 1), (1, 2), (9, 3)] {
            let asked = Cell::new(0);
            mapped.read_ahead(&|| asked.replace(asked.get() + 1) < allowed);
            assert_eq!(asked.get(), expected);
            assert!(mapped.read(0..mapped.size()).unwrap() == bytes);
        }
    }
}
