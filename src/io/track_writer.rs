//! Writing a signal along the genome, as bigWig or bedGraph.
//!
//! Both writers take a stream of intervals in the order of the contigs, sorted and without overlaps. They
//! stop at the stream's first error and pass it on.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::iter;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bigtools::bed::bedparser::BedValueError;
use bigtools::beddata::BedParserStreamingIterator;
use bigtools::{BigWigWrite, Value};

use crate::error::{AtPath, Error, Result};
use crate::genome::{Contigs, Region};
use crate::staging::Staging;

/// The most contigs that a bigWig may have: bigtools lists them in one node, which has a 16-bit count.
pub const MAX_BIGWIG_CONTIGS: usize = u16::MAX as usize;

/// The widths of the summaries that a browser draws when zoomed out.
const ZOOMS: [u32; 6] = [1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22];

/// The text of 2 to this power values is kept.
const REMEMBERED_BITS: u32 = 12;

/// Writes bedGraph lines to `out`, which should be buffered. Errors call it `name`.
pub fn bedgraph(
    out: &mut impl Write,
    name: &Path,
    contigs: &Contigs,
    intervals: impl IntoIterator<Item = Result<(Region, f32)>>,
) -> Result<()> {
    // Values repeat, and printing one costs more than the rest of its line.
    let mut printed = vec![(0, "0".to_owned()); 1 << REMEMBERED_BITS];
    let (mut first, mut last) = (itoa::Buffer::new(), itoa::Buffer::new());
    for interval in intervals {
        let (Region { contig, start, end }, value) = interval?;
        let (bits, text) =
            &mut printed[(value.to_bits().wrapping_mul(0x9e37_79b1) >> (32 - REMEMBERED_BITS)) as usize];
        if *bits != value.to_bits() {
            (*bits, *text) = (value.to_bits(), value.to_string());
        }
        for part in
            [&contigs[contig].name, "\t", first.format(start), "\t", last.format(end), "\t", text, "\n"]
        {
            out.write_all(part.as_bytes()).at(name)?;
        }
    }
    out.flush().at(name)
}

/// Fails if a bigWig cannot hold these contigs, so that a command can refuse before it does its work.
pub fn check_bigwig(contigs: &Contigs) -> Result<()> {
    if !(1..=MAX_BIGWIG_CONTIGS).contains(&contigs.len()) {
        let problem = format!("a bigWig holds 1 to {MAX_BIGWIG_CONTIGS} contigs, not {}", contigs.len());
        return Err(Error::request(problem + "; use fewer contigs, or a text format"));
    }
    Ok(())
}

/// Stages a bigWig as `path`. Bases that no interval covers get the value 0.
///
/// Only the compressed zoom levels are held in memory. The bytes do not depend on the number of threads.
pub fn bigwig(
    staging: &mut Staging,
    path: &Path,
    contigs: &Contigs,
    intervals: impl IntoIterator<Item = Result<(Region, f32)>>,
) -> Result<()> {
    // Each level costs memory for every contig, so a genome of short scaffolds gets few.
    let mean_length = contigs.bases() / contigs.len().max(1) as u64;
    let levels = ZOOMS.iter().filter(|&&zoom| u64::from(zoom) * 16 <= mean_length).count().max(1);
    write_bigwig(staging, path, contigs, without_gaps(contigs, intervals.into_iter()), &ZOOMS[..levels])
}

/// Stages a bigWig of some regions. Other bases have no value, and there are no zoom levels.
pub fn partial_bigwig(
    staging: &mut Staging,
    path: &Path,
    contigs: &Contigs,
    intervals: impl IntoIterator<Item = Result<(Region, f32)>>,
) -> Result<()> {
    write_bigwig(staging, path, contigs, intervals.into_iter(), &[])
}

fn write_bigwig(
    staging: &mut Staging,
    path: &Path,
    contigs: &Contigs,
    intervals: impl Iterator<Item = Result<(Region, f32)>>,
    zooms: &[u32],
) -> Result<()> {
    check_bigwig(contigs)?;
    let mut file = staging.create(path)?;
    file.rewind().map_err(|_| Error::input(path, "a bigWig cannot go to a pipe; name a file"))?;
    let disk_failure = Arc::new(OnceLock::new());
    let sizes = contigs.iter().map(|contig| (contig.name.clone(), contig.length)).collect();
    let mut writer =
        BigWigWrite::new(Sink { file, position: 0, length: 0, failure: Arc::clone(&disk_failure) }, sizes);
    writer.options.manual_zoom_sizes = Some(zooms.to_vec());
    writer.options.inmemory = true;

    let mut stream_failure = None;
    let values = intervals.map(|interval| match interval {
        Ok((Region { contig, start, end }, value)) => {
            Ok((Name(&contigs[contig].name), Value { start, end, value }))
        }
        Err(error) => Err(BedValueError::InvalidInput(stream_failure.insert(error).to_string())),
    });
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(rayon::current_num_threads())
        .build()
        .at(path)?;
    let written = writer.write(BedParserStreamingIterator::wrap_iter(values, true), runtime);
    match (stream_failure, disk_failure.get()) {
        (Some(error), _) => Err(error),
        (_, Some(cause)) => Err(io::Error::new(cause.kind(), cause.to_string())).at(path),
        _ => written.map_err(|cause| Error::input(path, cause)),
    }
}

/// Puts zeros between the intervals, so that they cover the genome.
///
/// bigtools needs this: its zoom levels smear a value over the gap before it, it lists only the contigs that
/// have values, and it cannot write a file with none.
fn without_gaps(
    contigs: &Contigs,
    intervals: impl Iterator<Item = Result<(Region, f32)>>,
) -> impl Iterator<Item = Result<(Region, f32)>> {
    let mut intervals = intervals.peekable();
    let (mut contig, mut start) = (0, 0);
    iter::from_fn(move || {
        let length = contigs.get(contig).map(|contig| contig.length);
        let (end, value) = match intervals.peek() {
            Some(Err(_)) => return intervals.next(),
            None => (length?, 0.0),
            Some(&Ok((next, value))) => match length {
                Some(length) if next.contig > contig => (length, 0.0),
                Some(length)
                    if next.contig == contig
                        && (start..next.end).contains(&next.start)
                        && next.end <= length =>
                {
                    if next.start > start {
                        (next.start, 0.0)
                    } else {
                        intervals.next().map(|_| (next.end, value))?
                    }
                }
                _ => {
                    return Some(Err(Error::request(format!("a track's {next:?} is out of order or range"))));
                }
            },
        };
        let region = Region { contig, start, end };
        (contig, start) = if Some(end) == length { (contig + 1, 0) } else { (contig, end) };
        Some(Ok((region, value)))
    })
}

/// A contig's name, which is copied once for the contig and not once for each interval.
struct Name<'a>(&'a str);

impl From<Name<'_>> for String {
    fn from(name: Name) -> Self {
        name.0.to_owned()
    }
}

impl PartialEq<&str> for Name<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

/// A file that sets its first failure aside and goes on as if it had none: bigtools panics on a full disk.
struct Sink {
    file: File,
    position: u64,
    length: u64,
    failure: Arc<OnceLock<io::Error>>,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(cause) = self.file.write_all_at(bytes, self.position) {
            let _ = self.failure.set(cause);
        }
        self.position += bytes.len() as u64;
        self.length = self.length.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Sink {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use bigtools::BigWigRead;

    use super::*;
    use crate::genome::Contig;

    fn contigs() -> Contigs {
        Contigs::new(vec![Contig::new("b", 50), Contig::new("a", 100_000)]).unwrap()
    }

    fn on_a(start: u32, end: u32, value: f32) -> Result<(Region, f32)> {
        Ok((Region { contig: 1, start, end }, value))
    }

    fn write(intervals: Vec<Result<(Region, f32)>>) -> Result<BigWigRead<io::Cursor<Vec<u8>>>> {
        let dir = tempfile::tempdir().unwrap();
        let (path, mut staging) = (dir.path().join("out.bw"), Staging::default());
        bigwig(&mut staging, &path, &contigs(), intervals)?;
        staging.commit()?;
        Ok(BigWigRead::open(io::Cursor::new(std::fs::read(path).unwrap())).unwrap())
    }

    #[test]
    fn values_and_zoom_levels_read_back_with_zeros_in_the_gaps() {
        let mut track = write(vec![on_a(1, 2, 1.5), on_a(90_000, 90_100, -2.0)]).unwrap();
        assert_eq!(track.values("a", 0, 3).unwrap(), [0.0, 1.5, 0.0]);
        let zoomed = track.get_zoom_interval("a", 0, 100_000, ZOOMS[0]).unwrap();
        assert_eq!(zoomed.map(|record| record.unwrap().summary.sum).sum::<f64>(), -198.5);
    }

    #[test]
    fn a_track_without_intervals_lists_every_contig() {
        assert_eq!(write(Vec::new()).unwrap().chroms().len(), 2);
    }

    #[test]
    fn a_failed_or_unsorted_stream_is_an_error() {
        let failure = |second| write(vec![on_a(5, 9, 1.0), second]).err().unwrap().to_string();
        assert_eq!(failure(Err(Error::request("damaged"))), "damaged");
        assert!(failure(on_a(8, 10, 1.0)).contains("out of order"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_is_an_error() {
        let intervals = (0..100_000).map(|at| on_a(at, at + 1, at as f32));
        let error =
            bigwig(&mut Staging::default(), Path::new("/dev/full"), &contigs(), intervals).unwrap_err();
        assert!(matches!(error, Error::Io { source, .. } if source.kind() == io::ErrorKind::StorageFull));
    }

    #[test]
    fn bedgraph_has_a_line_for_each_interval() {
        let mut text = Vec::new();
        bedgraph(&mut text, Path::new("-"), &contigs(), [on_a(0, 10, 2.0), on_a(20, 30, 0.1)]).unwrap();
        assert_eq!(text, b"a\t0\t10\t2\na\t20\t30\t0.1\n");
    }

    #[test]
    fn bedgraph_prints_more_values_than_it_remembers() {
        let (mut text, value) = (Vec::new(), |at: u32| (at % 9000) as f32 / 7.0);
        bedgraph(&mut text, Path::new("-"), &contigs(), (0..20_000).map(|at| on_a(at, at + 1, value(at))))
            .unwrap();
        let expected: String =
            (0..20_000).map(|at| format!("a\t{at}\t{}\t{}\n", at + 1, value(at))).collect();
        assert!(text == expected.as_bytes());
    }
}
