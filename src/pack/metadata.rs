//! What a pack says about itself and its columns.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{MAX_COLUMNS, MAX_CONTROLS};
use crate::genome::Strand;

const MAX_ID_BYTES: usize = 1000;
/// For the keys and values of one column together.
const MAX_METADATA_BYTES: usize = 65_536;

/// A SHA-256 value. It displays as hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

/// What a column is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Read counts that enter the ridge.
    #[default]
    Control,
    /// Read counts that are only stored and queried.
    Sample,
    /// Signed, unstranded, fixed-point values, such as GC content.
    Track,
}

impl Role {
    /// `"control"`, `"sample"` or `"track"`.
    pub fn name(self) -> &'static str {
        ["control", "sample", "track"][self as usize]
    }
}

/// How many reads may share a position and strand (for pairs, both ends).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum KeepDup {
    /// One, unless the library is so deep that chance alone stacks reads.
    #[default]
    Auto,
    /// Any number, and reads flagged as duplicates too.
    All,
    /// At most this many.
    AtMost(u32),
}

impl Display for KeepDup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::All => f.write_str("all"),
            Self::AtMost(limit) => limit.fmt(f),
        }
    }
}

impl FromStr for KeepDup {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.to_ascii_lowercase().as_str(), text.parse()) {
            ("auto", _) => Ok(Self::Auto),
            ("all", _) => Ok(Self::All),
            (_, Ok(limit @ 1..)) => Ok(Self::AtMost(limit)),
            _ => Err("expected auto, all or a whole number from 1"),
        }
    }
}

impl From<KeepDup> for String {
    fn from(keep: KeepDup) -> Self {
        keep.to_string()
    }
}

impl TryFrom<String> for KeepDup {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Which reads are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filters {
    /// The rule for duplicates.
    pub keep_dup: KeepDup,
    /// The lowest mapping quality that counts.
    pub min_mapq: u8,
    /// Count every record with a position as a single read, whatever its flags, as AIControl does.
    pub ignore_flags: bool,
}

/// What became of a file's records. `records` is the sum of all the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadTotals {
    /// All records in the file.
    pub records: u64,
    /// Reads and pairs that were counted.
    pub kept: u64,
    /// Records with no position.
    pub unmapped: u64,
    /// Secondary and supplementary alignments.
    pub secondary: u64,
    /// Records flagged as failing quality control.
    pub qc_failed: u64,
    /// Second mates, whose pair is counted at the first.
    pub second_mates: u64,
    /// Records below the lowest mapping quality.
    pub low_mapq: u64,
    /// Records flagged as duplicates.
    pub flagged_duplicates: u64,
    /// Reads beyond the number that may share a position.
    pub duplicates: u64,
    /// Reads on contigs, or at bases, that have no bin.
    pub off_grid: u64,
}

impl ReadTotals {
    /// Each cause for which records were not counted, in words, and how many.
    pub fn dropped(&self) -> [(&'static str, u64); 8] {
        [
            ("unmapped", self.unmapped),
            ("secondary or supplementary", self.secondary),
            ("QC-failed", self.qc_failed),
            ("second mates of pairs", self.second_mates),
            ("of low mapping quality", self.low_mapq),
            ("flagged duplicates", self.flagged_duplicates),
            ("duplicates", self.duplicates),
            ("skipped as outside the contigs of the pack or genome", self.off_grid),
        ]
    }
}

/// The file that a column came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// Its name, without a directory.
    pub file: String,
    /// The checksum of its bytes as stored.
    pub sha256: Digest,
}

/// The description of one column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its name, unique in its pack.
    pub id: String,
    /// What it is for.
    pub role: Role,
    /// Whether it has both strands. An unstranded column keeps its values on the forward one.
    pub stranded: bool,
    /// For a track, the value of one stored unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
    /// Free keys and values: cell type, lab, and so on.
    #[serde(default)]
    pub metadata: IndexMap<String, String>,
    /// The filters under which its reads were counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filters: Option<Filters>,
    /// What became of its reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reads: Option<ReadTotals>,
    /// Whether it counts single reads, at most one for each base and strand, so that deep peaks saturate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub one_per_base: bool,
    /// The files that it came from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Origin>,
    /// The sum of its cells on each strand. The writer fills this in.
    pub totals: [u64; 2],
    /// A digest of its cells. The writer fills this in.
    pub digest: Digest,
}

impl ColumnInfo {
    /// A stranded column of counts that enters the ridge.
    pub fn control(id: impl Into<String>) -> Self {
        Self { id: id.into(), stranded: true, ..Self::default() }
    }

    /// A stranded column of counts that is only stored.
    pub fn sample(id: impl Into<String>) -> Self {
        Self { role: Role::Sample, ..Self::control(id) }
    }

    /// A track whose values are multiples of `scale`.
    pub fn track(id: impl Into<String>, scale: f64) -> Self {
        Self { id: id.into(), role: Role::Track, scale: Some(scale), ..Self::default() }
    }

    /// The strands that hold its cells.
    pub fn strands(&self) -> &'static [Strand] {
        &Strand::BOTH[..=usize::from(self.stranded)]
    }

    /// The sum of its cells on both strands.
    pub fn total(&self) -> u64 {
        self.totals[0].saturating_add(self.totals[1])
    }

    /// The value of `id`, `role` or a metadata key, in any letter case.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let fixed = [("id", self.id.as_str()), ("role", self.role.name())];
        let free = self.metadata.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        fixed.into_iter().chain(free).find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// What a stored cell stands for: a count, or a track's value in its own units.
    #[inline]
    pub fn value_of(&self, cell: u32) -> f64 {
        self.scale.map_or(cell.into(), |scale| f64::from((cell >> 1) as i32 ^ -((cell & 1) as i32)) * scale)
    }

    /// The cell that stands for the value nearest to `value`.
    #[inline]
    pub fn cell_of(&self, value: f64) -> u32 {
        self.scale.map_or(value.round() as u32, |scale| {
            let units = (value / scale).round() as i32;
            (units << 1 ^ units >> 31) as u32
        })
    }

    fn problem(&self) -> Option<String> {
        let metadata_bytes: usize = self.metadata.iter().map(|(key, value)| key.len() + value.len()).sum();
        Some(if self.id.is_empty() || self.id.len() > MAX_ID_BYTES || self.id.contains(char::is_control) {
            format!("needs an id of 1 to {MAX_ID_BYTES} bytes, with no tab or line break")
        } else if metadata_bytes > MAX_METADATA_BYTES {
            format!("has {metadata_bytes} bytes of metadata; the limit is {MAX_METADATA_BYTES}")
        } else if (self.role == Role::Track) != self.scale.is_some() {
            "must have a scale if and only if it is a track".to_owned()
        } else if self.scale.is_some_and(|scale| !(scale > 0.0 && scale.is_finite())) {
            "needs a positive scale".to_owned()
        } else if self.role != Role::Sample && self.stranded != (self.role == Role::Control) {
            "must be stranded if it is a control, and unstranded if it is a track".to_owned()
        } else {
            return None;
        })
    }

    /// Checks that these can be the columns of one pack.
    pub(crate) fn check_all(columns: &[Self]) -> Result<(), String> {
        let controls = columns.iter().filter(|column| column.role == Role::Control).count();
        if !(1..=MAX_COLUMNS).contains(&columns.len()) {
            return Err(format!("{} columns; a pack holds 1 to {MAX_COLUMNS}", columns.len()));
        } else if controls > MAX_CONTROLS {
            return Err(format!("{controls} controls; the limit is {MAX_CONTROLS}"));
        }
        let mut ids = HashSet::new();
        let repeated = || "appears twice; give each column its own id".to_owned();
        for column in columns {
            if let Some(problem) = column.problem().or_else(|| (!ids.insert(&column.id)).then(repeated)) {
                return Err(format!("column \"{:.80}\" {problem}", column.id));
            }
        }
        Ok(())
    }
}

/// Where a pack comes from and how it may be used. Any field may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The pack's name.
    pub name: String,
    /// The genome assembly, such as `hg38`.
    pub assembly: String,
    /// What the pack holds.
    pub description: String,
    /// The terms of its use.
    pub licence: String,
}
