//! The library against format-spec/: its golden packs, which another writer made, and its text.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ctrlpack::Result;
use ctrlpack::genome::Strand;
use ctrlpack::pack::{Column, Layout, Pack, Parity, Writer};
use serde_json::{Value, json};

const SPECIFICATION: &str = include_str!("../format-spec/README.md");

/// For each rule, words that show a pack to have been refused for breaking that rule and no other.
const REASONS: &[(&str, &[&str])] = &[
    ("magic", &["not a control pack"]),
    ("version", &["format version 2"]),
    ("flags", &["unknown flags"]),
    ("end-marker", &["end marker is missing"]),
    ("section-count", &["sections do not fit"]),
    ("footer-checksum", &["footer: expected checksum"]),
    ("section-extent", &["does not start where", "does not end where", "is too long"]),
    ("section-twice", &["section GRID appears twice"]),
    ("section-unknown", &["section Note is unknown"]),
    ("section-missing", &["section GRAM is missing"]),
    ("section-checksum", &["section GRID: expected checksum"]),
    ("grid-length", &["bytes follow the last contig", "section GRID: failed to fill"]),
    ("bin-size", &["bin size must be"]),
    ("anchor", &["unknown anchor"]),
    ("contig-count", &["10000001 contigs"]),
    ("contig-name", &["white space", "name of over", "invalid utf-8"]),
    ("contig-twice", &["listed twice"]),
    ("contig-length", &["has length 0"]),
    ("phase", &["phase"]),
    ("bin-count", &["bins; it must have"]),
    ("json", &["EOF while parsing", "missing field `totals`", "unknown variant `input`"]),
    ("column-count", &["0 columns"]),
    ("column-id", &["needs an id"]),
    ("column-twice", &["\"input\" appears twice"]),
    ("column-metadata", &["bytes of metadata"]),
    ("column-scale", &["scale"]),
    ("column-strands", &["must be stranded"]),
    ("tile-index", &["section TIDX"]),
    ("tile-length", &["shorter than its directory", "last block does not end"]),
    ("block-extent", &["impossible extent"]),
    ("block-checksum", &["tile 0 (from chr1:1), column input, forward strand: expected checksum"]),
    ("directory-checksum", &["tile 0 (from chr1:1): expected checksum"]),
    ("ranks", &["not a permutation"]),
    ("frame", &["zstd"]),
    ("group", &["lengths do not add up"]),
    ("chunk-tag", &["names no encoding"]),
    ("bitmap-length", &["bitmap runs past"]),
    ("bitmap-padding", &["bitmap's padding"]),
    ("list-number", &["a number in its list"]),
    ("list-cell", &["list runs past"]),
    ("list-count", &["a count is above"]),
    ("packed-length", &["bit width"]),
    ("packed-padding", &["its padding"]),
    ("gram-checksum", &["section GRAM: expected checksum"]),
    ("gram-length", &["one number for each entry"]),
    ("ignorable-checksum", &["section note: expected checksum"]),
    ("reverse-chunk", &["has a reverse chunk"]),
    ("totals", &["its totals"]),
    ("digest", &["its digest"]),
    ("gram-value", &["not the product of the counts"]),
];

fn golden(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("format-spec/golden").join(path)
}

/// The packs in a folder, each with its name up to the first dot.
fn packs(folder: &str) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(golden(folder)).unwrap().map(|entry| entry.unwrap().path());
    let named = |path: PathBuf| (path.clone(), path.file_prefix().unwrap().to_str().unwrap().to_owned());
    let packs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "cpk").map(named).collect();
    assert!(!packs.is_empty());
    packs
}

/// All that a pack holds, in the form of the golden JSON files.
fn contents(pack: &Pack) -> Result<Value> {
    let (grid, columns, gram) = (pack.grid(), pack.columns(), pack.gram()?);
    let contigs = grid.contigs().iter().enumerate().map(
        |(index, contig)| json!({"name": contig.name, "length": contig.length, "phase": grid.phase(index)}),
    );
    let cells =
        |column: &Column| Strand::BOTH.map(|strand| column.non_zero(strand).collect()).into_iter().collect();
    let triangle = |strand, parity| {
        let entries = (0..gram.size()).flat_map(|a| (0..=a).map(move |b| (a, b)));
        entries.map(|(a, b)| gram.get(strand, parity, a, b).to_string()).collect::<Vec<_>>()
    };
    Ok(json!({
        "provenance": pack.provenance(),
        "columns": columns.iter().map(Column::info).collect::<Vec<_>>(),
        "digest": pack.digest(),
        "grid": {"contigs": contigs.collect::<Vec<_>>(), "bin_size": grid.bin_size(), "anchor": grid.anchor() as u32},
        "cells": columns.iter().map(cells).collect::<Result<Vec<Vec<Vec<_>>>>>()?,
        "gram": Strand::BOTH.map(|strand| Parity::BOTH.map(|parity| triangle(strand, parity))).concat(),
    }))
}

fn expected(name: &str) -> Value {
    serde_json::from_slice(&fs::read(golden(&format!("good/{name}.json"))).unwrap()).unwrap()
}

/// The pack's cells, encoded afresh by the library.
fn rewritten(pack: &Pack) -> Result<Vec<u8>> {
    let (file, columns) = (tempfile::NamedTempFile::new().unwrap(), pack.columns());
    let infos = columns.iter().map(|column| column.info().clone()).collect();
    let layout = Layout { provenance: pack.provenance().clone(), compact: pack.is_compact() };
    let mut writer = Writer::create(file.path(), pack.grid(), infos, layout)?;
    writer.write_tiles(usize::MAX, |tile| {
        for (index, column) in columns.iter().enumerate() {
            for strand in Strand::BOTH {
                let cells = column.dense(strand).skip(tile.bins().start).take(tile.bins().len());
                tile.set(index, strand, &cells.collect::<Result<Vec<_>>>()?)?;
            }
        }
        Ok(())
    })?;
    writer.finish()?;
    Ok(fs::read(file.path()).unwrap())
}

#[test]
fn good_packs_verify_and_hold_what_is_expected_also_when_written_again() -> Result<()> {
    for (path, name) in packs("good") {
        let pack = Pack::open(&path)?;
        pack.verify(&())?;
        assert_eq!(pack.is_compact(), path.to_str().unwrap().ends_with(".compact.cpk"));
        assert_eq!(contents(&pack)?, expected(&name), "{path:?}");
        assert_eq!(contents(&Pack::from_bytes(rewritten(&pack)?)?)?, expected(&name), "{path:?}");
    }
    Ok(())
}

#[test]
fn each_bad_pack_is_refused_at_its_stage_for_its_rule() {
    for stage in ["open", "read", "verify"] {
        for (path, rule) in packs(&format!("bad/{stage}")) {
            let opened = Pack::open(&path);
            assert!(!opened.as_ref().is_ok_and(|pack| pack.verify(&()).is_ok()), "{path:?} verifies");
            let (found, error) = match opened.map(|pack| (contents(&pack), pack.verify(&()))) {
                Err(error) => ("open", error),
                Ok((Err(error), _)) => ("read", error),
                Ok((_, verified)) => ("verify", verified.unwrap_err()),
            };
            assert_eq!(found, stage, "{error}");
            let message = error.to_string();
            let problem = message.strip_prefix(path.to_str().unwrap()).expect("the message names the file");
            let (_, reasons) = REASONS.iter().find(|(name, _)| *name == rule).unwrap();
            assert!(reasons.iter().any(|reason| problem.contains(reason)), "{message}");
        }
    }
}

#[test]
fn every_rule_of_the_specification_has_a_bad_pack() {
    for (heading, stage) in [("### 8.1", "open"), ("### 8.2", "read"), ("### 8.3", "verify")] {
        let section = SPECIFICATION.split(heading).nth(1).unwrap().split("\n#").next().unwrap();
        let rules = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
        let broken: BTreeSet<_> = packs(&format!("bad/{stage}")).into_iter().map(|(_, rule)| rule).collect();
        assert_eq!(rules.map(str::to_owned).collect::<BTreeSet<_>>(), broken);
    }
}

#[test]
fn the_worked_example_is_the_golden_pack_and_what_the_library_writes() -> Result<()> {
    let listing = SPECIFICATION.split("```cpk\n").nth(1).unwrap().split("```").next().unwrap();
    let mut bytes = Vec::new();
    for line in listing.lines().filter(|line| !line.is_empty()) {
        let mut words = line.split_whitespace().take_while(|&word| word != "|");
        assert_eq!(words.next().unwrap().parse(), Ok(bytes.len()), "{line}");
        for word in words {
            match word.strip_prefix('`') {
                Some(text) => bytes.extend(text.trim_end_matches('`').bytes()),
                None => bytes.push(u8::from_str_radix(word, 16).unwrap()),
            }
        }
    }
    assert_eq!(bytes, fs::read(golden("good/example.cpk")).unwrap());
    let pack = Pack::from_bytes(bytes.clone())?;
    assert_eq!(rewritten(&pack)?, bytes);
    assert!(SPECIFICATION.contains(&pack.digest().to_string()));
    Ok(())
}
