//! Which predictors enter, and in what order.

use super::{MAX_PREDICTORS, Options};
use crate::error::{Error, Result};
use crate::pack::{Column, Pack, Role};

/// The name of the stage that all controls enter together.
const CONTROLS: &str = "controls";

/// The paper's order, by how a word of a track's id begins.
const ORDER: [&[&str]; 5] = [
    &["map", "umap", "uniq", "align"],
    &["gc"],
    &["dnase", "dhs", "atac", "faire", "open", "access", "chromatin"],
    &["input"],
    &["igg"],
];

pub enum Predictor {
    Column(Column),
    /// The cross-fitted ridge background of these controls, strands summed.
    Controls(Vec<Column>),
}

impl Predictor {
    pub fn name(&self) -> &str {
        if let Self::Column(column) = self { column.id() } else { CONTROLS }
    }
}

pub fn choose(pack: &Pack, options: &Options) -> Result<Vec<Predictor>> {
    let mut controls = pack.select(&options.controls)?;
    controls.retain(|column| column.info().role == Role::Control);
    let named = |name: &String| match pack.column(name) {
        Err(_) if name == CONTROLS && controls.is_empty() => {
            Err(Error::request(format!("the predictor {CONTROLS} needs controls, and there are none to use")))
        }
        Err(_) if name == CONTROLS => Ok(Predictor::Controls(controls.clone())),
        column => column.map(Predictor::Column),
    };
    let mut predictors: Vec<Predictor> = options.predictors.iter().map(named).collect::<Result<_>>()?;
    if predictors.is_empty() {
        let mut tracks = pack.columns();
        tracks.retain(|column| column.info().role == Role::Track);
        tracks.sort_by_key(|track| rank(track.id()));
        predictors.extend(tracks.into_iter().map(Predictor::Column));
        predictors.extend((!controls.is_empty()).then_some(Predictor::Controls(controls)));
    }
    match predictors.len() {
        0 => Err(Error::request(format!(
            "{} has no tracks or controls to use; name its columns with --predictors",
            pack.location()
        ))),
        1..=MAX_PREDICTORS => Ok(predictors),
        many => Err(Error::request(format!(
            "{many} predictors; the limit is {MAX_PREDICTORS}, so name fewer with --predictors"
        ))),
    }
}

fn rank(id: &str) -> usize {
    let id = id.to_ascii_lowercase();
    let words = || id.split(|c: char| !c.is_ascii_alphabetic());
    let fits = |starts: &&[&str]| words().any(|word| starts.iter().any(|start| word.starts_with(start)));
    ORDER.iter().position(fits).unwrap_or(ORDER.len())
}
