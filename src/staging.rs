//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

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

/// A set of output files, written under temporary names and renamed together by [`commit`](Self::commit).
///
/// Dropping it first deletes them, and leaves any older files of the same names as they were.
#[derive(Debug, Default)]
pub struct Staging {
    files: Vec<(TempPath, PathBuf)>,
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
        let mut paths = unfinished();
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".ctrlpack-")
            .suffix(".tmp")
            .make_in(target.parent().unwrap_or(&target), |name| File::create_new(name))
            .at(path)?
            .into_parts();
        paths.push(temporary.to_path_buf());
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
        self.files.last().map(|(temporary, _)| &**temporary)
    }

    /// Gives every file its name.
    pub fn commit(self) -> Result<()> {
        // Some file systems report a full disk only now, so sync them all before the first rename.
        for (temporary, target) in &self.files {
            File::open(temporary).and_then(|file| file.sync_all()).at(target)?;
        }
        let _no_signal_between_renames = unfinished();
        self.files.iter().try_for_each(|(temporary, target)| fs::rename(temporary, target).at(target))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        unfinished().retain(|path| self.files.iter().all(|(temporary, _)| **temporary != **path));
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
