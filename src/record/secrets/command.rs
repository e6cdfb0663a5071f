//! Command lines. They keep the program, the flags' names, the files' names and the harmless values.

use super::MASK;
use super::harmless::{is_harmless_number, is_harmless_text, names_a_password, names_a_quantity, reads_as_name};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
const SHELL_OPERATORS: [&str; 8] = ["&&", "||", "|", "&", ";", ">", ">>", "2>&1"];
/// Where the words of a script may stop being words: at a quote, a comment or a here-document.
const END_OF_PLAIN_WORDS: [char; 6] = ['"', '\'', '`', '\\', '#', '<'];

const PATH_STARTS: [&str; 4] = ["/", "./", "../", "~/"];
const FILE_ENDINGS: &str =
    "py ipynb jl sh yaml yml toml json jsonl ini cfg txt csv log pt pth ckpt safetensors onnx gguf npy h5";
const LONGEST_QUANTITY: usize = 12;

pub fn mask_command(words: &[String]) -> Vec<String> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    let mut masked = vec![mask_program(program)];
    let mut context = Context::after_program(program);
    masked.extend(arguments.iter().map(|argument| context.mask(argument)));
    masked
}

/// A process can put a title of its own here, or its whole command line.
fn mask_program(program: &str) -> String {
    let (path, title) = program.split_at(program.find(char::is_whitespace).unwrap_or(program.len()));
    let mut context = Context::after_program(path);
    let is_address = path.contains(':') && path.contains(['/', '@']);
    let path = if is_address || path.contains(['=', '?']) { context.mask(path) } else { path.to_owned() };
    if title.is_empty() { path } else { format!("{path} {}", context.mask_script(title)) }
}

/// What the words so far say of the next one.
#[derive(Default)]
struct Context<'a> {
    /// The word before, if it was a flag without a value.
    flag: &'a str,
    is_in_shell: bool,
    is_in_python: bool,
}

impl<'a> Context<'a> {
    fn after_program(program: &str) -> Self {
        let name = base_name(program);
        Self { flag: "", is_in_shell: SHELLS.contains(&name), is_in_python: name.starts_with("python") }
    }

    fn mask(&mut self, word: &'a str) -> String {
        let flag = std::mem::take(&mut self.flag);
        if names_a_password(flag) && !is_long_flag(word) {
            *self = Self::default();
            return MASK.to_owned();
        }
        if is_flag(word) {
            self.flag = word;
            return word.to_owned();
        }
        // An interpreter's own flags end at its first other argument.
        let before = std::mem::replace(self, Self::after_program(word));
        if before.is_in_shell && matches!(flag, "-c" | "-lc" | "-ec") {
            return Self::default().mask_script(word);
        }
        if before.is_in_python && flag == "-m" && is_plain_path(word) {
            return word.to_owned();
        }
        mask_argument(flag, word)
    }

    fn mask_script(&mut self, script: &'a str) -> String {
        let mut masked = Vec::new();
        for word in script.split_whitespace() {
            if word.contains(END_OF_PLAIN_WORDS) {
                masked.push(MASK.to_owned());
                break;
            }
            if SHELL_OPERATORS.contains(&word) {
                *self = Self::default();
                masked.push(word.to_owned());
            } else {
                masked.push(self.mask(word));
            }
        }
        masked.join(" ")
    }
}

fn mask_argument(flag: &str, word: &str) -> String {
    if let Some((name, value)) = word.split_once('=')
        && (is_flag(name) || is_variable(name) || is_harmless_text(name))
    {
        return format!("{name}={}", mask_value(name, value));
    }
    // A flag with its value attached, as in `-pX`.
    if let [b'-', letter, rest @ ..] = word.as_bytes()
        && letter.is_ascii_alphabetic()
        && !rest.is_empty()
    {
        return format!("{}{MASK}", &word[..2]);
    }
    mask_value(flag, word)
}

/// `name` is what the value is given under, if anything.
fn mask_value(name: &str, value: &str) -> String {
    if names_a_password(name) {
        return MASK.to_owned();
    }
    let is_numbers = value.split(',').all(is_harmless_figure);
    if is_harmless_text(value) || is_numbers || (names_a_quantity(name) && is_quantity(value)) {
        return value.to_owned();
    }
    let is_path = PATH_STARTS.iter().any(|start| value.starts_with(start)) || value.starts_with(&format!("{MASK}/"));
    let has_ending = value.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.split(' ').any(|one| one == ending));
    if (is_path || has_ending) && is_plain_path(value) {
        return value.to_owned();
    }
    // Only a folder is odd, as a temporary one is. The end of a token in base64 would have capitals.
    let file = base_name(value);
    if is_path && is_plain_path(file) && (has_ending || !file.contains(char::is_uppercase)) {
        return format!("{MASK}/{file}");
    }
    MASK.to_owned()
}

fn is_flag(word: &str) -> bool {
    let Some(name) = word.strip_prefix('-') else { return false };
    // After one dash, all but the first letter may be a value.
    let mut letters = name.chars();
    let is_short =
        letters.next().is_some_and(|first| first.is_ascii_alphabetic()) && is_harmless_text(letters.as_str());
    is_long_flag(word) || is_short || is_harmless_text(name) || is_word_with_one_dash(name)
}

fn is_word_with_one_dash(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_lowercase()) && (names_a_password(name) || names_a_quantity(name))
}

fn is_long_flag(word: &str) -> bool {
    word.starts_with("--") && !word.contains('/') && is_plain_path(word)
}

/// Such as `HF_TOKEN`. A single word could be the start of a password.
fn is_variable(name: &str) -> bool {
    let is_word = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    name.contains('_') && name.split('_').all(is_word) && reads_as_name(name)
}

/// Such as `4096` or `3e-4`.
fn is_harmless_figure(figure: &str) -> bool {
    match figure.split_once("e-") {
        Some((number, exponent)) => is_harmless_number(number) && exponent.len() <= 2 && is_harmless_number(exponent),
        None => is_harmless_number(figure),
    }
}

/// Any figure, with any unit that is harmless.
fn is_quantity(value: &str) -> bool {
    let unit = value.trim_start_matches(|character: char| character.is_ascii_digit() || "_.-".contains(character));
    value.len() <= LONGEST_QUANTITY && is_harmless_text(&unit.to_ascii_lowercase())
}

/// It has none of the signs of an address, or of a user with a password.
fn is_plain_path(path: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./~".contains(character);
    !path.is_empty() && path.chars().all(is_plain) && reads_as_name(path)
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
