//! The input is a file of suppressions. Its first line is also a pattern, tried on its second beside a plain matcher.

#![no_main]

use culeak_report::Suppressions;
use culeak_report::pattern::Pattern;

/// Keeps every position in the text that the pattern so far can have reached.
fn plainly_matches(pattern: &str, text: &[u8]) -> bool {
    let (is_first, pattern) = pattern.strip_prefix('^').map_or((false, pattern), |rest| (true, rest));
    let (is_last, pattern) = pattern.strip_suffix('$').map_or((false, pattern), |rest| (true, rest));
    let mut reached: Vec<usize> = (0..=if is_first { 0 } else { text.len() }).collect();
    for byte in pattern.bytes() {
        reached = match reached.first() {
            Some(&first) if byte == b'*' => (first..=text.len()).collect(),
            _ => reached.iter().filter(|&&at| text.get(at) == Some(&byte)).map(|at| at + 1).collect(),
        };
    }
    reached.last().is_some_and(|&end| !is_last || end == text.len())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = String::from_utf8_lossy(bytes);
    for complaint in Suppressions::parse("file", &file).1 {
        assert!(!complaint.to_string().contains(char::is_control), "{complaint:?}");
    }
    let mut lines = file.lines();
    if let (Some(pattern), Some(text)) = (lines.next(), lines.next()) {
        assert_eq!(Pattern::new(pattern).matches(text), plainly_matches(pattern, text.as_bytes()));
    }
});
