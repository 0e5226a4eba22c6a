//! One strand's matrix, as a stream.
//!
//! The header is three little-endian `u16`: the columns, the largest count (the *cap*), and the width of a
//! token, 0 for one byte and 1 for two. Tokens follow, row after row. One up to the cap is a count, and a
//! larger one is that many zeros more than the cap.

use std::io::{self, Read};
use std::ops::{Range, RangeInclusive};

use byteorder::{LE, ReadBytesExt};

use crate::error::{Error, Result};
use crate::io::input::Input;
use crate::pack::MAX_CONTROLS;

/// Even, so that no two-byte token is split between reads.
const READ_BYTES: usize = 1 << 15;
/// One strand may end earlier than the other by this share of the rows, or by this many tokens.
const UNEVEN_ENDS: (f64, f64) = (0.05, 5000.0);
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_END: usize = 262;

type Stream = io::Take<Box<dyn Read + Send>>;

pub struct Matrix<'a> {
    input: &'a Input,
    stream: Stream,
    archived: bool,
    columns: usize,
    cap: u16,
    wide: bool,
    /// How many rows the file may store.
    rows: RangeInclusive<u64>,
    bytes: Vec<u8>,
    tokens: Vec<u16>,
    next_token: usize,
    tokens_read: u64,
    /// The cells that have been handed out, and those that the tokens used so far stand for.
    delivered: u64,
    decoded: u64,
}

impl<'a> Matrix<'a> {
    pub fn open(input: &'a Input, rows: RangeInclusive<u64>) -> Result<Self> {
        let head = input.peek(TAR_MAGIC_END)?;
        let archived = head.len() == TAR_MAGIC_END && head.ends_with(TAR_MAGIC);
        let (whole, mut header) = (input.decompressed()?, [0; 3]);
        let stream = if archived { first_member(whole) } else { Ok(whole.take(u64::MAX)) };
        let mut stream = stream.map_err(|source| input.read_error(source))?;
        stream.read_u16_into::<LE>(&mut header).map_err(|source| input.read_error(source))?;
        let (columns, cap, wide) = match header {
            [columns @ (1..), cap @ 1..=254, 0] => (columns.into(), cap, false),
            [columns @ (1..), cap @ 1..=65_534, 1] => (columns.into(), cap, true),
            _ => {
                let problem =
                    "this is not an AIControl matrix, such as forward.data100.nodup or its .tar.bz2";
                return Err(Error::input(input.name(), problem));
            }
        };
        if columns > MAX_CONTROLS {
            return Err(Error::input(
                input.name(),
                format!("{columns} controls; the limit is {MAX_CONTROLS}"),
            ));
        }
        let (bytes, tokens) = (Vec::with_capacity(READ_BYTES), Vec::new());
        Ok(Self {
            input,
            stream,
            archived,
            columns,
            cap,
            wide,
            rows,
            bytes,
            tokens,
            next_token: 0,
            tokens_read: 0,
            delivered: 0,
            decoded: 0,
        })
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Checks that this can be the forward half of a panel, and `reverse` its other half.
    pub fn check_pairs_with(&self, reverse: &Self) -> Result<()> {
        let names = [self, reverse].map(|matrix| matrix.input.name());
        let is_named = |which: usize, word| {
            names[which].file_name().is_some_and(|name| name.to_string_lossy().starts_with(word))
        };
        let problem = if is_named(0, "reverse") || is_named(1, "forward") {
            "give the forward matrix, and then the reverse one".to_owned()
        } else if self.columns != reverse.columns {
            format!(
                "they have {} and {} controls, so they are not of one panel",
                self.columns, reverse.columns
            )
        } else if self.cap != reverse.cap {
            format!("their counts stop at {} and {}, so they are not of one panel", self.cap, reverse.cap)
        } else {
            return Ok(());
        };
        Err(Error::request(format!("{} and {}: {problem}", names[0].display(), names[1].display())))
    }

    /// Replaces `cells` with those of some runs of rows, which lie in order after all that were read before.
    pub fn read_rows(&mut self, runs: &[Range<u64>], cells: &mut Vec<u16>) -> Result<()> {
        cells.clear();
        for run in runs {
            let start = cells.len();
            self.skip_to(run.start)?;
            cells.resize(start + (run.end - run.start) as usize * self.columns, 0);
            self.decode(&mut cells[start..])?;
        }
        Ok(())
    }

    /// Reads the rest of the file, which must end with the genome.
    pub fn finish(&mut self) -> Result<()> {
        let rows = *self.rows.end();
        self.skip_to(rows)?;
        if self.decoded > self.delivered || self.has_token()? {
            return Err(Error::input(
                self.input.name(),
                format!(
                    "the matrix has more rows than the genome's {rows} bins; give --genome with the contigs that it was binned on, in their order"
                ),
            ));
        }
        // A compressed stream's checksum follows the archive's padding.
        io::copy(self.stream.get_mut(), &mut io::sink())
            .map(drop)
            .map_err(|source| self.input.read_error(source))
    }

    /// Checks that this finished matrix does not stop where the other strand's still has many counts to come.
    pub fn check_reaches(&self, other: &Self) -> Result<()> {
        let missing = 1.0 - self.decoded as f64 / other.decoded as f64;
        if missing > UNEVEN_ENDS.0 && missing * other.tokens_read as f64 > UNEVEN_ENDS.1 {
            let [ours, theirs] = [self, other].map(|matrix| matrix.decoded.div_ceil(self.columns as u64));
            let problem = format!(
                "the matrix stops at bin {ours} and the other strand's at {theirs}, so it is probably cut short; \
                 download it again, or give --allow-short if the rest is empty"
            );
            return Err(Error::input(self.input.name(), problem));
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<()> {
        let (target, mut ignored) = (row * self.columns as u64, Vec::new());
        while self.delivered < target {
            ignored.resize((target - self.delivered).min(READ_BYTES as u64) as usize, 0);
            self.decode(&mut ignored)?;
        }
        Ok(())
    }

    /// Fills in the next cells, which are zero on entry.
    fn decode(&mut self, cells: &mut [u16]) -> Result<()> {
        let (start, cap) = (self.delivered, self.cap);
        self.delivered += cells.len() as u64;
        while self.decoded < self.delivered && self.has_token()? {
            let (mut at, mut used) = ((self.decoded - start) as usize, 0);
            // Counts and runs alternate at random, so both take one path, with no branch to mispredict.
            for &token in &self.tokens[self.next_token..] {
                let Some(cell) = cells.get_mut(at) else { break };
                *cell = std::hint::select_unpredictable(token > cap, 0, token);
                at += usize::from(token.saturating_sub(cap).max(1));
                used += 1;
            }
            (self.decoded, self.next_token) = (start + at as u64, self.next_token + used);
        }
        Ok(())
    }

    /// Reads more tokens if all are used. At the end of the file, it checks that nothing is missing.
    fn has_token(&mut self) -> Result<bool> {
        if self.next_token < self.tokens.len() {
            return Ok(true);
        }
        self.bytes.clear();
        let read = self.stream.by_ref().take(READ_BYTES as u64).read_to_end(&mut self.bytes);
        read.map_err(|source| self.input.read_error(source))?;
        let (pairs, half_token) = self.bytes.as_chunks();
        self.tokens.clear();
        self.next_token = 0;
        match self.wide {
            true => self.tokens.extend(pairs.iter().map(|&pair| u16::from_le_bytes(pair))),
            false => self.tokens.extend(self.bytes.iter().map(|&byte| u16::from(byte))),
        }

        self.tokens_read += self.tokens.len() as u64;
        let (ended, rows) = (self.tokens.is_empty(), self.decoded.div_ceil(self.columns as u64));
        let problem = if (self.wide && !half_token.is_empty())
            || (ended && self.archived && self.stream.limit() > 0)
        {
            "the file is cut short; download it again".to_owned()
        } else if ended && rows < *self.rows.start() {
            format!(
                "the matrix stops at bin {rows} of hg38's {}, so it is probably cut short; download it again, or give --genome if it is of another genome, or --allow-short if the rest is empty",
                self.rows.end()
            )
        } else {
            return Ok(!ended);
        };
        Err(Error::input(self.input.name(), problem))
    }
}

/// The first file of a tar archive, passing over directories and the hidden files that macOS adds.
fn first_member(stream: Box<dyn Read + Send>) -> io::Result<Stream> {
    let (mut archive, mut size) = (tar::Archive::new(stream), None);
    for member in archive.entries()? {
        let member = member?;
        let hidden = member.path()?.file_name().is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
        if member.header().entry_type().is_file() && !hidden {
            size = Some(member.size());
            break;
        }
    }
    Ok(archive.into_inner().take(size.ok_or_else(|| io::Error::other("the archive holds no file"))?))
}
