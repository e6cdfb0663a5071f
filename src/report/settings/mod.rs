//! Every setting, declared once: its variable, flag, default and help all follow from the list below.

mod file_name;
mod values;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;

use culeak_record::{Kind, RUN_VARIABLE};

pub use file_name::FileName;
pub use values::{Destination, FailOn, Frames, Leaks};

use crate::pattern::Pattern;
use crate::{Rule, Severity};

const PREFIX: &str = "CULEAK_";

/// What a command line or a manual needs to know of a setting.
pub struct Declaration {
    field: &'static str,
    pub value_name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
    /// The error says what is accepted.
    set: fn(&mut Settings, &OsStr) -> Result<(), String>,
}

macro_rules! settings {
    ($(#[doc = $help:literal] $field:ident: $type:ty = $default:expr, $shown:literal, $value_name:literal, $parse:path;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $help] pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        pub const DECLARATIONS: &[Declaration] = &[$(Declaration {
            field: stringify!($field),
            value_name: $value_name,
            default: $shown,
            help: $help.trim_ascii(),
            set: |settings, value| $parse(value).map(|value| settings.$field = value),
        },)*];
    };
}

settings! {
    /// Where the text report goes: stderr, none or a file
    report: Option<Destination> = Some(Destination::Stderr), "stderr", "FILE", values::destination;
    /// A file for the JSON report
    json: Option<Destination> = None, "none", "FILE", values::destination;
    /// The folder in which records are kept
    dir: Option<FileName> = None, "a private folder under TMPDIR", "FOLDER", values::path;
    /// Hide memory sites whose peak is under this, such as 4096, 64k or 1.5GB
    min_size: u64 = 0, "0", "SIZE", values::size;
    /// Show only these kinds, comma-separated
    kinds: Option<Vec<Kind>> = None, "all", "KINDS", values::kinds;
    /// Show only these devices, by the process's own ordinals, comma-separated
    devices: Option<Vec<u32>> = None, "all", "NUMBERS", values::devices;
    /// Show only the sites with a frame that matches one of these, comma-separated
    include: Vec<Pattern> = Vec::new(), "none", "PATTERNS", values::patterns;
    /// Hide the sites with a frame that matches one of these, comma-separated
    exclude: Vec<Pattern> = Vec::new(), "none", "PATTERNS", values::patterns;
    /// A file of RULE:PATTERN lines, in LeakSanitizer's syntax
    suppressions: Option<FileName> = None, "none", "FILE", values::path;
    /// Which of what a native program never freed is a leak: all, or only what is lost
    leaks: Leaks = Leaks::All, "all", "WHICH", values::leaks;
    /// The program's own allocation functions, whose callers are then the place, comma-separated
    wrappers: Vec<Pattern> = Vec::new(), "those that are found unasked", "PATTERNS", values::patterns;
    /// How many sites the text report prints
    top: usize = 10, "10", "COUNT", values::top;
    /// Which frames the text report prints: own or all
    frames: Frames = Frames::Own, "own", "WHICH", values::frames;
    /// How many frames are recorded per stack, innermost first
    depth: usize = 128, "128", "COUNT", values::depth;
    /// The exit status, in place of 0, if the run matches --fail-on
    error_exitcode: Option<i32> = None, "status untouched", "STATUS", values::status;
    /// The rules or severities that fail a run, comma-separated; a severity includes the graver ones, and unsure is any outcome but clean
    fail_on: Vec<FailOn> = vec![FailOn::Severity(Severity::Error)], "error", "RULES", values::fail_on;
    /// Destroy every live context when exit begins
    reset_at_exit: bool = false, "off", "SWITCH", values::switch;
    /// Search the program for what keeps its memory alive; Python needs `culeak run`
    holders: bool = false, "off", "SWITCH", values::switch;
}

impl Declaration {
    pub fn variable(&self) -> String {
        format!("{PREFIX}{}", self.field.to_uppercase())
    }

    /// Without its two dashes.
    pub fn flag(&self) -> String {
        self.field.replace('_', "-")
    }

    pub fn is_switch(&self) -> bool {
        self.value_name == "SWITCH"
    }

    /// An empty value means unset. The error says what is accepted.
    pub fn apply(&self, settings: &mut Settings, value: &OsStr) -> Result<(), String> {
        if value.as_encoded_bytes().trim_ascii().is_empty() { Ok(()) } else { (self.set)(settings, value) }
    }
}

/// One line about something that could not be understood or done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Complaint(pub(crate) String);

impl fmt::Display for Complaint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Settings {
    /// Other names than `CULEAK_…` are ignored, a name's last value wins, and a bad value leaves the default.
    pub fn from_vars(vars: impl IntoIterator<Item = (OsString, OsString)>) -> (Self, Vec<Complaint>) {
        let mut latest = BTreeMap::new();
        latest.extend(vars.into_iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(PREFIX.as_bytes())));
        let mut settings = Self::default();
        let complaints = latest.iter().filter_map(|(name, value)| settings.set(name, value).err()).collect();
        (settings, complaints)
    }

    /// Whether a native program's memory is scanned at exit.
    pub fn wants_scan(&self) -> bool {
        self.holders || self.leaks == Leaks::Lost
    }

    /// The status that a finding of this rule calls for in place of 0, at its usual severity.
    pub fn status_for(&self, rule: Rule) -> Option<i32> {
        self.error_exitcode.filter(|_| self.fail_on.iter().any(|on| on.matches(rule, rule.severity())))
    }

    fn set(&mut self, name: &OsStr, value: &OsStr) -> Result<(), Complaint> {
        let shown = name.to_string_lossy().escape_debug().to_string();
        match DECLARATIONS.iter().find(|declaration| *name == *declaration.variable()) {
            Some(declaration) => declaration
                .apply(self, value)
                .map_err(|accepted| Complaint(format!("{shown}={value:?} is not understood: expected {accepted}"))),
            None if value.is_empty() || name == RUN_VARIABLE => Ok(()),
            None => {
                let known: Vec<String> = DECLARATIONS.iter().map(Declaration::variable).collect();
                Err(Complaint(format!("{shown} is not a setting: expected one of {}", known.join(", "))))
            }
        }
    }
}

#[cfg(test)]
mod tests;
