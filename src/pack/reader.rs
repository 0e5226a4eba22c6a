//! Opening a pack.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sha2::{Digest as _, Sha256};

use super::format::{self, FOOTER_BYTES, HEADER_BYTES, Section, Tag};
use super::source::{Mapped, Source};
use super::{Column, ColumnInfo, Digest, Gram, Provenance, Role, Selection, tile_count};
use crate::error::{AtPath, Error, Result};
use crate::genome::Grid;

/// A source of bytes, and its name for errors.
pub(super) struct Bytes {
    pub name: String,
    pub source: Box<dyn Source>,
}

impl Bytes {
    pub fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>> {
        self.source.read(range).map_err(|source| Error::Io { file: self.name.clone(), source })
    }

    pub fn damaged(&self, place: impl Display, problem: impl Display) -> Error {
        Error::Damaged { pack: self.name.clone(), place: place.to_string(), problem: problem.to_string() }
    }

    /// Checks a section, and parses it.
    pub fn section<T, E: Display>(
        &self,
        sections: &[Section],
        tag: Tag,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<T> {
        let damaged =
            |problem: &dyn Display| self.damaged(format_args!("section {}", tag.escape_ascii()), problem);
        let section =
            sections.iter().find(|section| section.tag == tag).ok_or_else(|| damaged(&"it is missing"))?;
        let bytes = self.read(section.bytes.clone())?;
        format::check(section.checksum, libdeflater::crc32(&bytes)).map_err(|problem| damaged(&problem))?;
        parse(&bytes).map_err(|problem| damaged(&problem))
    }
}

/// What the handles to one pack share. A freshly binned column is one of these without sections.
pub(super) struct Store {
    pub bytes: Bytes,
    pub compact: bool,
    pub grid: Arc<Grid>,
    pub columns: Vec<ColumnInfo>,
    pub provenance: Provenance,
    /// Where each tile starts, and where the last one ends.
    pub offsets: Vec<u64>,
    pub sections: Vec<Section>,
}

/// An open pack. Clones share it, and any number of threads may read it at once.
///
/// Opening reads no counts. Each chunk's checksum is checked whenever it is used.
#[derive(Clone)]
pub struct Pack(pub(super) Arc<Store>);

impl Pack {
    /// Maps the pack at `path`.
    ///
    /// The file must not be changed in place while it is open. Replacing it by a rename, as
    /// [`Writer`](super::Writer) does, is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).at(path)?;
        if !file.metadata().at(path)?.is_file() {
            return Err(Error::input(path, "a pack must be a regular file, not a directory or a pipe"));
        }
        Self::from_source(path.display().to_string(), Box::new(Mapped::new(&file).at(path)?))
    }

    /// Whether a file that begins with these bytes, 16 or more, is meant as a pack.
    #[cfg(feature = "analysis")]
    pub(crate) fn recognises(head: &[u8]) -> bool {
        head.starts_with(format::MAGIC)
    }

    /// Reads a pack from memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::from_source("pack in memory".to_owned(), Box::new(bytes))
    }

    pub(super) fn from_source(name: String, source: Box<dyn Source>) -> Result<Self> {
        let size = source.size();
        let bytes = Bytes { name, source };
        let header = bytes.read(0..size.min(HEADER_BYTES))?.into_owned();
        let refuse = |problem: String| Error::Input { file: bytes.name.clone(), problem };
        if !header.starts_with(format::MAGIC) {
            return Err(refuse("this is not a control pack; `ctrlpack build` makes one".to_owned()));
        } else if size < HEADER_BYTES + FOOTER_BYTES {
            return Err(bytes.damaged("footer", "the file is cut short"));
        } else if format::version_of(&header) != format::VERSION {
            let (found, known) = (format::version_of(&header), format::VERSION);
            return Err(refuse(format!(
                "the pack has format version {found}, but this release reads {known}; upgrade ctrlpack"
            )));
        }
        let tail = bytes.read(size.saturating_sub(format::MAX_TRAILER_BYTES).max(HEADER_BYTES)..size)?;
        let sections = format::parse_trailer(&header, &tail, size)
            .map_err(|problem| bytes.damaged("footer", problem))?;
        let compact = format::is_compact(&header).map_err(|problem| bytes.damaged("header", problem))?;

        let grid = Arc::new(bytes.section(&sections, format::GRID, format::parse_grid)?);
        let columns = bytes.section(&sections, format::COLUMNS, |json| {
            let columns: Vec<ColumnInfo> = serde_json::from_slice(json).map_err(|error| error.to_string())?;
            ColumnInfo::check_all(&columns).map(|()| columns)
        })?;
        let provenance = bytes.section(&sections, format::PROVENANCE, |json| serde_json::from_slice(json))?;
        let offsets = bytes.section(&sections, format::TILE_INDEX, |index| {
            format::parse_tile_index(index, tile_count(&grid), HEADER_BYTES..sections[0].bytes.start)
        })?;
        Ok(Self(Arc::new(Store { bytes, compact, grid, columns, provenance, offsets, sections })))
    }

    /// Runs `work` while another thread reads the file into the system's cache, for a scan that is to follow.
    pub fn read_ahead_during<R>(&self, work: impl FnOnce() -> R) -> R {
        let working = AtomicBool::new(true);
        std::thread::scope(|scope| {
            let read = || self.0.bytes.source.read_ahead(&|| working.load(Ordering::Relaxed));
            // If no thread can be had, the scan waits for the disk itself.
            let _ = std::thread::Builder::new().spawn_scoped(scope, read);
            let result = work();
            working.store(false, Ordering::Relaxed);
            result
        })
    }

    /// The path or URL that it was opened from.
    pub fn location(&self) -> &str {
        &self.0.bytes.name
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.0.bytes.source.size()
    }

    /// Whether its chunks are compressed with zstd.
    pub fn is_compact(&self) -> bool {
        self.0.compact
    }

    /// The bins that it counts in.
    pub fn grid(&self) -> &Arc<Grid> {
        &self.0.grid
    }

    /// Its name, assembly, description and licence.
    pub fn provenance(&self) -> &Provenance {
        &self.0.provenance
    }

    /// A digest of the grid and all counts, which is the same for the plain and the compact form.
    pub fn digest(&self) -> Digest {
        let start = Sha256::new_with_prefix(format::encode_grid(self.grid()));
        Digest(
            self.0
                .columns
                .iter()
                .fold(start, |hash, column| hash.chain_update(column.digest.0))
                .finalize()
                .into(),
        )
    }

    /// All its columns, in order.
    pub fn columns(&self) -> Vec<Column> {
        (0..self.0.columns.len()).map(|index| Column { pack: self.clone(), index }).collect()
    }

    /// The columns whose role is [`Role::Control`], in order.
    pub fn controls(&self) -> Vec<Column> {
        self.columns().into_iter().filter(|column| column.info().role == Role::Control).collect()
    }

    /// The column with this id.
    pub fn column(&self, id: &str) -> Result<Column> {
        let all = &self.0.columns;
        let index = all.iter().position(|column| column.id == id).ok_or_else(|| {
            let some: Vec<&str> = all.iter().take(5).map(|column| column.id.as_str()).collect();
            let more = if all.len() > some.len() { ", ..." } else { "" };
            Error::request(format!(
                "{} has no column \"{id}\"; it has {}{more}",
                self.location(),
                some.join(", ")
            ))
        })?;
        Ok(Column { pack: self.clone(), index })
    }

    /// The columns that a selection picks. Picking none is an error.
    pub fn select(&self, selection: &Selection) -> Result<Vec<Column>> {
        selection.apply(self)
    }

    /// The stored YᵀY of its [`controls`](Self::controls), with no pass over the counts.
    pub fn gram(&self) -> Result<Gram> {
        let controls = self.0.columns.iter().filter(|column| column.role == Role::Control).count();
        self.0.bytes.section(&self.0.sections, format::GRAM, |bytes| Gram::parse(bytes, controls))
    }
}

impl Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pack").field(&self.location()).finish()
    }
}
