//! Masks passwords and tokens, because records and reports get shared.
//!
//! A secret gives itself away in one of three ways: by the name that it is given under (`--api-key`, `password=`), by its
//! place (the password in a URL, the word after `Bearer`), or by the shape that its issuer gives all its tokens (`hf_…`).
//! Names are judged by their last words, so `--max-tokens` and `--token-file` stay readable.

use regex_lite::{Captures, Regex};

const MASK: &str = "***";

const SECRET_ENDINGS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "accesskey",
    "credential",
    "credentials",
    "authtoken",
    "accesstoken",
];
const SECRET_WORDS: [&str; 10] =
    ["pass", "pwd", "pw", "auth", "authorization", "cookie", "jwt", "pat", "sig", "signature"];
/// A tokenizer's tokens are no secret.
const PLAIN_TOKENS: [&str; 21] = [
    "bos",
    "eos",
    "eot",
    "pad",
    "unk",
    "sep",
    "cls",
    "mask",
    "stop",
    "start",
    "end",
    "special",
    "placeholder",
    "image",
    "max",
    "min",
    "per",
    "first",
    "last",
    "next",
    "of",
];
/// Most keys are a dictionary's or a column's.
const SECRET_KEYS: [&str; 13] = [
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "account",
    "license",
    "encryption",
    "master",
    "signing",
    "wandb",
    "openai",
    "hf",
];

/// Each pattern's first group stays, and the rest is masked.
const SHAPES: [&str; 3] = [
    r"(?i)(\b(?:bearer|basic) +)[\w.~+/=-]{16,}",
    r"(\b)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"(\b(?:hf_|gh[pousr]_|[sr]k_live_|gsk_|r8_)|\b(?:AKIA|ASIA))[A-Za-z0-9]{16,}\b|(\b(?:sk-|github_pat_|glpat-|xox[abprs]-|nvapi-|pypi-|AIza))[\w-]{20,}",
];

pub struct Masker {
    shapes: [Regex; SHAPES.len()],
    url: Regex,
    /// A name, and what joins it to its value.
    named: Regex,
}

impl Masker {
    /// The patterns are kept in no static, whose locks a forked child of the watched program could find held.
    #[expect(clippy::new_without_default, reason = "it takes a while, which should show")]
    pub fn new() -> Self {
        let compile = |pattern: &str| Regex::new(pattern).expect("the patterns are valid");
        Self {
            shapes: SHAPES.map(compile),
            url: compile(r#"(://[^\s/:@'"]*:)[^\s/'"]+@"#),
            named: compile(r#"([\w.-]+)(\\?["']? *[=:] *| +)"#),
        }
    }

    /// For a line of source or a holder's path, where only a literal can be a secret: `token = next(stream)` is none.
    pub fn code(&self, text: &str) -> String {
        mask_text(self, text, true)
    }
}

/// Also inside an argument that is itself a command line, a URL or JSON.
pub fn mask_command(words: &[String]) -> Vec<String> {
    let patterns = Masker::new();
    let is_secret_flag = |word: &str| word.starts_with('-') && !word.contains(['=', ' ']) && is_secret_name(word);
    let mask = |(index, word): (usize, &String)| {
        if index > 0 && is_secret_flag(&words[index - 1]) && is_value(word) {
            return MASK.to_owned();
        }
        // The shell has taken the quotes off a lone value, so it may hold anything. After `sh -c`, a command follows it.
        let is_lone =
            |name: &str| !name.contains([' ', '?', '&', ';']) && (name.starts_with('-') || !word.contains(' '));
        match word.split_once('=') {
            Some((name, value)) if is_lone(name) && is_secret_name(name) && is_value(value) => format!("{name}={MASK}"),
            _ => mask_text(&patterns, word, false),
        }
    };
    words.iter().enumerate().map(mask).collect()
}

fn mask_text(patterns: &Masker, text: &str, needs_quotes: bool) -> String {
    let mut text = patterns.url.replace_all(text, format!("${{1}}{MASK}@")).into_owned();
    for shape in &patterns.shapes {
        let keep_start = |found: &Captures| {
            found.iter().skip(1).flatten().map(|start| start.as_str()).chain([MASK]).collect::<String>()
        };
        text = shape.replace_all(&text, keep_start).into_owned();
    }
    mask_named_values(patterns, &text, needs_quotes)
}

fn mask_named_values(patterns: &Masker, text: &str, needs_quotes: bool) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for found in patterns.named.captures_iter(text) {
        let (name, joint, whole) = (&found[1], &found[2], found.get(0).map_or(0..0, |whole| whole.range()));
        let is_assignment = name.starts_with('-') || !joint.trim().is_empty();
        if whole.start < copied || !is_assignment || !is_secret_name(name) {
            continue;
        }
        let rest = &text[whole.end..];
        let quote = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
        let value = match quote {
            Some(quote) => rest[quote.len()..].split(quote).next(),
            None if needs_quotes => None,
            // A header's value has spaces in it.
            None if joint == ": " => rest.split(['"', '\'', ',', '}', '\n']).next(),
            None => rest.split([' ', '\n', '&', ';', '"', '\'']).next(),
        };
        if let Some(value) = value.filter(|value| is_value(value)) {
            let start = whole.end + quote.map_or(0, str::len);
            masked.extend([&text[copied..start], MASK]);
            copied = start + value.len();
        }
    }
    masked + &text[copied..]
}

/// Not the next flag, a switch's setting or the name of a variable.
fn is_value(value: &str) -> bool {
    let is_switch = ["true", "false", "none", "null"].iter().any(|word| value.eq_ignore_ascii_case(word));
    let is_variable = value.strip_prefix('$').is_some_and(|name| !name.contains(|letter: char| letter.is_lowercase()));
    !(value.is_empty() || value.starts_with("--") || is_switch || is_variable)
}

fn is_secret_name(name: &str) -> bool {
    match words_of(name).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["token"] => true,
        // In code and in JSON a bare `key` is a dictionary's.
        ["key"] => name.starts_with('-'),
        [.., before, "token"] => !PLAIN_TOKENS.contains(&before),
        [.., before, "key"] => SECRET_KEYS.contains(&before),
        [.., last] => SECRET_WORDS.contains(&last) || SECRET_ENDINGS.iter().any(|ending| last.ends_with(ending)),
        [] => false,
    }
}

/// In lower case, from `--api-key`, `API_KEY` or `apiKey`.
fn words_of(name: &str) -> Vec<String> {
    let parts = name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let words =
        parts.flat_map(|part| part.chunk_by(|one, next| !(one.is_ascii_lowercase() && next.is_ascii_uppercase())));
    words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Arguments are separated by bars.
    fn masked(line: &str) -> String {
        mask_command(&line.split('|').map(String::from).collect::<Vec<_>>()).join("|")
    }

    #[test]
    fn secrets_are_masked_by_name_place_and_shape() {
        let token = "a1B2".repeat(9);
        for (line, expected) in [
            ("serve|--hf-token|abc|--port|80", "serve|--hf-token|***|--port|80"),
            (
                "serve|--api-key=a b&c|db.password=x|PGPASSWORD=1234",
                "serve|--api-key=***|db.password=***|PGPASSWORD=***",
            ),
            ("serve|--clientSecret|-x-|--wandb_key|k", "serve|--clientSecret|***|--wandb_key|***"),
            (
                "serve|--db=postgres://ann:p@ss@host/db|redis://:pw@host",
                "serve|--db=postgres://ann:***@host/db|redis://:***@host",
            ),
            ("get|https://host/a?user=ann&token=abc&n=1", "get|https://host/a?user=ann&token=***&n=1"),
            ("sh|-c|API_KEY='a b' serve --token abc --n 1", "sh|-c|API_KEY='***' serve --token *** --n 1"),
            (r#"serve|{"password": "a b", "n": 1}"#, r#"serve|{"password": "***", "n": 1}"#),
            ("get|-H|Authorization: Token abc", "get|-H|Authorization: ***"),
            (&format!("serve|hf_{token}|--x=sk-proj-{token}"), "serve|hf_***|--x=sk-***"),
            (&format!("serve|eyJ{token}.{token}.{token}|Bearer {token}"), "serve|***|Bearer ***"),
        ] {
            assert_eq!(masked(line), expected);
            assert_eq!(masked(expected), expected);
        }
    }

    #[test]
    fn ordinary_arguments_stay_readable() {
        for line in [
            "serve|--max-tokens|4096|--max_new_tokens=64|--tokenizer|gpt2|--token-file|a.txt|--pad-token|<pad>",
            "train|--sort-key|loss|--use_auth_token|--lr|3e-4|--use-auth-token=True|--passes|3",
            "train|http://host:8080/a@b|hf_models_of_the_last_year|task-a-long-name-for-a-run-of-ours",
            "sh|-c|serve --token $HF_TOKEN; echo the secret word",
        ] {
            assert_eq!(masked(line), line);
        }
    }

    #[test]
    fn in_code_only_literals_are_masked() {
        let mask_code = |text| Masker::new().code(text);
        assert_eq!(mask_code(r#"login(token="abc", key=name)"#), r#"login(token="***", key=name)"#);
        assert_eq!(mask_code("token = model(x).argmax()"), "token = model(x).argmax()");
        assert_eq!(mask_code("clients['mysql://ann:pw@host'].rows[…]"), "clients['mysql://ann:***@host'].rows[…]");
    }
}
