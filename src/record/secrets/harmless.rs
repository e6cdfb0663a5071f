//! What is plainly harmless: that which leaves too little room for a secret, whatever its author meant by it.
//!
//! - A text is made of the words in `words.txt`, which are the field's own, and of at most two other characters.
//! - A number is short or round, or its name says that it is a quantity.
//! - A name is code, as those of files and functions are. It is hidden only if it reads like no name, as when `setattr`
//!   has made it out of a token.

use super::MASK;

const WORDS: &str = include_str!("words.txt");
const SEPARATORS: [char; 7] = ['_', '-', '.', '/', ':', ',', ' '];
/// Enough for `cuda:0` and `float32`, and not for `test123`.
const MOST_OTHER_CHARACTERS: usize = 2;
const LONGEST_TEXT: usize = 80;

const MOST_DIGITS: usize = 3;
/// A round number is at most one of these times a power of ten or of two.
const LARGEST_FACTOR_OF_TENS: u64 = 99;
const LARGEST_FACTOR_OF_TWOS: u64 = 31;

/// The last words of the names of quantities.
const QUANTITIES: &str = "batch batches block byte capacity channel chunk col column count decay depth dim dropout element \
    epoch eps every feature frame gb gib height image interval item iter iteration kb kib layer len length limit lr max mb \
    memory mib min momentum n node offset point port rank rate ratio row sample scale second seed size step \
    stride temperature thread timeout tokens warmup width worker";
/// The last words of the names of what people choose themselves, and so may have chosen from the field's words.
const PASSWORDS: &str = "auth credential login pass passcode passphrase passwd password pgpassword pin pw pwd secret";

const LONGEST_NAME: usize = 200;
const SHORTEST_WORD: usize = 3;
const LONGEST_WORD: usize = 24;
const MOST_CONSONANTS_IN_A_ROW: usize = 6;
/// Digits and stray letters, such as the two in `conv2d`. Random text is little else.
const MOST_SCRAPS: usize = 4;
const MOST_DIGITS_IN_A_NAME: usize = 4;

pub fn is_harmless_text(text: &str) -> bool {
    if text.len() > LONGEST_TEXT {
        return false;
    }
    let all = text.chars().filter(|character| !SEPARATORS.contains(character)).count();
    let in_words: usize = pieces(text).filter(|piece| is_listed(piece, WORDS)).map(str::len).sum();
    all - in_words <= MOST_OTHER_CHARACTERS
}

/// Of decimal digits, with or without a point.
pub fn is_harmless_number(number: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((whole, fraction)) = number.split_once('.') {
        return whole.len() <= MOST_DIGITS && is_digits(whole) && is_digits(fraction);
    }
    let Ok(value) = number.parse::<u64>() else { return false };
    if number.len() <= MOST_DIGITS {
        return true;
    }
    if number.starts_with(['0', '+']) {
        return false;
    }
    let factor_of_tens = number.trim_end_matches('0').parse().unwrap_or(u64::MAX);
    factor_of_tens <= LARGEST_FACTOR_OF_TENS || value >> value.trailing_zeros() <= LARGEST_FACTOR_OF_TWOS
}

/// Such as `--max-tokens` or `vocab_size`.
pub fn names_a_quantity(name: &str) -> bool {
    !pieces(name).any(|piece| is_listed(piece, PASSWORDS)) && ends_with_one_of(name, QUANTITIES)
}

/// After such a name, not even a harmless value is shown.
pub fn names_a_password(name: &str) -> bool {
    ends_with_one_of(name, PASSWORDS)
}

/// Also of several names with signs between them, as in a path.
pub fn reads_as_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME && name.split(|character: char| !character.is_alphanumeric()).all(reads_as_words)
}

/// In a text of names with signs between them.
pub fn mask_names(text: &str) -> String {
    let is_in_name = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
    let mut masked = String::new();
    for part in text.split_inclusive(|character| !is_in_name(character)) {
        let name = part.trim_end_matches(|character| !is_in_name(character));
        masked += if reads_as_name(name) { name } else { MASK };
        masked += &part[name.len()..];
    }
    masked
}

fn reads_as_words(run: &str) -> bool {
    let mut scraps = 0;
    for piece in pieces(run) {
        let is_number = piece.starts_with(|character: char| character.is_ascii_digit());
        let longest = if is_number { MOST_DIGITS_IN_A_NAME } else { LONGEST_WORD };
        if piece.len() > longest || piece.split(is_vowel).any(|row| row.len() > MOST_CONSONANTS_IN_A_ROW) {
            return false;
        }
        scraps += usize::from(piece.len() < SHORTEST_WORD || !piece.contains(is_vowel));
    }
    scraps <= MOST_SCRAPS
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter.to_ascii_lowercase())
}

fn ends_with_one_of(name: &str, list: &str) -> bool {
    pieces(name).last().is_some_and(|last| is_listed(last, list))
}

/// Or its singular is.
fn is_listed(word: &str, list: &str) -> bool {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word) || known.eq_ignore_ascii_case(singular))
}

/// The ASCII words and numbers of `max_len`, `maxLen` or `GPT2Model`.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphanumeric());
        let piece;
        (piece, rest) = rest.split_at(piece_length(rest.as_bytes()));
        (!piece.is_empty()).then_some(piece)
    })
}

fn piece_length(bytes: &[u8]) -> usize {
    let count = |from: usize, is_alike: fn(&u8) -> bool| bytes[from..].iter().take_while(|byte| is_alike(byte)).count();
    let capitals = count(0, u8::is_ascii_uppercase);
    match (capitals, count(capitals, u8::is_ascii_lowercase)) {
        (0, 0) => count(0, u8::is_ascii_digit),
        (_, 0) => capitals,
        (0 | 1, small) => capitals + small,
        // The last capital begins the next word.
        _ => capitals - 1,
    }
}
