//! Splits source text into comments, literals and the rest.
//!
//! One line does not show whether it lies in a docstring or a block comment, so a file is read from its start. Only the ends of
//! comments and strings must be right, and those are what differs between the languages:
//!
//! ```text
//!  Python   f"{row["a"]:#x}"      a string has code in it, which has strings in it
//!  Julia    a' * b['"']           a quote may be an operator, and comments nest
//!  C++      R"x(a ") b)x" 1'000   a raw string has an end of its own; a quote may be part of a number
//! ```
//!
//! What has no end runs as far as it can, so that a doubt hides more and never less.

use crate::Language;

/// Of code in strings in code. Each level is a few calls, on what may be the program's stack.
const DEEPEST: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Python,
    Julia,
    /// With C++ and CUDA.
    C,
    Rust,
    Go,
    /// In free form.
    Fortran,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Or a directive of the preprocessor, whose names may become strings.
    Comment,
    /// A string or a character, without its prefix.
    Literal {
        is_closed: bool,
    },
    /// Without its exponent or its suffix.
    Number,
    Name,
    Other,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

impl Syntax {
    /// `None` for a language whose comments and strings are not known. Nothing of such a file can be shown.
    pub fn of(file: &str, language: Language) -> Option<Self> {
        let name = file.rsplit('/').next().unwrap_or(file);
        // A notebook's cell has a name such as `<ipython-input-1>`.
        let ending = name.rsplit_once('.').filter(|_| !name.ends_with('>')).map_or("", |(_, ending)| ending);
        Some(match (ending.to_ascii_lowercase().as_str(), language) {
            ("py" | "pyw" | "pyx" | "pxd" | "pxi", _) | ("", Language::Python) => Self::Python,
            ("jl", _) | ("", Language::Julia) => Self::Julia,
            ("" | "c" | "cc" | "cpp" | "cxx" | "c++" | "cu" | "hip", _) => Self::C,
            ("h" | "hh" | "hpp" | "hxx" | "cuh" | "inl" | "inc" | "ipp" | "tcc" | "tpp", _) => Self::C,
            ("rs", _) => Self::Rust,
            ("go", _) => Self::Go,
            ("f90" | "f95" | "f03" | "f08" | "cuf", _) => Self::Fortran,
            _ => return None,
        })
    }
}

/// Together they are the whole text.
pub fn tokens(text: &str, syntax: Syntax) -> Tokens<'_> {
    Tokens { syntax, rest: text, previous: Token { kind: Kind::Other, text: "" }, depth: 0 }
}

pub struct Tokens<'a> {
    syntax: Syntax,
    rest: &'a str,
    previous: Token<'a>,
    depth: u32,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let first = self.rest.chars().next()?;
        let (kind, length) = match first {
            ' ' => (Kind::Other, self.rest.len() - self.rest.trim_start_matches(' ').len()),
            '0'..='9' => (Kind::Number, number_length(self.rest, self.syntax)),
            _ if is_in_name(first) => (Kind::Name, self.rest.len() - self.rest.trim_start_matches(is_in_name).len()),
            _ => match self.comment_length() {
                Some(length) => (Kind::Comment, length),
                None => self.literal(first).unwrap_or((Kind::Other, first.len_utf8())),
            },
        };
        let text;
        (text, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        self.previous = Token { kind, text };
        Some(self.previous)
    }
}

/// How a kind of string goes on.
#[derive(Clone, Copy)]
struct Quoting {
    quote: &'static str,
    has_escapes: bool,
    spans_lines: bool,
    has_code: bool,
}

impl<'a> Tokens<'a> {
    fn comment_length(&self) -> Option<usize> {
        let rest = self.rest;
        match (self.syntax, rest.as_bytes()) {
            (Syntax::Julia, [b'#', b'=', ..]) => Some(nested_length(rest, "#=", "=#")),
            (Syntax::Rust, [b'/', b'*', ..]) => Some(nested_length(rest, "/*", "*/")),
            (Syntax::C | Syntax::Go, [b'/', b'*', ..]) => Some(length_through(rest, 2, "*/").unwrap_or(rest.len())),
            (Syntax::C, [b'/', b'/', ..]) => Some(continued_line_length(rest)),
            (Syntax::C, [b'#', ..]) if self.depth == 0 => self.directive_length(),
            (Syntax::Python | Syntax::Julia, [b'#', ..])
            | (Syntax::Rust | Syntax::Go, [b'/', b'/', ..])
            | (Syntax::Fortran, [b'!' | b'#', ..]) => Some(line_length(rest)),
            _ => None,
        }
    }

    /// A pragma is code, since it can allocate.
    fn directive_length(&self) -> Option<usize> {
        match directive_of(&self.rest[..line_length(self.rest)]) {
            ("pragma", _) => return None,
            ("if", "0" | "false") => return Some(disabled_length(self.rest)),
            _ => {}
        }
        let mut length = 1;
        for token in self.inner(length) {
            if token.text == "\n" && !is_continued(&self.rest[..length]) {
                break;
            }
            length += token.text.len();
        }
        Some(length)
    }

    fn literal(&self, first: char) -> Option<(Kind, usize)> {
        let prefix = if self.previous.kind == Kind::Name { self.previous.text } else { "" };
        let end = match (self.syntax, first, prefix) {
            (Syntax::C, '"', "R" | "LR" | "uR" | "UR" | "u8R") => {
                let delimiter = self.rest[1..].split('(').next()?;
                length_through(self.rest, 1, &format!("){delimiter}\"")).ok_or(self.rest.len())
            }
            (Syntax::Rust, '"' | '#', "r" | "br" | "cr") => {
                let (hashes, _) = self.rest.split_at(self.rest.len() - self.rest.trim_start_matches('#').len());
                self.rest[hashes.len()..].strip_prefix('"')?;
                length_through(self.rest, hashes.len() + 1, &format!("\"{hashes}")).ok_or(self.rest.len())
            }
            (Syntax::Julia, '\'', _) if self.follows_a_value() => return None,
            (Syntax::Julia | Syntax::Rust, '\'', _) => Ok(character_length(self.rest)?),
            (_, '"' | '\'', _) | (Syntax::Julia | Syntax::Go, '`', _) => self.string_end(self.quoting(first, prefix)),
            _ => return None,
        };
        Some((Kind::Literal { is_closed: end.is_ok() }, end.unwrap_or_else(|length| length)))
    }

    fn follows_a_value(&self) -> bool {
        self.previous.kind != Kind::Other || matches!(self.previous.text, ")" | "]" | "}" | "'")
    }

    fn quoting(&self, first: char, prefix: &str) -> Quoting {
        let triple = match first {
            '"' => "\"\"\"",
            '`' => "```",
            _ => "'''",
        };
        let is_triple = matches!(self.syntax, Syntax::Python | Syntax::Julia) && self.rest.starts_with(triple);
        let quote = if is_triple { triple } else { &triple[..1] };
        let plain = Quoting { quote, has_escapes: true, spans_lines: false, has_code: false };
        match self.syntax {
            Syntax::Python => {
                let has_code = ["f", "fr", "rf", "t", "tr", "rt"].iter().any(|one| one.eq_ignore_ascii_case(prefix));
                Quoting { spans_lines: is_triple, has_code, ..plain }
            }
            Syntax::Julia => Quoting { spans_lines: true, has_code: first == '"' && prefix.is_empty(), ..plain },
            Syntax::Rust => Quoting { spans_lines: true, ..plain },
            Syntax::Fortran => Quoting { has_escapes: false, spans_lines: true, ..plain },
            Syntax::Go if first == '`' => Quoting { has_escapes: false, spans_lines: true, ..plain },
            Syntax::C | Syntax::Go => plain,
        }
    }

    /// The string's length. It is an error if the line or the text ends first.
    fn string_end(&self, quoting: Quoting) -> Result<usize, usize> {
        let (bytes, mut at) = (self.rest.as_bytes(), quoting.quote.len());
        let has_fields = quoting.has_code && self.syntax == Syntax::Python;
        while at < bytes.len() {
            at += match &bytes[at..] {
                rest if rest.starts_with(quoting.quote.as_bytes()) => return Ok(at + quoting.quote.len()),
                [b'\n', ..] if !quoting.spans_lines => return Err(at),
                [b'\\', b'{', ..] if has_fields => 1,
                [b'\\', b'\r', b'\n', ..] if quoting.has_escapes => 3,
                [b'\\', ..] if quoting.has_escapes => 2,
                [b'{', b'{', ..] if has_fields => 2,
                [b'{', ..] if has_fields => 1 + self.code_length(at + 1),
                [b'$', b'(', ..] if quoting.has_code && !has_fields => 2 + self.code_length(at + 2),
                _ => 1,
            };
        }
        Err(bytes.len())
    }

    /// Of the code in a string, up to its closing bracket or to the format of a Python field.
    fn code_length(&self, start: usize) -> usize {
        if self.depth == DEEPEST {
            return self.rest.len();
        }
        let (mut length, mut open) = (0, 0_usize);
        for token in self.inner(start) {
            match token.text {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" if open == 0 => break,
                ")" | "]" | "}" => open -= 1,
                ":" if open == 0 && self.syntax == Syntax::Python => break,
                _ => {}
            }
            length += token.text.len();
        }
        length
    }

    fn inner(&self, start: usize) -> Tokens<'a> {
        Tokens { depth: self.depth + 1, ..tokens(&self.rest[start..], self.syntax) }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn number_length(text: &str, syntax: Syntax) -> usize {
    let bytes = text.as_bytes();
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let is_digit = |byte: &u8| if is_hex { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    let mut length = if is_hex { 2 } else { 1 };
    loop {
        length += match &bytes[length..] {
            [digit, ..] if is_digit(digit) => 1,
            [b'_' | b'.', digit, ..] if is_digit(digit) => 2,
            [b'\'', digit, ..] if is_digit(digit) && syntax == Syntax::C => 2,
            _ => return length,
        };
    }
}

/// `None` if the quote begins no character, as in a lifetime of Rust's.
fn character_length(text: &str) -> Option<usize> {
    match text[1..].chars().next()? {
        '\\' => length_through(&text[..line_length(text)], 3, "'"),
        character => text[1 + character.len_utf8()..].starts_with('\'').then_some(2 + character.len_utf8()),
    }
}

/// Up to the end of the first `end` from `start` on.
fn length_through(text: &str, start: usize, end: &str) -> Option<usize> {
    Some(start + text.get(start..)?.find(end)? + end.len())
}

fn nested_length(text: &str, opening: &str, closing: &str) -> usize {
    let (bytes, mut at, mut open) = (text.as_bytes(), opening.len(), 1_usize);
    while open > 0 && at < bytes.len() {
        if bytes[at..].starts_with(closing.as_bytes()) {
            (at, open) = (at + closing.len(), open - 1);
        } else if bytes[at..].starts_with(opening.as_bytes()) {
            (at, open) = (at + opening.len(), open + 1);
        } else {
            at += 1;
        }
    }
    at
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// With the lines that a backslash joins to it.
fn continued_line_length(text: &str) -> usize {
    text.match_indices('\n').map(|(at, _)| at).find(|&at| !is_continued(&text[..at])).unwrap_or(text.len())
}

fn is_continued(line: &str) -> bool {
    line.trim_end_matches([' ', '\t', '\r']).ends_with('\\')
}

/// From `#if 0` to the start of the directive that ends it. What lies between need not be code.
fn disabled_length(text: &str) -> usize {
    let (mut length, mut open) = (0, 0_usize);
    for line in text.split_inclusive('\n') {
        match directive_of(line).0 {
            "if" | "ifdef" | "ifndef" => open += 1,
            "else" | "elif" | "endif" if open == 1 => break,
            "endif" => open -= 1,
            _ => {}
        }
        length += line.len();
    }
    length
}

/// Its first two words, or nothing if the line is no directive.
fn directive_of(line: &str) -> (&str, &str) {
    let rest = line.trim_start().strip_prefix('#').unwrap_or_default();
    let mut words = rest.split(|character| !is_in_name(character)).filter(|word| !word.is_empty());
    (words.next().unwrap_or_default(), words.next().unwrap_or_default())
}
