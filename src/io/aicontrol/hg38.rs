//! The genome of the published panel: the 455 contigs of UCSC's `hg38.fa`, in that file's order.

use sha2::{Digest as _, Sha256};

use crate::genome::{Contigs, Position, is_mitochondrion};

/// The length of all 455 contigs together.
pub const BASES: u64 = 3_209_286_105;

/// The checksum of their list, as `name<TAB>length<LF>` lines.
const LIST_SHA256: &str = "d06fcd768c9451398eb8e37d486c94e464efc5aca4991af4b05a423dcce3cd6f";

/// The main chromosomes: name, length, and the bases that precede each in the joined genome.
pub const CHROMOSOMES: [(&str, Position, u64); 25] = [
    ("chr1", 248_956_422, 0),
    ("chr10", 133_797_422, 248_956_422),
    ("chr11", 135_086_622, 382_753_844),
    ("chr12", 133_275_309, 517_940_782),
    ("chr13", 114_364_328, 651_216_091),
    ("chr14", 107_043_718, 765_580_419),
    ("chr15", 101_991_189, 873_716_757),
    ("chr16", 90_338_345, 976_156_194),
    ("chr17", 83_257_441, 1_068_367_298),
    ("chr18", 80_373_285, 1_152_203_720),
    ("chr19", 58_617_616, 1_232_577_005),
    ("chr2", 242_193_529, 1_291_937_141),
    ("chr20", 64_444_167, 1_534_130_670),
    ("chr21", 46_709_983, 1_598_574_837),
    ("chr22", 50_818_468, 1_645_284_820),
    ("chr3", 198_295_559, 1_697_457_606),
    ("chr4", 190_214_555, 1_895_908_562),
    ("chr5", 181_538_259, 2_086_332_826),
    ("chr6", 170_805_979, 2_267_963_774),
    ("chr7", 159_345_973, 2_438_769_753),
    ("chr8", 145_138_636, 2_598_115_726),
    ("chr9", 138_394_717, 2_743_254_362),
    ("chrM", 16_569, 2_991_478_477),
    ("chrX", 156_040_895, 2_995_980_555),
    ("chrY", 57_227_415, 3_152_021_450),
];

/// Whether these are the 455 contigs, in the panel's order.
pub fn is_exact_list(contigs: &Contigs) -> bool {
    let lines = contigs.iter().map(|contig| format!("{}\t{}\n", contig.name, contig.length));
    hex::encode(lines.fold(Sha256::new(), Sha256::chain_update).finalize()) == LIST_SHA256
}

/// Whether these are hg38 in any of its forms, which share their nuclear chromosomes.
pub fn is_same_assembly(contigs: &Contigs) -> bool {
    CHROMOSOMES.iter().all(|&(name, length, _)| {
        is_mitochondrion(name) || contigs.find(name).is_some_and(|found| contigs[found].length == length)
    })
}
