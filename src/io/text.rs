//! Lines and fields of text files, as people save them.

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::Input;
use super::kind;
use crate::error::{Error, Result};

/// The longest line that any text input may have. A GMT line of every human gene takes under 1 MB.
pub const MAX_LINE_BYTES: usize = 16 << 20;

const READ_BYTES: u64 = 1 << 17;

/// An input's text as UTF-8, decompressed and decoded as its byte-order mark says.
pub fn decoded(input: &Input) -> Result<impl Read + use<>> {
    if let Some(kind) = kind::foreign(&input.peek(kind::HEAD_BYTES)?) {
        return Err(Error::input(input.name(), format!("this is {kind}")));
    }
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.decompressed()?))
}

/// One line that is not blank, without its line ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The line's text.
    pub text: &'a str,
    /// Its number in the file, from 1.
    pub number: u64,
    file: &'a Path,
}

impl<'a> Line<'a> {
    /// An error that names this line.
    pub fn error(&self, problem: impl Display) -> Error {
        Error::Input {
            file: format!("{}, line {}", self.file.display(), self.number),
            problem: problem.to_string(),
        }
    }

    /// Parses one field, or says that it is not `what` ("a start position").
    pub fn parse<T: FromStr>(&self, field: &str, what: &str) -> Result<T> {
        field.parse().map_err(|_| self.error(format!("\"{field:.60}\" is not {what}")))
    }

    /// Whether this is a comment, or a genome browser's `track` or `browser` line.
    pub fn is_comment(&self) -> bool {
        let keyword =
            |word| self.text.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        self.text.starts_with('#') || keyword("track") || keyword("browser")
    }

    /// The first `N` fields, unquoted and trimmed, and how many of them the line has. The rest are empty.
    ///
    /// The separator is a tab if the line has one, and otherwise whichever of space, semicolon and comma
    /// comes first.
    #[inline]
    pub fn fields<const N: usize>(&self) -> ([&'a str; N], usize) {
        let text = self.text.trim_start_matches(' ');
        let bytes = text.as_bytes();
        let other = || bytes.iter().copied().find(|byte| b" ;,".contains(byte)).unwrap_or(b'\t');
        let separator = if bytes.contains(&b'\t') { b'\t' } else { other() };
        let (mut fields, mut count, mut start) = ([""; N], 0, 0);
        while count < N && start < bytes.len() {
            let rest = &bytes[start..];
            let end = start + rest.iter().position(|&byte| byte == separator).unwrap_or(rest.len());
            if end > start || separator != b' ' {
                fields[count] = unquoted(&text[start..end]);
                count += 1;
            }
            start = end + 1;
        }
        (fields, count)
    }
}

/// A field without the white space and quotes around it.
#[inline]
pub(crate) fn unquoted(field: &str) -> &str {
    let field = field.trim_ascii();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
}

/// Calls `visit` on each line that holds more than white space and separators. Lines end in LF, CRLF or CR.
pub fn for_each_line(input: &Input, mut visit: impl FnMut(Line<'_>) -> Result<()>) -> Result<()> {
    let mut reader = decoded(input)?;
    let mut buffer = Vec::new();
    let mut number = 1;
    let mut follows_cr = false;
    let line = |text, number| Line { text, number, file: input.name() };
    loop {
        let carried = buffer.len();
        let read =
            (&mut reader).take(READ_BYTES).read_to_end(&mut buffer).map_err(|e| input.read_error(e))?;
        if read == 0 {
            buffer.push(b'\n');
        }
        let Some(last) = memchr::memrchr2(b'\n', b'\r', &buffer[carried..]) else {
            if buffer.len() > MAX_LINE_BYTES {
                return Err(
                    line("", number).error(format!("the line is over the limit of {MAX_LINE_BYTES} bytes"))
                );
            }
            continue;
        };
        let whole = String::from_utf8_lossy(&buffer[..=carried + last]);
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', whole.as_bytes()) {
            let span: Range<usize> = std::mem::replace(&mut start, end + 1)..end;
            let ending = whole.as_bytes()[end];
            let completes_crlf = follows_cr && span.is_empty() && ending == b'\n';
            follows_cr = ending == b'\r';
            let text = &whole[span];
            if !text.bytes().all(|byte| b" \t,;\"\x1a".contains(&byte)) {
                visit(Line { text, number, file: input.name() })?;
            }
            number += u64::from(!completes_crlf);
        }
        if read == 0 {
            return Ok(());
        }
        buffer.drain(..=carried + last);
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A temporary file that holds `bytes`.
    pub(crate) fn file_of(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        file
    }

    #[test]
    fn separators_endings_and_marks_do_not_change_the_fields() {
        let utf16: Vec<u8> =
            "\u{feff}a\t1\r\n\r\nb\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            [&b"a\t1\n\nb\t2"[..], b"\xef\xbb\xbf\"a\",1\r\n,\r\nb,2\r\n", b" a  1\r\rb 2 \r", &utf16]
        {
            let mut found = Vec::new();
            for_each_line(&Input::open(file_of(bytes).path()).unwrap(), |line| {
                found.push(format!("{} {:?}", line.number, line.fields::<3>()));
                Ok(())
            })
            .unwrap();
            assert_eq!(found, [r#"1 (["a", "1", ""], 2)"#, r#"3 (["b", "2", ""], 2)"#]);
        }
    }
}
