//! Named sequences, and finding one under any of its usual names.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

use super::Position;
use crate::error::{Error, Result};

/// The most contigs that a genome may have.
pub const MAX_CONTIGS: usize = 10_000_000;

const MAX_NAME_BYTES: usize = 1000;

/// A chromosome or scaffold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Contig {
    /// Its name, an opaque string without white space.
    pub name: String,
    /// Its length in bases.
    pub length: Position,
}

impl Contig {
    /// A contig of `length` bases.
    pub fn new(name: impl Into<String>, length: Position) -> Self {
        Self { name: name.into(), length }
    }
}

/// A genome's contigs, in order. It dereferences to a slice, and clones share their memory.
///
/// ```
/// use ctrlpack::genome::{Contig, Contigs};
///
/// let contigs = Contigs::new(vec![Contig::new("chr1", 5000), Contig::new("chrM", 16569)])?;
/// assert_eq!(contigs.find("MT"), Some(1));
/// # Ok::<(), ctrlpack::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contigs {
    list: Arc<[Contig]>,
    /// `None` marks an alias that two contigs share, which therefore names neither.
    by_alias: Arc<HashMap<String, Option<usize>>>,
    /// Only the contigs that share their alias.
    by_name: Arc<HashMap<String, usize>>,
}

impl Contigs {
    /// Fails on an empty contig, or on a name that is repeated, blank or holds white space.
    pub fn new(list: Vec<Contig>) -> Result<Self> {
        if list.len() > MAX_CONTIGS {
            return Err(Error::request(format!("{} contigs; the limit is {MAX_CONTIGS}", list.len())));
        }
        let mut by_name = HashMap::new();
        let mut by_alias = HashMap::with_capacity(list.len());
        for (index, Contig { name, length }) in list.iter().enumerate() {
            let problem = if name.is_empty() || name.bytes().any(|byte| byte <= b' ') {
                "has a blank name, or white space in it".to_owned()
            } else if name.len() > MAX_NAME_BYTES {
                format!("has a name of over {MAX_NAME_BYTES} bytes")
            } else if *length == 0 {
                "has length 0".to_owned()
            } else {
                let owner = by_alias.entry(canonical_name(name).into_owned()).or_insert(Some(index));
                if *owner == Some(index) {
                    continue;
                }
                by_name.extend(owner.take().map(|first| (list[first].name.clone(), first)));
                if by_name.insert(name.clone(), index).is_none() {
                    continue;
                }
                "is listed twice".to_owned()
            };
            return Err(Error::request(format!("contig \"{name:.80}\" {problem}")));
        }
        Ok(Self { list: list.into(), by_alias: by_alias.into(), by_name: by_name.into() })
    }

    /// The index of the contig with this name or, failing that, this alias (`1` = `chr1`, `MT` = `chrM`).
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_alias.get(&*canonical_name(name))?.or_else(|| self.by_name.get(name).copied())
    }

    /// The same contigs, with other names for those whose index is among the `names`.
    #[cfg(feature = "analysis")]
    pub(crate) fn renamed(&self, names: &HashMap<usize, String>) -> Result<Self> {
        if names.iter().all(|(&index, name)| self[index].name == *name) {
            return Ok(self.clone());
        }
        let rename = |(index, contig): (usize, &Contig)| {
            Contig::new(names.get(&index).unwrap_or(&contig.name), contig.length)
        };
        Self::new(self.iter().enumerate().map(rename).collect())
    }

    /// As [`find`](Self::find), with an error that shows some names that do exist.
    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            Error::request(format!("there is no contig \"{name}\"; the contigs are {}", self.examples()))
        })
    }

    /// The sum of the lengths.
    pub fn bases(&self) -> u64 {
        self.iter().map(|contig| u64::from(contig.length)).sum()
    }

    /// The first few names, for a message.
    pub(crate) fn examples(&self) -> String {
        let names: Vec<&str> = self.iter().take(3).map(|contig| contig.name.as_str()).collect();
        names.join(", ") + if self.len() > names.len() { ", ..." } else { "" }
    }
}

impl Deref for Contigs {
    type Target = [Contig];

    fn deref(&self) -> &[Contig] {
        &self.list
    }
}

/// The form that all aliases of a name share: lower case, with no `chr`, and `m` for the mitochondrion.
pub(crate) fn canonical_name(name: &str) -> Cow<'_, str> {
    let bare = name
        .split_at_checked(3)
        .filter(|(start, _)| start.eq_ignore_ascii_case("chr"))
        .map_or(name, |(_, rest)| rest);
    if ["mt", "mito", "mtdna", "mitochondrion_genome"].iter().any(|known| bare.eq_ignore_ascii_case(known)) {
        "m".into()
    } else if bare.bytes().any(|byte| byte.is_ascii_uppercase()) {
        bare.to_ascii_lowercase().into()
    } else {
        bare.into()
    }
}

pub(crate) fn is_mitochondrion(name: &str) -> bool {
    canonical_name(name) == "m"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> Result<Contigs> {
        Contigs::new(names.iter().map(|name| Contig::new(*name, 10)).collect())
    }

    #[test]
    fn an_exact_name_wins_and_a_shared_alias_names_nothing() {
        let contigs = named(&["chr1", "1", "chr2"]).unwrap();
        assert_eq!(
            ["1", "chr1", "Chr1", "2"].map(|name| contigs.find(name)),
            [Some(1), Some(0), None, Some(2)]
        );
    }

    #[test]
    fn repeated_and_blank_names_are_refused() {
        for names in [&["a", "a"][..], &[""], &["a b"]] {
            assert!(named(names).is_err());
        }
    }
}
