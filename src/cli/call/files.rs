//! What `call` writes.

use std::io::{BufWriter, Write};
use std::path::Path;

use clap::Args;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::options::Out;
use crate::error::Result;
use crate::genome::Contigs;
use crate::io::track_writer;
use crate::pack::Pack;
use crate::peaks::{Calls, Model, Track};
use crate::progress::Progress;
use crate::report;
use crate::staging::Staging;

const BIGWIGS: [(Track, &str); 4] = [
    (Track::PileUp, "pileup.bw"),
    (Track::Background, "background.bw"),
    (Track::FoldChange, "fold_change.bw"),
    (Track::PValue, "pvalue.bw"),
];
const BEDGRAPHS: [(Track, &str); 2] =
    [(Track::PileUp, "treat_pileup.bdg"), (Track::Background, "control_lambda.bdg")];

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct Tracks {
    /// Write the pile-up, the background, the fold change and -log10 p as bigWig files
    #[arg(long)]
    bigwig: bool,

    /// Write the pile-up and the background as MACS's two bedGraph files
    #[arg(short = 'B', long)]
    bdg: bool,

    /// Scale the pile-up and the background to a million reads
    #[arg(long = "SPMR")]
    per_million: bool,
}

impl Tracks {
    /// Fails if the tracks that were asked for cannot hold these contigs.
    pub fn check(&self, contigs: &Contigs) -> Result<()> {
        if self.bigwig { track_writer::check_bigwig(contigs) } else { Ok(()) }
    }
}

/// Stages all of one IP's files. None may replace one of the files that were `read`.
pub fn stage(
    calls: &Calls,
    pack: Option<&Pack>,
    tracks: &Tracks,
    out: &Out,
    read: &[&Path],
    staging: &mut Staging,
    console: &Console,
) -> Result<()> {
    let (name, broad) = (out.name.as_str(), calls.model() == Model::Broad);
    let path = |suffix| out.path(suffix, read);
    let write_tables = || {
        staging.write(&path(if broad { "peaks.broadPeak" } else { "peaks.narrowPeak" })?, |out| {
            calls.write_peaks(out, name)
        })?;
        if !broad {
            staging.write(&path("summits.bed")?, |out| calls.write_summits(out, name))?;
        }
        let notes: Vec<String> = pack.iter().map(|pack| format!("pack digest = {}", pack.digest())).collect();
        staging.write(&path("peaks.xls")?, |out| calls.write_table(out, name, &notes))?;
        staging.write(&path("weights.tsv")?, |out| calls.write_weights(out))
    };
    let (written, (page, qc)) = rayon::join(write_tables, || {
        let qc = calls.qc();
        (report::peaks::page(name, calls, &qc), qc)
    });
    written?;

    let mut record = json!({"name": name, "version": env!("CARGO_PKG_VERSION")});
    record["pack"] = json!(pack.map(|pack| json!({"name": pack.provenance().name, "assembly": pack.provenance().assembly, "digest": pack.digest()})));
    if let (Some(record), serde_json::Value::Object(figures)) = (record.as_object_mut(), json!(qc)) {
        record.extend(figures);
    }
    staging.write(&path("qc.json")?, |out| writeln!(out, "{record:#}"))?;
    page.write(staging, &path("report.html")?)?;

    let contigs = calls.reads().names();
    let intervals = |track| {
        console.begin("Writing tracks", 0);
        let scaled = tracks.per_million && matches!(track, Track::PileUp | Track::Background);
        let scale = if scaled { 1e6 / qc.reads.kept as f32 } else { 1.0 };
        calls.track(track).map(move |(region, value)| Ok((region, value * scale)))
    };
    for (track, suffix) in BIGWIGS.into_iter().filter(|_| tracks.bigwig) {
        track_writer::bigwig(staging, &path(suffix)?, contigs, intervals(track))?;
    }
    for (track, suffix) in BEDGRAPHS.into_iter().filter(|_| tracks.bdg) {
        let path = path(suffix)?;
        track_writer::bedgraph(
            &mut BufWriter::new(staging.create(&path)?),
            &path,
            contigs,
            intervals(track),
        )?;
    }
    Ok(())
}
