//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use crate::error::{AtPath, Result};

const BUFFER_BYTES: usize = 1 << 18;

/// Every temporary file now on disk, because destructors do not run when a signal ends the process.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes all unfinished outputs, and holds off new ones until the returned guard is dropped.
#[cfg(feature = "cli")]
pub(crate) fn discard_all() -> impl Sized {
    let paths = unfinished();
    for path in paths.iter() {
        let _ = fs::remove_file(path);
    }
    paths
}

/// A file that is deleted when it is dropped, or when a signal ends the command.
#[derive(Debug)]
pub(crate) struct Temporary(TempPath);

impl Temporary {
    /// Takes charge of the file that `make` creates. No signal is handled in between.
    pub fn new(make: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<(File, Self)> {
        let mut paths = unfinished();
        let (file, path) = make()?.into_parts();
        paths.push(path.to_path_buf());
        Ok((file, Self(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unfinished().retain(|path| path != self.path());
    }
}

/// A set of output files, written under temporary names and renamed together by [`commit`](Self::commit).
///
/// Dropping it first deletes them, and leaves any older files of the same names as they were.
#[derive(Debug, Default)]
pub struct Staging {
    files: Vec<(Temporary, PathBuf)>,
}

impl Staging {
    /// Opens a file that will become `path`.
    pub fn create(&mut self, path: &Path) -> Result<File> {
        // A device or a pipe must not be replaced by a file, and a directory fails here.
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return File::options().write(true).open(path).at(path);
        }
        // Resolving links makes the rename replace a link's target, not the link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
        let (file, temporary) = Temporary::new(|| {
            let directory = target.parent().unwrap_or(&target);
            tempfile::Builder::new()
                .prefix(".ctrlpack-")
                .suffix(".tmp")
                .make_in(directory, |name| File::create_new(name))
        })
        .at(path)?;
        self.files.push((temporary, target));
        Ok(file)
    }

    /// Writes the whole of a file that will become `path`.
    pub fn write(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, self.create(path)?);
        fill(&mut out).and_then(|()| out.flush()).at(path)
    }

    /// Where the file that was created last lies for now.
    #[cfg(feature = "analysis")]
    pub(crate) fn last_temporary(&self) -> Option<&Path> {
        self.files.last().map(|(temporary, _)| temporary.path())
    }

    /// Gives every file its name.
    pub fn commit(self) -> Result<()> {
        // Some file systems report a full disk only now, so sync them all before the first rename.
        self.files.par_iter().try_for_each(|(temporary, target)| {
            File::open(temporary.path()).and_then(|file| file.sync_all()).at(target)
        })?;
        let _no_signal_between_renames = unfinished();
        self.files.iter().try_for_each(|(temporary, target)| fs::rename(temporary.path(), target).at(target))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_file_stands_until_commit_and_nothing_else_is_left() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("out");
        fs::write(&path, "old").unwrap();
        for (commit, expected) in [(false, "old"), (true, "new")] {
            let mut staging = Staging::default();
            staging.write(&path, |out| out.write_all(b"new")).unwrap();
            if commit {
                staging.commit().unwrap()
            } else {
                drop(staging)
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
        }
    }
}
