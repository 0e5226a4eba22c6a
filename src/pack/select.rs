//! Picking columns by id and by metadata.

use super::{Column, ColumnInfo, Pack};
use crate::error::{Error, Result};

/// Which columns of a pack to use. The default picks them all.
///
/// Keys are `id`, `role` or a metadata key. Keys and values match in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Ids, in the order wanted. Empty means every column.
    pub columns: Vec<String>,
    /// Keys and values to keep. A column needs one of the values given for each key.
    pub keep: Vec<(String, String)>,
    /// Keys and values to leave out.
    pub exclude: Vec<(String, String)>,
}

fn has(column: &ColumnInfo, (key, value): &(String, String)) -> bool {
    column.attribute(key).unwrap_or("").eq_ignore_ascii_case(value)
}

impl Selection {
    /// The entries of `exclude` that match no column. That is no error, since a pack may well lack a cell type.
    pub fn idle_exclusions(&self, pack: &Pack) -> Vec<&(String, String)> {
        self.exclude
            .iter()
            .filter(|condition| !pack.0.columns.iter().any(|column| has(column, condition)))
            .collect()
    }

    pub(super) fn apply(&self, pack: &Pack) -> Result<Vec<Column>> {
        let (all, name) = (&pack.0.columns, pack.location());
        let unknown = |(key, _): &&(String, String)| all.iter().all(|column| column.attribute(key).is_none());
        if let Some((key, _)) = self.keep.iter().chain(&self.exclude).find(unknown) {
            let keys = ["id", "role"]
                .into_iter()
                .chain(all.iter().flat_map(|column| column.metadata.keys().map(String::as_str)));
            let keys: Vec<&str> = keys.collect::<indexmap::IndexSet<_>>().into_iter().collect();
            return Err(Error::request(format!(
                "{name} has no metadata key \"{key}\"; it has {}",
                keys.join(", ")
            )));
        }
        if let Some((key, value)) =
            self.keep.iter().find(|condition| !all.iter().any(|column| has(column, condition)))
        {
            return Err(Error::request(format!(
                "no column of {name} has {key}={value}; `ctrlpack info` lists them"
            )));
        }
        let ids: indexmap::IndexSet<&String> = self.columns.iter().collect();
        let mut columns = match ids.is_empty() {
            true => pack.columns(),
            false => ids.into_iter().map(|id| pack.column(id)).collect::<Result<_>>()?,
        };
        columns.retain(|column| {
            let met = |key: &str| {
                self.keep
                    .iter()
                    .any(|wanted| wanted.0.eq_ignore_ascii_case(key) && has(column.info(), wanted))
            };
            self.keep.iter().all(|(key, _)| met(key))
                && !self.exclude.iter().any(|unwanted| has(column.info(), unwanted))
        });
        if columns.is_empty() {
            return Err(Error::request(format!("the selection leaves no column of {name}")));
        }
        Ok(columns)
    }
}
