//! The values that settings take. Each parser's error says what it accepts.

use std::ffi::OsStr;

use culeak_record::Kind;
use strum::VariantNames;

use super::FileName;
use crate::pattern::Pattern;
use crate::{Rule, Severity};

const MOST_FRAMES: usize = 65_536;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Stdout,
    Stderr,
    File(FileName),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frames {
    /// Library and interpreter frames are folded.
    Own,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaks {
    All,
    /// What the program can still reach is only a note.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailOn {
    Rule(Rule),
    Severity(Severity),
    /// Any outcome but `clean`, which can come about without a finding.
    Unsure,
}

impl FailOn {
    pub fn matches(self, rule: Rule, severity: Severity) -> bool {
        match self {
            Self::Rule(wanted) => rule == wanted,
            Self::Severity(mildest) => severity <= mildest,
            Self::Unsure => severity <= Severity::Warning,
        }
    }
}

fn word(value: &OsStr) -> String {
    value.to_string_lossy().trim().to_lowercase()
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// `None` unless there are items and `parse` takes each.
fn list<T>(value: &OsStr, parse: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    items(&word(value)).map(parse).collect::<Option<Vec<T>>>().filter(|list| !list.is_empty())
}

pub fn destination(value: &OsStr) -> Result<Option<Destination>, String> {
    Ok(match word(value).as_str() {
        "none" => None,
        "stdout" | "-" | "/dev/stdout" => Some(Destination::Stdout),
        "stderr" | "/dev/stderr" => Some(Destination::Stderr),
        _ => Some(Destination::File(FileName::parse(value)?)),
    })
}

pub fn path(value: &OsStr) -> Result<Option<FileName>, String> {
    FileName::parse(value).map(Some)
}

pub fn size(value: &OsStr) -> Result<u64, String> {
    let text = word(value);
    let is_decimal = text.ends_with('b');
    let config = parse_size::Config::new();
    let config = if is_decimal { config.with_decimal() } else { config.with_binary() };
    config.parse_size(text).map_err(|_| "a size such as 4096, 64k, 1MiB or 1.5 GB".to_owned())
}

pub fn kinds(value: &OsStr) -> Result<Option<Vec<Kind>>, String> {
    if word(value) == "all" {
        return Ok(None);
    }
    let named = |name: &str| {
        let name = name.replace('-', "_");
        Some(Kind::all().filter(|kind| kind.name() == name).collect::<Vec<_>>()).filter(|kinds| !kinds.is_empty())
    };
    list(value, named).map(|kinds| Some(kinds.concat())).ok_or_else(|| {
        let mut names: Vec<&str> = Kind::all().map(Kind::name).collect();
        names.sort_unstable();
        names.dedup();
        format!("all, or a comma-separated list of {}", names.join(", "))
    })
}

pub fn devices(value: &OsStr) -> Result<Option<Vec<u32>>, String> {
    if word(value) == "all" {
        return Ok(None);
    }
    list(value, |item| item.parse().ok()).map(Some).ok_or_else(|| "all, or device numbers such as 0,2".to_owned())
}

pub fn patterns(value: &OsStr) -> Result<Vec<Pattern>, String> {
    let text = value.to_str().ok_or("comma-separated patterns in UTF-8")?;
    let patterns: Option<Vec<Pattern>> = items(text).map(Pattern::parse).collect();
    patterns.ok_or_else(|| "patterns with some text beside ^ and $, or * for every frame".to_owned())
}

pub fn top(value: &OsStr) -> Result<usize, String> {
    match word(value).as_str() {
        "all" => Ok(usize::MAX),
        number => number.parse().map_err(|_| "a whole number, or all".to_owned()),
    }
}

pub fn frames(value: &OsStr) -> Result<Frames, String> {
    match word(value).as_str() {
        "own" => Ok(Frames::Own),
        "all" => Ok(Frames::All),
        _ => Err("own or all".to_owned()),
    }
}

pub fn leaks(value: &OsStr) -> Result<Leaks, String> {
    match word(value).as_str() {
        "all" => Ok(Leaks::All),
        "lost" => Ok(Leaks::Lost),
        _ => Err("all or lost".to_owned()),
    }
}

pub fn depth(value: &OsStr) -> Result<usize, String> {
    let depth = word(value).parse().ok().filter(|depth| (1..=MOST_FRAMES).contains(depth));
    depth.ok_or_else(|| format!("a whole number from 1 to {MOST_FRAMES}"))
}

pub fn status(value: &OsStr) -> Result<Option<i32>, String> {
    let status: u8 = word(value).parse().map_err(|_| "an exit status from 0 to 255")?;
    Ok((status != 0).then_some(status.into()))
}

pub fn fail_on(value: &OsStr) -> Result<Vec<FailOn>, String> {
    let parse = |item: &str| {
        if item == "unsure" {
            return Some(FailOn::Unsure);
        }
        let item = item.replace('-', "_");
        item.parse().map(FailOn::Rule).or_else(|_| item.parse().map(FailOn::Severity)).ok()
    };
    list(value, parse).ok_or_else(|| {
        format!("a comma-separated list of {}", [&["unsure"], Severity::VARIANTS, Rule::VARIANTS].concat().join(", "))
    })
}

pub fn switch(value: &OsStr) -> Result<bool, String> {
    match word(value).as_str() {
        "1" | "on" | "yes" | "true" => Ok(true),
        "0" | "off" | "no" | "false" => Ok(false),
        _ => Err("1 or 0".to_owned()),
    }
}
