//! Saying what a file is, when it was given in place of a text format.

/// Enough for the first record of FASTQ, or the first fields of SAM.
pub const HEAD_BYTES: usize = 1024;

const SIGNATURES: [(&[u8], &str); 10] = [
    (b"\xfd7zXZ\0", "compressed with xz; decompress it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it, or use gzip"),
    (b"PK\x03\x04", "an Excel workbook or a zip archive; save it as tab-separated text, or unzip it"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as tab-separated text"),
    (b"\xeb\xf2\x89\x87", "bigBed; convert it with bigBedToBed"),
    (b"\x26\xfc\x8f\x88", "a bigWig, which holds neither reads nor regions"),
    (b"BAM\x01", "BAM, where a text file is needed"),
    (b"CRAM\x03", "CRAM, where a text file is needed"),
    (b"BAI\x01", "the index of a BAM file; give only the BAM file"),
    (b"@HD\t", "SAM, where a table or a list of regions is needed"),
];

/// What a file that starts with `head` is, and what to do, if it is none of the text formats that we read.
pub fn foreign(head: &[u8]) -> Option<&'static str> {
    if let Some((_, kind)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
        return Some(kind);
    }
    let lines: Vec<&[u8]> = head.split(|&byte| byte == b'\n').collect();
    if crate::pack::Pack::recognises(head) {
        Some("a pack, where a text file or reads are needed")
    } else if head.starts_with(b"@") && lines.get(2).is_some_and(|line| line.starts_with(b"+")) {
        Some("FASTQ; align the reads first")
    } else if is_alignment(lines[0]) {
        Some("SAM without its header; write it with `samtools view -h`")
    } else {
        head.windows(8).any(|bytes| bytes == [0; 8]).then_some("a binary file, where a text file is needed")
    }
}

/// With contigs named by numbers, such a line could pass for BED.
fn is_alignment(line: &[u8]) -> bool {
    let fields: Vec<&[u8]> = line.split(|&byte| byte == b'\t').collect();
    let [_, flag, _, position, quality, cigar, _, _, _, _, ..] = fields[..] else { return false };
    [flag, position, quality].iter().all(|field| !field.is_empty() && field.iter().all(u8::is_ascii_digit))
        && matches!(cigar, [b'0'..=b'9', .., b'M' | b'S' | b'H' | b'=' | b'X'])
}
