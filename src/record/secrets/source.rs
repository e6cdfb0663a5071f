//! Lines of source. They keep their names, their signs and their harmless literals, and lose their comments.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::MASK;
use super::harmless::{is_harmless_number, is_harmless_text, names_a_password, names_a_quantity};
use super::tokens::{Kind, Syntax, Token, tokens};
use crate::{Frame, Language, Snapshot};

/// Each may end something that began on an earlier line.
const CLOSINGS: [&str; 4] = ["*/", "=#", "\"\"\"", "'''"];

/// Those of these lines that have code on them. `text` begins where the file does.
pub fn mask_lines(text: &str, syntax: Syntax, numbers: &BTreeSet<u32>) -> BTreeMap<u32, String> {
    let (mut lines, mut number) = (BTreeMap::<u32, Line>::new(), 1_u32);
    for token in tokens(text.trim_start_matches('\u{feff}'), syntax) {
        if numbers.contains(&number) {
            lines.entry(number).or_default().push(token);
        }
        number = number.saturating_add(token.text.bytes().filter(|&byte| byte == b'\n').count() as u32);
    }
    let lines = lines.into_iter().map(|(number, line)| (number, line.text.trim_end().to_owned()));
    lines.filter(|(_, text)| !text.is_empty()).collect()
}

/// An earlier release also kept the lines around a frame's. Without their file, a docstring's cannot be told from code.
pub fn mask_recorded_lines(snapshot: &mut Snapshot) {
    let mut sources = std::mem::take(&mut snapshot.names.sources);
    if sources.is_empty() {
        return;
    }
    let code = lines_of_code(snapshot);
    for (file, lines) in &mut sources {
        lines.retain(|&number, text| {
            let syntax = code.get(&(file.as_str(), number)).and_then(|&language| Syntax::of(file, language));
            *text = syntax.and_then(|syntax| mask_lone_line(text, syntax)).unwrap_or_default();
            !text.is_empty()
        });
    }
    sources.retain(|_, lines| !lines.is_empty());
    snapshot.names.sources = sources;
}

/// The lines of the frames, and of the statements that keep.
fn lines_of_code(snapshot: &Snapshot) -> HashMap<(&str, u32), Language> {
    let mut lines = HashMap::new();
    for sighting in snapshot.sites.iter().filter_map(|site| site.holder.as_ref()) {
        lines.extend(sighting.holder.statements.iter().map(|at| ((at.file.as_str(), at.line), Language::Python)));
    }
    for function in snapshot.names.functions.values().flatten() {
        lines.extend(function.file.as_deref().zip(function.line).map(|place| (place, Language::Native)));
    }
    for frame in &snapshot.frames {
        if let Frame::Source { language, file, line: Some(line), .. } = frame {
            lines.insert((file, *line), *language);
        }
    }
    lines
}

/// `None` if the line may have begun inside a string or a comment.
pub(super) fn mask_lone_line(text: &str, syntax: Syntax) -> Option<String> {
    let unmasked = text.replace(MASK, " ");
    let has_open_string = tokens(text, syntax).any(|token| token.kind == Kind::Literal { is_closed: false });
    if has_open_string || CLOSINGS.iter().any(|closing| unmasked.contains(closing)) {
        return None;
    }
    mask_lines(text, syntax, &BTreeSet::from([1])).remove(&1)
}

#[derive(Default)]
struct Line<'a> {
    text: String,
    /// The two latest tokens that are not blank, the latest first.
    latest: [&'a str; 2],
    has_named_a_password: bool,
}

impl<'a> Line<'a> {
    fn push(&mut self, Token { kind, text }: Token<'a>) {
        match kind {
            Kind::Comment => return,
            Kind::Literal { .. } => self.push_literal(text),
            Kind::Number if !self.may_show_number(text) => self.text += MASK,
            // A symbol of Julia's.
            Kind::Name if self.has_named_a_password && self.text.ends_with(" :") => self.text += MASK,
            Kind::Name | Kind::Number | Kind::Other => self.text += text,
        }
        // Python's `pass` is followed by nothing, so it does no harm here.
        let is_named = matches!(kind, Kind::Name | Kind::Literal { .. }) && names_a_password(text);
        self.has_named_a_password |= is_named;
        if !text.trim().is_empty() {
            self.latest = [text, self.latest[0]];
        }
    }

    /// Whatever its quotes were, a masked one gets the simplest.
    fn push_literal(&mut self, literal: &str) {
        let quote = if literal.starts_with('\'') { '\'' } else { '"' };
        let inside = literal.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        let is_shown = inside.is_some_and(|inside| !inside.contains([quote, '\n']) && is_harmless_text(inside));
        if is_shown && !self.has_named_a_password {
            self.text += literal;
        } else if self.text.ends_with('R') {
            // A raw string of C++'s is no string without its brackets.
            self.text += &format!("\"({MASK})\"");
        } else {
            self.text += &format!("\"{MASK}\"");
        }
    }

    fn may_show_number(&self, number: &str) -> bool {
        if self.has_named_a_password {
            return false;
        }
        let digits = number.replace(['_', '\''], "");
        if let Some(hex) = digits.to_ascii_lowercase().strip_prefix("0x") {
            // A size or a mask, and not a byte of a key.
            return hex.trim_matches('0').len() <= 1 || hex.trim_matches(['0', 'f']).is_empty();
        }
        is_harmless_number(&digits) || matches!(self.latest, ["=", name] if names_a_quantity(name))
    }
}
