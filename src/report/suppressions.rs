//! A file of `RULE:PATTERN` lines, in LeakSanitizer's syntax.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use culeak_record::Process;
use strum::VariantNames;

use crate::pattern::{self, Pattern};
use crate::words::{MIB, bytes, inert, shorten};
use crate::{Complaint, Location, Rule, Settings};

const MOST_BYTES: u64 = 16 * MIB;
const MOST_COMPLAINTS: usize = 10;
/// A pattern after this is tried only on the lines that a finding shows, and not on their callers.
pub(crate) const PLACE_ONLY: &str = "place=";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suppressions(pub(crate) Vec<Arc<Suppression>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    pub(crate) rule: Rule,
    pattern: Pattern,
    is_for_place: bool,
    /// As it was written, and where in its file.
    pub text: String,
    pub line: usize,
}

impl Suppression {
    /// The error says what is wrong with the line.
    fn parse(text: &str, line: usize) -> Result<Self, String> {
        let Some((rule, rest)) = split_rule(text) else {
            let rules = Rule::VARIANTS.join(", ");
            return Err(format!("is not understood: expected RULE:PATTERN, where RULE is one of {rules}"));
        };
        let for_place = after_place_only(rest);
        let Some(pattern) = Pattern::parse(for_place.unwrap_or(rest)) else {
            return Err(format!(
                "has an empty pattern: name a function, file or module, or write {rule}:* to hide all"
            ));
        };
        Ok(Self { rule, pattern, is_for_place: for_place.is_some(), text: text.to_owned(), line })
    }
}

impl Suppressions {
    /// Those in the file that the settings name. What cannot be read is left out, with a complaint.
    pub fn load(settings: &Settings, process: &Process) -> (Self, Vec<Complaint>) {
        let Some(path) = settings.suppressions.as_ref().map(|name| name.expand(process)) else {
            return Default::default();
        };
        let name = inert(&path.to_string_lossy());
        match read(&path) {
            Ok(text) => Self::parse(&name, &text),
            Err(error) => {
                (Self::default(), vec![Complaint(format!("cannot read CULEAK_SUPPRESSIONS file {name}: {error}"))])
            }
        }
    }

    pub fn parse(file_name: &str, text: &str) -> (Self, Vec<Complaint>) {
        let (mut entries, mut complaints) = (Vec::new(), Vec::new());
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = text.split(['\n', '\r']).map(without_comment);
        for (number, line) in (1_usize..).zip(lines).filter(|(_, line)| !line.is_empty()) {
            match Suppression::parse(line, number) {
                Ok(entry) => entries.push(Arc::new(entry)),
                Err(fault) if complaints.len() < MOST_COMPLAINTS => {
                    complaints.push(Complaint(format!("{file_name}:{number}: {:?} {fault}", shorten(line, 80))));
                }
                Err(_) => {}
            }
        }
        (Self(entries), complaints)
    }

    /// Whether a finding with this stack is suppressed. One without a site has no frames.
    pub fn hide<'a>(&self, rule: Rule, mut stack: impl Iterator<Item = &'a Location>) -> bool {
        let patterns = self.patterns(rule, false);
        pattern::matches_everything(&patterns) || stack.any(|frame| pattern::matches(frame, &patterns))
    }

    pub(crate) fn patterns(&self, rule: Rule, is_for_place: bool) -> Vec<Pattern> {
        self.0
            .iter()
            .filter(|entry| (entry.rule, entry.is_for_place) == (rule, is_for_place))
            .map(|entry| entry.pattern.clone())
            .collect()
    }

    pub(crate) fn unmatched_by(&self, frames: &[Arc<Location>]) -> Vec<Arc<Suppression>> {
        let mut unmatched: Vec<_> = self.0.iter().filter(|entry| !entry.pattern.matches("")).cloned().collect();
        for frame in frames {
            if unmatched.is_empty() {
                break;
            }
            let texts = pattern::texts_of(frame);
            unmatched.retain(|entry| !texts.iter().flatten().any(|text| entry.pattern.matches(text)));
        }
        unmatched
    }
}

fn read(path: &Path) -> io::Result<String> {
    // A shell's `<(…)` is a pipe whose writer is there. Any other FIFO could make the exit wait for ever.
    if !fs::metadata(path)?.is_file() && !path.starts_with("/dev/fd") && path != Path::new("/dev/null") {
        return Err(io::Error::other("not a regular file"));
    }
    let mut contents = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut contents)?;
    // A pattern that was cut would match more than it says.
    if contents.len() as u64 > MOST_BYTES {
        return Err(io::Error::other(format!("it is larger than {}", bytes(MOST_BYTES))));
    }
    if contents.contains(&0) {
        return Err(io::Error::other("it is binary or UTF-16; save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&contents).into_owned())
}

/// A `#` inside a word is kept: Julia's closures and C++'s lambdas have one in their names.
fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with(char::is_whitespace);
    line[..line.match_indices('#').find(starts_comment).map_or(line.len(), |(at, _)| at)].trim()
}

fn split_rule(line: &str) -> Option<(Rule, &str)> {
    let (rule, rest) = line.split_once(':')?;
    Some((rule.trim().replace('-', "_").parse().ok()?, rest.trim()))
}

/// What follows [`PLACE_ONLY`], however that is spaced or capitalized.
fn after_place_only(text: &str) -> Option<&str> {
    let (word, pattern) = text.split_once('=')?;
    word.trim().eq_ignore_ascii_case(PLACE_ONLY.trim_end_matches('=')).then(|| pattern.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Vec<(Rule, Pattern)>, Vec<Complaint>) {
        let (kept, complaints) = Suppressions::parse("s.txt", text);
        (kept.0.iter().map(|entry| (entry.rule, entry.pattern.clone())).collect(), complaints)
    }

    #[test]
    fn a_file_as_people_type_it_equals_a_clean_one() {
        let typed = "\u{feff}# known\r\n\r\n  Leak : ns::f  # on purpose\r\n\tgrowth:#12#13\r\n";
        let clean = vec![(Rule::Leak, Pattern::new("ns::f")), (Rule::Growth, Pattern::new("#12#13"))];
        assert_eq!(parse(typed), (clean, vec![]));
        assert_eq!(parse(&typed.replace('\n', "")), parse(typed));
    }

    #[test]
    fn a_pattern_that_is_empty_in_effect_hides_nothing_and_is_named() {
        for pattern in ["", "^", "$", "^$", "^ $", "place=", "place=^", "Place = $", "place= # to do", "\u{a0}"] {
            let (kept, complaints) = parse(&format!("leak:{pattern}"));
            assert_eq!((kept, complaints.len()), (vec![], 1), "{pattern}");
            assert!(complaints[0].0.contains("has an empty pattern"), "{}", complaints[0]);
        }
        assert_eq!(parse("leak:*\nleak: Place = *").0, vec![(Rule::Leak, Pattern::new("*")); 2]);
    }

    #[test]
    fn a_file_that_is_no_utf_8_text_or_would_be_cut_is_refused() {
        let utf_16: Vec<u8> = "\u{feff}leak:f\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (contents, words) in [(utf_16, "save it as UTF-8"), (vec![b'#'; MOST_BYTES as usize + 1], "larger than")] {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, contents).unwrap();
            assert!(read(file.path()).unwrap_err().to_string().contains(words));
        }
    }

    #[test]
    fn a_bad_line_is_named_and_the_rest_kept() {
        let (kept, complaints) = parse("lek:f\nleak:\nleak:g");
        assert_eq!(kept, [(Rule::Leak, Pattern::new("g"))]);
        assert!(complaints[0].0.starts_with("s.txt:1: \"lek:f\"") && complaints[1].0.starts_with("s.txt:2: "));
    }
}
