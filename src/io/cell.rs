//! Users' text in the tables that we write.

use std::borrow::Cow;

/// Makes text safe as one cell of a tab-separated table that a spreadsheet may open.
///
/// Tabs and line breaks become spaces, and text that would be run as a formula, or would open a quoted
/// cell, gets a leading apostrophe.
pub fn text(text: &str) -> Cow<'_, str> {
    let active = text.trim_start().starts_with(['=', '+', '-', '@', '"']) && text.len() > 1;
    if !active && !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}{}", if active { "'" } else { "" }, text.replace(char::is_control, " ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_and_breaks_are_disarmed() {
        assert_eq!(["K562", "=1+1", "a\tb\n", "-"].map(super::text), ["K562", "'=1+1", "a b ", "-"]);
    }
}
