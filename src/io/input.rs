//! Opening a file or a pipe, compressed or not.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

use crate::error::{AtPath, Error, Result};
use crate::pack::{Digest, Origin};
use crate::staging::Temporary;

const BUFFER_BYTES: usize = 1 << 17;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BZIP2_MAGIC: &[u8] = b"BZh";
/// The empty block that ends every BGZF file (SAM specification, section 4.1.2).
const BGZF_END: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// An input that can be read from its start any number of times.
///
/// Standard input (`-`) and other pipes are first copied to a temporary file.
#[derive(Debug)]
pub struct Input {
    name: PathBuf,
    copy: Option<Temporary>,
}

impl Input {
    /// Opens `path`. A BGZF file without its end marker is refused, since it may stop between two blocks.
    pub fn open(path: &Path) -> Result<Self> {
        let mut input = Self { name: path.to_owned(), copy: None };
        if path == Path::new("-") {
            input.name = "standard input".into();
            input.copy = Some(copy_of(io::stdin().lock(), &input.name)?);
        } else {
            let file = File::open(path).at(path)?;
            let kind = file.metadata().at(path)?.file_type();
            if kind.is_dir() {
                return Err(Error::input(path, "this is a directory; name the files in it"));
            } else if !kind.is_file() {
                input.copy = Some(copy_of(file, path)?);
            }
        }
        let head = input.head(16)?;
        if head.starts_with(&BGZF_END[..4])
            && head.ends_with(&BGZF_END[12..16])
            && !input.ends_with(BGZF_END)?
        {
            return Err(Error::input(input.name(), "the file is cut short: its BGZF end marker is missing"));
        }
        Ok(input)
    }

    /// What messages call this input.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// A regular file that holds its bytes.
    pub fn path(&self) -> &Path {
        self.copy.as_ref().map_or(&self.name, Temporary::path)
    }

    /// Its bytes as they are stored.
    pub fn raw(&self) -> Result<File> {
        File::open(self.path()).at(self.name())
    }

    /// Its bytes with any gzip or bzip2 compression undone.
    pub fn decompressed(&self) -> Result<Box<dyn Read + Send>> {
        let head = self.head(BZIP2_MAGIC.len())?;
        let raw = BufReader::with_capacity(BUFFER_BYTES, self.raw()?);
        Ok(if head.starts_with(GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(raw))
        } else if head == BZIP2_MAGIC {
            Box::new(MultiBzDecoder::new(raw))
        } else {
            Box::new(raw)
        })
    }

    /// Up to `bytes` bytes from the start of [`decompressed`](Self::decompressed), to tell the format by.
    pub fn peek(&self, bytes: usize) -> Result<Vec<u8>> {
        first_bytes(self.decompressed()?, bytes).map_err(|source| self.read_error(source))
    }

    /// Whether the stored bytes end with `marker`.
    pub fn ends_with(&self, marker: &[u8]) -> Result<bool> {
        let mut file = self.raw()?;
        let length = file.metadata().at(self.name())?.len();
        file.seek(SeekFrom::Start(length.saturating_sub(marker.len() as u64))).at(self.name())?;
        Ok(first_bytes(file, marker.len()).at(self.name())? == marker)
    }

    /// Its name and the checksum of its stored bytes, for a pack to record.
    pub fn origin(&self) -> Result<Origin> {
        let mut hash = Sha256::new();
        io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, self.raw()?), &mut hash).at(self.name())?;
        let file = self.name.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Origin { file, sha256: Digest(hash.finalize().into()) })
    }

    /// Puts an error from [`decompressed`](Self::decompressed) in a user's terms.
    pub fn read_error(&self, source: io::Error) -> Error {
        match source.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                Error::input(self.name(), format!("the file is cut short or damaged ({source})"))
            }
            _ => Error::Io { file: self.name.display().to_string(), source },
        }
    }

    /// Up to `bytes` bytes from the start, as they are stored.
    pub(crate) fn head(&self, bytes: usize) -> Result<Vec<u8>> {
        first_bytes(self.raw()?, bytes).at(self.name())
    }
}

fn first_bytes(reader: impl Read, bytes: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(bytes);
    reader.take(bytes as u64).read_to_end(&mut head)?;
    Ok(head)
}

fn copy_of(mut pipe: impl Read, name: &Path) -> Result<Temporary> {
    let copied = Temporary::new(|| NamedTempFile::with_prefix("ctrlpack-"))
        .and_then(|(mut file, copy)| io::copy(&mut pipe, &mut file).map(|_| copy));
    copied.map_err(|cause| {
        let place = std::env::temp_dir();
        Error::input(
            name,
            format!("cannot copy it to {}: {cause}; set TMPDIR to another place", place.display()),
        )
    })
}
