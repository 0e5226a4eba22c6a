//! Pass one: the products of the controls and each IP, over the bins that its fit uses.

use rayon::prelude::*;

use super::Response;
use super::gather::{Gather, Rows};
use crate::error::Result;
use crate::genome::Strand;
use crate::pack::scan::{Cells, Cursor, GramSums, Operand, Pool, TILE_RUN};
use crate::pack::{Column, Gram, TILE_BINS, tile_bins, tile_count};
use crate::progress::Progress;

/// By strand and parity.
type Sums = [[u128; 2]; 2];

pub struct Products {
    controls: usize,
    /// The controls, the IPs and the intercept over all bins. Unset if every IP's rows were gathered instead.
    whole: Gram,
    /// For each IP with excluded bins: the controls, that IP and the intercept over its [`Rows`].
    gathered: Vec<Option<(bool, Gram)>>,
}

/// What is to be multiplied.
struct Plan<'a> {
    /// The controls, and then the IPs.
    columns: &'a [Column],
    /// The columns whose products are not stored, if products over all bins are needed.
    loose: Vec<usize>,
    rows: Vec<Option<Rows<'a>>>,
}

struct Worker<'a> {
    cursor: Cursor<'a>,
    cells: Box<Cells>,
    ones: Box<Cells>,
    /// The loose columns, for each strand.
    operands: [Vec<Operand>; 2],
    /// For each loose column, its products with every column and then the intercept.
    sums: Vec<Vec<Sums>>,
    gathers: Vec<Option<Gather>>,
}

impl Products {
    pub fn compute(columns: &[Column], responses: &[Response], progress: &dyn Progress) -> Result<Self> {
        let (grid, controls) = (columns[0].grid(), columns.len() - responses.len());
        let rows: Vec<_> =
            responses.iter().map(|response| response.excluded.as_deref().and_then(Rows::fewer_of)).collect();
        let groups = Gram::stored_groups(&columns[..controls]);
        let stored = groups.iter().flatten().next();
        let is_loose =
            |column: &usize| stored.is_none() || groups.get(*column).and_then(Option::as_ref) != stored;
        let needs_whole = rows.iter().any(|rows| rows.as_ref().is_none_or(|rows| rows.excluded));
        let plan = Plan {
            columns,
            loose: (0..columns.len()).filter(|column| needs_whole && is_loose(column)).collect(),
            rows,
        };

        let workers = Pool::new(|| Worker::new(&plan, controls));
        let tiles: Vec<usize> = (0..tile_count(grid)).collect();
        progress.begin("Fitting the background", tiles.len() as u64);
        tiles.par_chunks(TILE_RUN).with_max_len(1).try_for_each(|run| {
            progress.advance(run.len() as u64);
            workers.with(|worker| run.iter().try_for_each(|&tile| worker.add_tile(&plan, tile)))
        })?;

        let mut whole = Gram::zeros(columns.len());
        let mut gathers: Vec<Vec<Gather>> = responses.iter().map(|_| Vec::new()).collect();
        for worker in workers.into_states() {
            for (&a, sums) in plan.loose.iter().zip(&worker.sums) {
                // Two loose columns met twice, once from each side.
                for (b, sums) in sums.iter().enumerate().filter(|&(b, _)| b <= a || !plan.loose.contains(&b))
                {
                    whole.add_to_entry(a, b, *sums);
                }
            }
            gathers.iter_mut().zip(worker.gathers).for_each(|(gathers, gather)| gathers.extend(gather));
        }
        let parts = gathers
            .into_iter()
            .map(|gathers| gathers.into_par_iter().map(Gather::finish).collect::<Vec<_>>());
        whole.add_to_entry(
            columns.len(),
            columns.len(),
            [[grid.bins().div_ceil(2) as u128, grid.bins() as u128 / 2]; 2],
        );
        if needs_whole {
            whole.fill_stored(&columns[..controls])?;
        }
        let join = |(rows, parts): (&Option<Rows>, _)| {
            rows.as_ref().map(|rows| (rows.excluded, GramSums::join(controls + 1, parts)))
        };
        Ok(Self { controls, whole, gathered: plan.rows.iter().zip(parts).map(join).collect() })
    }

    /// The matrix of the controls, one IP and the intercept, over that IP's bins.
    pub fn of(&self, response: usize) -> Gram {
        let mut gram =
            self.whole.subset(&(0..self.controls).chain([self.controls + response]).collect::<Vec<_>>());
        match &self.gathered[response] {
            Some((true, excluded)) => gram.combine(excluded, u128::saturating_sub),
            Some((false, kept)) => gram.clone_from(kept),
            None => {}
        }
        gram
    }
}

impl<'a> Worker<'a> {
    fn new(plan: &Plan<'a>, controls: usize) -> Self {
        Self {
            cursor: Cursor::new(plan.columns),
            cells: Box::default(),
            ones: Box::new(Cells::from_counts(&[1; TILE_BINS])),
            operands: Strand::BOTH.map(|_| plan.loose.iter().map(|_| Operand::default()).collect()),
            sums: vec![vec![Sums::default(); plan.columns.len() + 1]; plan.loose.len()],
            gathers: plan.rows.iter().map(|rows| rows.as_ref().map(|_| Gather::new(controls + 1))).collect(),
        }
    }

    fn add_tile(&mut self, plan: &Plan<'_>, tile: usize) -> Result<()> {
        let controls = plan.columns.len() - plan.rows.len();
        let mut gathering = false;
        for (gather, rows) in self.gathers.iter_mut().zip(&plan.rows) {
            if let (Some(gather), Some(rows)) = (gather, rows) {
                gathering |= gather.begin_tile(rows.within(tile_bins(plan.columns[0].grid(), tile)));
            }
        }
        let mut multiplying = false;
        for (strand, operands) in Strand::BOTH.into_iter().zip(&mut self.operands) {
            for (operand, &column) in operands.iter_mut().zip(&plan.loose) {
                self.cursor.decode(tile, column, strand, &mut self.cells)?;
                operand.set(&self.cells);
                multiplying |= !self.cells.is_empty();
            }
        }
        if !multiplying && !gathering {
            return Ok(());
        }
        for column in 0..plan.columns.len() {
            let gathers = match column.checked_sub(controls) {
                Some(response) => &mut self.gathers[response..=response],
                None => &mut self.gathers[..],
            };
            for strand in Strand::BOTH {
                self.cursor.decode(tile, column, strand, &mut self.cells)?;
                multiply(&self.operands, &self.cells, strand, column, &mut self.sums);
                for gather in gathers.iter_mut().flatten() {
                    gather.take(strand, column.min(controls), &self.cells);
                }
            }
        }
        for strand in Strand::BOTH {
            multiply(&self.operands, &self.ones, strand, plan.columns.len(), &mut self.sums);
        }
        Ok(())
    }
}

fn multiply(
    operands: &[Vec<Operand>; 2],
    cells: &Cells,
    strand: Strand,
    column: usize,
    sums: &mut [Vec<Sums>],
) {
    for (operand, sums) in operands[strand as usize].iter().zip(sums) {
        let ([even, odd], sums) = (operand.dot(cells), &mut sums[column][strand as usize]);
        *sums = [sums[0] + even, sums[1] + odd];
    }
}
