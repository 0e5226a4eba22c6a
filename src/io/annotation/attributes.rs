//! The ninth column of GTF (`key "value";`) and of GFF3 (`key=value;`).

/// The attributes of one row, parsed only as far as each question needs.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(pub &'a str);

impl<'a> Attributes<'a> {
    /// Whether they are written in GFF3's way.
    pub fn is_gff3(self) -> bool {
        self.0.bytes().find(|byte| b"= ".contains(byte)) == Some(b'=')
    }

    /// The first value of `key` that is not empty.
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.pairs().find(|&(name, value)| name == key && !value.is_empty()).map(|(_, value)| value)
    }

    /// The value of the first of `keys` that has one, with GFF3's `%2C` escapes undone.
    pub fn label(self, keys: &[&str]) -> Option<String> {
        let value = keys.iter().find_map(|key| self.get(key))?;
        Some(if self.is_gff3() { unescaped(value) } else { value.to_owned() })
    }

    /// The number in a cross-reference such as `GeneID:7157`.
    pub fn entrez(self) -> Option<String> {
        let references = self.pairs().filter(|(key, _)| matches!(*key, "Dbxref" | "db_xref"));
        references
            .flat_map(|(_, list)| list.split(','))
            .find_map(|r| r.strip_prefix("GeneID:"))
            .map(Into::into)
    }

    fn pairs(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let pair = rest.trim_start_matches([' ', ';', '"']);
            let (key, value) = pair.split_at(pair.bytes().position(|byte| b"= ;".contains(&byte))?);
            let value = value.trim_start_matches(['=', ' ']);
            // A quoted value may hold a semicolon (PIP1;2), and a spreadsheet doubles the quotes.
            let (value, closer) = match value.strip_prefix('"') {
                Some(inner) if !inner.starts_with("\";") => (inner.trim_start_matches('"'), '"'),
                _ => (value, ';'),
            };
            let (value, after) = value.split_once(closer).unwrap_or((value, ""));
            rest = after;
            Some((key, value.trim_matches([' ', '"'])))
        })
    }
}

fn unescaped(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (byte, rest) = match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => (byte, &part[2..]),
            None => (b'%', part),
        };
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
