//! LeakSanitizer's patterns: a substring, in which `*`, a leading `^` and a closing `$` are special.

use std::borrow::Cow;

use crate::Location;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The text between the stars. An end that is not anchored has an empty piece, as if a star stood there.
    pieces: Vec<String>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let text = text.strip_prefix('^').map_or_else(|| format!("*{text}"), str::to_owned);
        let text = text.strip_suffix('$').map_or_else(|| format!("{text}*"), str::to_owned);
        Self { pieces: text.split('*').map(str::to_owned).collect() }
    }

    /// For what a user wrote. `None` if there are only anchors, which would match everything without saying so as `*` does.
    pub fn parse(text: &str) -> Option<Self> {
        let is_empty = text.chars().all(|letter| matches!(letter, '^' | '$') || letter.is_whitespace());
        (!is_empty).then(|| Self::new(text))
    }

    pub fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.pieces.as_slice() else {
            return self.pieces == [text];
        };
        let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
        inside
            .and_then(|inside| middle.iter().try_fold(inside, |rest, piece| Some(rest.split_once(piece.as_str())?.1)))
            .is_some()
    }
}

pub(crate) fn matches_everything(patterns: &[Pattern]) -> bool {
    patterns.iter().any(|pattern| pattern.matches(""))
}

pub(crate) fn matches(location: &Location, patterns: &[Pattern]) -> bool {
    texts_of(location).iter().flatten().any(|text| patterns.iter().any(|pattern| pattern.matches(text)))
}

/// What a pattern is tried on.
pub(crate) fn texts_of(location: &Location) -> [Option<Cow<'_, str>>; 4] {
    let file_and_line = location.line.map(|line| format!("{}:{line}", location.file()).into());
    let [function, file, module] =
        [&location.function, &location.file, &location.module].map(|text| text.as_deref().map(Cow::from));
    [function, file_and_line, file, module]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_and_anchors() {
        for (pattern, text, expected) in [
            ("load", "model_loader", true),
            ("Load", "model_loader", false),
            ("^load", "model_loader", false),
            ("^model*er$", "model_loader", true),
            ("^main$", "main", true),
            ("^main$", "main2", false),
            ("ab$", "abab", true),
            ("^ab*ba$", "aba", false),
            ("a*c*b", "abc", false),
            ("a^b$c", "xa^b$cx", true),
            ("*", "", true),
        ] {
            assert_eq!(Pattern::new(pattern).matches(text), expected, "{pattern} on {text}");
        }
    }
}
