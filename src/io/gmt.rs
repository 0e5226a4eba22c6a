//! Gene sets in GMT: a line for each, of a name, a description and the genes, separated by tabs.

use std::path::Path;

use indexmap::IndexSet;

use super::input::Input;
use super::text;
use crate::error::{Error, Result};

/// One line of a GMT file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneSet {
    /// Its name.
    pub id: String,
    /// Its description or address, which may be empty.
    pub description: String,
    /// Indexes into [`GeneSets::genes`], in the file's order.
    pub members: Vec<usize>,
}

/// The sets of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneSets {
    /// Every gene that a set names, once.
    pub genes: Vec<String>,
    /// The sets that have any genes.
    pub sets: Vec<GeneSet>,
}

/// Reads a GMT file. One with no genes is an error.
pub fn read(path: &Path) -> Result<GeneSets> {
    let input = Input::open(path)?;
    let (mut genes, mut sets) = (IndexSet::<String>::new(), Vec::new());
    text::for_each_line(&input, |line| {
        let mut fields = line.text.split('\t').map(text::unquoted);
        let (Some(id), Some(description), false) = (fields.next(), fields.next(), line.text.starts_with('#'))
        else {
            return Ok(());
        };
        // Enrichr's older libraries put a weight after each gene: TP53,1.0.
        let names = fields.filter_map(|field| field.split(',').next()).filter(|name| !name.is_empty());
        let members: Vec<_> = names
            .map(|name| genes.get_index_of(name).unwrap_or_else(|| genes.insert_full(name.into()).0))
            .collect();
        if !members.is_empty() {
            sets.push(GeneSet { id: id.to_owned(), description: description.to_owned(), members });
        }
        Ok(())
    })?;
    if sets.is_empty() {
        let problem = "no gene sets; expected lines of a name, a description and genes, separated by tabs";
        return Err(Error::input(input.name(), problem));
    }
    Ok(GeneSets { genes: genes.into_iter().collect(), sets })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::text::tests::file_of;

    #[test]
    fn titles_padding_quotes_and_weights_are_not_genes() {
        let text =
            "My sets\t\t\r\n# note\ta\tb\n\"one, two\"\t\tA\t\"B\"\t\t\r\nthree\tthe third\tB,1.0\t C\n";
        let GeneSets { genes, sets } = read(file_of(text).path()).unwrap();
        assert_eq!(genes, ["A", "B", "C"]);
        let found: Vec<_> = sets.iter().map(|set| (&*set.id, &*set.description, &set.members[..])).collect();
        assert_eq!(found, [("one, two", "", &[0, 1][..]), ("three", "the third", &[1, 2])]);
        assert!(read(file_of("a,b,C,D\n").path()).unwrap_err().to_string().contains("separated by tabs"));
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn real_files_have_the_sets_and_members_that_awk_counts() {
        for (file, expected) in [
            ("h.all.v7.0.symbols.gmt", (50, 7322)),
            ("GO_Biological_Process_2021.enrichr.gmt.gz", (6036, 197596)),
        ] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/annotation").join(file);
            let sets = read(&path).unwrap().sets;
            assert_eq!((sets.len(), sets.iter().map(|set| set.members.len()).sum::<usize>()), expected);
        }
    }
}
