//! GTF and GFF3. Both describe a tree of genes, transcripts and exons, whose rows may come in any order and
//! whose upper levels may have no rows at all.

use std::io::Read;
use std::ops::Range;

use indexmap::IndexMap;

use super::attributes::Attributes;
use super::{Gene, Transcript, hull, strand};
use crate::error::Result;
use crate::genome::{Position, Strand};
use crate::io::bed;
use crate::io::input::Input;
use crate::io::text::{self, Line};

/// Real trees have four levels at most; the limit stops a cycle of parents.
const MAX_DEPTH: usize = 8;

/// Whether the first rows have GFF's shape: words in columns 2 and 3, and numbers in 4 and 5.
pub fn recognises(input: &Input, bytes: usize) -> Result<bool> {
    let mut head = Vec::new();
    text::decoded(input)?.take(bytes as u64).read_to_end(&mut head).map_err(|e| input.read_error(e))?;
    let head = String::from_utf8_lossy(&head);
    let mut rows = head.split(['\n', '\r']).filter(|row| !row.is_empty() && !row.starts_with('#')).take(5);
    let has_shape = |row| columns(row)[2..5].iter().map(|c| c.parse::<f64>().is_ok()).eq([false, true, true]);
    Ok(head.starts_with("##gff") || rows.any(has_shape))
}

/// The genes, in the order of their first rows.
pub fn read(input: &Input) -> Result<Vec<Gene>> {
    let genes = read_with_parts(input, "exon")?;
    // Gene finders for bacteria write coding sequences only.
    if genes.is_empty() { read_with_parts(input, "CDS") } else { Ok(genes) }
}

fn read_with_parts(input: &Input, part: &str) -> Result<Vec<Gene>> {
    let mut tree = Tree::default();
    let mut in_sequences = false;
    text::for_each_line(input, |line| {
        in_sequences |= line.text.starts_with('>');
        if in_sequences || line.is_comment() {
            return Ok(());
        }
        match Row::parse(line, part)? {
            Some(row) if row.attributes.is_gff3() => tree.add_gff3(&row),
            Some(row) => tree.add_gtf(&row)?,
            None => {}
        }
        Ok(())
    })?;
    Ok(tree.into_genes())
}

/// The nine columns. The last, which is most of the line, is not scanned.
fn columns(text: &str) -> [&str; 9] {
    let separator = text.chars().find(|&c| c == '\t').or_else(|| text.chars().find(|&c| " ,;".contains(c)));
    let separator = separator.unwrap_or('\t');
    let mut rest = text;
    std::array::from_fn(|index| {
        let text = rest.trim_start_matches(' ');
        let column;
        (column, rest) =
            if index < 8 { text.split_once(separator).unwrap_or((text, "")) } else { (text, "") };
        if index < 8 { column.trim_matches([' ', '"']) } else { column }
    })
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Level {
    Gene,
    Transcript,
    Exon,
    #[default]
    Other,
}

struct Row<'a> {
    line: Line<'a>,
    contig: &'a str,
    level: Level,
    span: Range<Position>,
    strand: Option<Strand>,
    attributes: Attributes<'a>,
}

impl<'a> Row<'a> {
    /// `None` for a row that says nothing of the tree. Rows of the type `part` are taken as exons.
    fn parse(line: Line<'a>, part: &str) -> Result<Option<Self>> {
        let [contig, _, kind, first, last, _, sign, _, attributes] = columns(line.text);
        if attributes.is_empty() {
            return Err(line.error("expected the nine columns of GTF or GFF3"));
        }
        let level = match kind {
            _ if kind == part => Level::Exon,
            "CDS" | "intron" => return Ok(None),
            _ if ["codon", "UTR", "utr"].iter().any(|end| kind.ends_with(end)) => return Ok(None),
            _ if kind.ends_with("gene") => Level::Gene,
            _ if kind.ends_with("RNA") || kind.ends_with("transcript") => Level::Transcript,
            _ => Level::Other,
        };
        let (first, last) = (bed::position(&line, first)?, bed::position(&line, last)?);
        if last < first.max(1) {
            return Err(line.error(format!("{first} to {last} is not a span of 1-based positions")));
        }
        let (span, strand) = (first.saturating_sub(1)..last, strand(&line, sign)?);
        Ok(Some(Self { line, contig, level, span, strand, attributes: Attributes(attributes) }))
    }

    /// The gene that this row is, or belongs to. `id` stands in if the row names none.
    fn gene(&self, id: &str) -> Gene {
        let label = |keys: &[&str]| self.attributes.label(keys);
        let id = label(&["gene_id", "geneID"]).unwrap_or_else(|| {
            id.strip_prefix("gene:").or_else(|| id.strip_prefix("gene-")).unwrap_or(id).to_owned()
        });
        let own_name = || label(&["Name"]).filter(|_| self.level == Level::Gene);
        Gene {
            symbol: label(&["gene_name", "gene_symbol", "gene"])
                .or_else(own_name)
                .unwrap_or_else(|| id.clone()),
            id,
            entrez: self.attributes.entrez(),
            biotype: label(&["gene_type", "gene_biotype", "biotype"]),
            contig: self.contig.to_owned(),
            strand: self.strand,
            transcripts: Vec::new(),
        }
    }
}

/// A gene or a transcript.
#[derive(Default)]
struct Node {
    level: Level,
    parent: Option<usize>,
    /// What it is called if it turns out to have no parent.
    gene: Option<Gene>,
    span: Option<Range<Position>>,
    exons: Vec<Range<Position>>,
}

#[derive(Default)]
struct Tree {
    nodes: IndexMap<String, Node>,
    key: String,
}

impl Tree {
    /// The index of the node that `parts` name, which is made if it is new.
    fn node(&mut self, parts: &[&str]) -> usize {
        self.key.clear();
        self.key.extend(parts.iter().flat_map(|part| [part, "\t"]));
        let known = self.nodes.get_index_of(&self.key);
        known.unwrap_or_else(|| self.nodes.insert_full(self.key.clone(), Node::default()).0)
    }

    fn add_gtf(&mut self, row: &Row<'_>) -> Result<()> {
        if row.level == Level::Other {
            return Ok(());
        }
        let transcript_id = row.attributes.get("transcript_id");
        // AUGUSTUS gives its gene and transcript rows a bare id; their exons say all that is needed.
        let id = match row.attributes.get("gene_id").or(transcript_id) {
            Some(id) => id,
            None if row.level == Level::Exon => return Err(row.line.error("the row has no gene_id")),
            None => return Ok(()),
        };
        let strand = row.strand.map_or("", Strand::name);
        let gene = self.node(&[row.contig, strand, id]);
        if row.level == Level::Gene {
            self.nodes[gene].gene = Some(row.gene(id));
            self.place(gene, row);
        } else {
            self.nodes[gene].gene.get_or_insert_with(|| row.gene(id));
            let transcript = self.node(&[row.contig, strand, id, transcript_id.unwrap_or(id)]);
            self.nodes[transcript].parent = Some(gene);
            self.place(transcript, row);
        }
        Ok(())
    }

    fn add_gff3(&mut self, row: &Row<'_>) {
        let (id, parents) = (row.attributes.get("ID"), row.attributes.get("Parent"));
        let mut parent = None;
        for name in parents.into_iter().flat_map(|list| list.split(',')) {
            let node = *parent.insert(self.node(&[row.contig, name]));
            self.nodes[node].gene.get_or_insert_with(|| row.gene(name));
            if row.level == Level::Exon {
                self.place(node, row);
            }
        }
        if row.level == Level::Exon && parent.is_some() {
            return;
        }
        if let Some(id) = id.or_else(|| row.attributes.get("Name")) {
            let node = self.node(&[row.contig, id]);
            self.nodes[node].parent = parent;
            self.nodes[node].gene = parent.is_none().then(|| row.gene(id));
            self.place(node, row);
        }
    }

    fn place(&mut self, node: usize, row: &Row<'_>) {
        let node = &mut self.nodes[node];
        node.span = node.span.take().into_iter().chain([row.span.clone()]).reduce(hull);
        match row.level {
            Level::Exon => node.exons.push(row.span.clone()),
            level => node.level = level,
        }
    }

    fn into_genes(mut self) -> Vec<Gene> {
        for index in 0..self.nodes.len() {
            let lineage = std::iter::successors(Some(index), |&node| self.nodes[node].parent);
            let root = lineage.take(MAX_DEPTH).last().unwrap_or(index);
            let node = &mut self.nodes[index];
            let is_transcript = node.level == Level::Transcript || !node.exons.is_empty();
            if let Some(span) = node.span.clone().filter(|_| is_transcript) {
                let mut exons = std::mem::take(&mut node.exons);
                exons.sort_unstable_by_key(|exon| exon.start);
                if let Some(gene) = &mut self.nodes[root].gene {
                    gene.transcripts.push(Transcript { span, exons });
                }
            }
        }
        let finish = |node: Node| {
            let mut gene = node.gene.filter(|_| node.parent.is_none())?;
            if gene.transcripts.is_empty() {
                let span = node.span.filter(|_| node.level == Level::Gene)?;
                gene.transcripts.push(Transcript { span, exons: Vec::new() });
            }
            Some(gene)
        };
        self.nodes.into_values().filter_map(finish).collect()
    }
}
