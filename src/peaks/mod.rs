//! Peak calling against a panel of controls.
//!
//! `docs/calling.md` describes the method in words. [`call`] is all of it: bin, fit, calibrate, score, merge.

mod aicontrol;
mod blend;
mod broad;
mod bumps;
mod calls;
mod copy_number;
mod cross_correlation;
mod dispersion;
mod ends;
mod field;
mod footprint;
mod library;
mod narrow;
mod null;
mod options;
mod output;
mod qc;
mod summit;
mod terrain;
mod towers;
mod tracks;

use rayon::prelude::*;

pub use self::calls::{Calls, Peak, Summit};
pub use self::cross_correlation::{CrossCorrelation, FragmentLength, LengthSource};
use self::field::Field;
use self::library::Library;
use self::null::Null;
pub use self::options::{Cutoff, Ip, Model, Options};
pub use self::qc::Qc;
pub use self::tracks::Track;
use crate::background::{self, Predictor};
use crate::error::Result;
use crate::pack::Column;
use crate::progress::Progress;

/// Calls the peaks of each IP, decoding the `controls` once in each pass for all of them.
///
/// The IPs and the controls share one grid. There may be any number of controls, or none.
pub fn call(
    controls: &[Column],
    ips: Vec<Ip>,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Vec<Calls>> {
    options.check()?;
    progress.begin("Binning", 0);
    let (controls, mut libraries) = Library::prepare_all(controls, ips, options)?;
    let Some(grid) = libraries.first().map(|library| library.reads.grid().clone()) else {
        return Ok(Vec::new());
    };

    let fit = |libraries: &[Library]| {
        let responses: Vec<_> = libraries.iter().map(|library| library.response(options)).collect();
        background::fit(&controls, &responses, progress)
    };
    let mut fits = fit(&libraries)?;
    if libraries.iter().zip(&fits).any(|(library, fit)| library.was_misled(fit)) {
        let again = |(library, fit): (Library, _)| library.prepare_again(fit, options);
        libraries = libraries.into_iter().zip(&fits).map(again).collect::<Result<_>>()?;
        fits = fit(&libraries)?;
    }

    progress.begin("Summing the background", 0);
    let predictor = Predictor::new(&grid, &fits);
    let (fields, paper_peaks) = match options.model {
        Model::AiControl { smooth } => aicontrol::call(&libraries, &fits, &predictor, smooth, options)?,
        Model::Narrow | Model::Broad => {
            (Field::predict(&libraries, &fits, &predictor)?, vec![Vec::new(); fits.len()])
        }
    };
    drop(predictor);

    progress.begin("Calling peaks", 0);
    let each_ip = (libraries, fits, fields, paper_peaks).into_par_iter();
    each_ip
        .map(|(mut library, fit, field, paper_peaks)| {
            let (null, peaks) = match options.model {
                Model::Narrow => narrow::call(&library, &field, options)?,
                Model::Broad => broad::call(&mut library, &field, options)?,
                Model::AiControl { .. } => {
                    (Null::calibrate(&library, &field, library.flat_window())?, paper_peaks)
                }
            };
            Ok(Calls::new(library, fit, field, null, peaks, options))
        })
        .collect()
}
