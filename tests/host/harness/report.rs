//! The JSON report as its users see it, with ways to find things in it by the program's own lines.

use std::fmt::Debug;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub struct Report {
    pub schema: u32,
    #[serde(default)]
    pub outcome: String,
    pub processes: Vec<Process>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub command: Vec<String>,
    pub state: String,
    pub exit_status: Option<i32>,
    pub devices: Vec<Device>,
    pub sites: Vec<Site>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Deserialize)]
pub struct Device {
    pub device: u32,
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub tracked_bytes: u64,
    pub driver_bytes: Option<u64>,
    pub unexplained_bytes: Option<i64>,
    pub shortfall_bytes: Option<u64>,
    pub peak_bytes: u64,
    pub held_peak_bytes: Option<u64>,
    #[serde(default)]
    pub purposes: Value,
}

#[derive(Debug, Deserialize)]
pub struct Site {
    pub id: u64,
    pub key: String,
    pub kind: String,
    pub role: String,
    pub api: String,
    pub device: Option<u32>,
    pub verdict: String,
    pub certain: Option<bool>,
    pub reasons: Vec<String>,
    pub unused_bytes: Option<u64>,
    pub live_count: u64,
    pub live_bytes: u64,
    pub total_count: u64,
    pub total_bytes: u64,
    pub peak_bytes: u64,
    pub holder: Option<String>,
    #[serde(default)]
    pub kept_at: Value,
    pub purpose: Option<String>,
    pub reachable: Option<bool>,
    pub reachable_count: Option<u64>,
    pub stack: Vec<Frame>,
}

#[derive(Debug, Deserialize, PartialEq)]
pub struct Frame {
    pub language: String,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub module: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    pub message: String,
    pub place: Option<String>,
    pub advice: String,
    pub sites: Vec<u64>,
    pub data: Value,
}

#[track_caller]
fn the_one<T: Debug>(found: impl IntoIterator<Item = T>, what: &str) -> T {
    let mut found: Vec<_> = found.into_iter().collect();
    assert!(found.len() == 1, "wanted one {what}, and found {}: {found:#?}", found.len());
    found.remove(0)
}

impl Report {
    #[track_caller]
    pub fn parse(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_else(|error| panic!("{error} in the report:\n{json:.4000}"))
    }

    #[track_caller]
    pub fn only(self) -> Process {
        the_one(self.processes, "process")
    }
}

impl Process {
    /// The sites of this kind whose stacks pass through `place`, whatever their role.
    pub fn sites_at(&self, kind: &str, place: &str) -> Vec<&Site> {
        self.sites.iter().filter(|site| site.kind == kind && site.passes(place)).collect()
    }

    /// The program's one site of this kind whose stack passes through `place`.
    #[track_caller]
    pub fn site(&self, kind: &str, place: &str) -> &Site {
        let own = self.sites_at(kind, place).into_iter().filter(|site| site.role == "program");
        the_one(own, &format!("{kind} site at {place}"))
    }

    pub fn findings_of(&self, rule: &str) -> Vec<&Finding> {
        self.findings.iter().filter(|finding| finding.rule == rule).collect()
    }

    #[track_caller]
    pub fn only_finding(&self, rule: &str) -> &Finding {
        the_one(self.findings_of(rule), &format!("{rule} finding"))
    }

    /// The one finding of this rule that names a site at `place`.
    #[track_caller]
    pub fn finding(&self, rule: &str, place: &str) -> &Finding {
        let named = self.findings_of(rule).into_iter().filter(|finding| self.names(finding, place));
        the_one(named, &format!("{rule} finding at {place}"))
    }

    pub fn names(&self, finding: &Finding, place: &str) -> bool {
        self.sites.iter().any(|site| finding.sites.contains(&site.id) && site.passes(place))
    }

    /// The rules that name a site at `place`, sorted.
    pub fn rules_at(&self, place: &str) -> Vec<&str> {
        self.rules_where(|finding| self.names(finding, place))
    }

    /// The rules of the errors and warnings, sorted.
    pub fn complaints(&self) -> Vec<&str> {
        self.rules_where(|finding| finding.severity != "note")
    }

    pub fn errors(&self) -> Vec<&str> {
        self.rules_where(|finding| finding.severity == "error")
    }

    fn rules_where(&self, wanted: impl Fn(&Finding) -> bool) -> Vec<&str> {
        let rules = self.findings.iter().filter(|finding| wanted(finding)).map(|finding| finding.rule.as_str());
        rules.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    #[track_caller]
    pub fn device(&self, ordinal: u32) -> &Device {
        the_one(self.devices.iter().filter(|device| device.device == ordinal), "such device")
    }
}

impl Site {
    /// The live count and bytes.
    pub fn live(&self) -> (u64, u64) {
        (self.live_count, self.live_bytes)
    }

    /// The count and bytes of all that was ever made.
    pub fn total(&self) -> (u64, u64) {
        (self.total_count, self.total_bytes)
    }

    pub fn passes(&self, place: &str) -> bool {
        self.stack.iter().any(|frame| frame.is_at(place))
    }

    /// How far `place` is from the innermost frame.
    #[track_caller]
    pub fn depth_of(&self, place: &str) -> usize {
        let found = self.stack.iter().position(|frame| frame.is_at(place));
        found.unwrap_or_else(|| panic!("no frame at {place} in {:#?}", self.stack))
    }

    #[track_caller]
    pub fn frame(&self, place: &str) -> &Frame {
        &self.stack[self.depth_of(place)]
    }

    /// The names of the functions in this language, innermost first.
    pub fn functions(&self, language: &str) -> Vec<&str> {
        self.stack.iter().filter(|frame| frame.language == language).map(Frame::name).collect()
    }
}

impl Frame {
    pub fn name(&self) -> &str {
        self.function.as_deref().unwrap_or("?")
    }

    pub fn is_at(&self, place: &str) -> bool {
        let (Some(file), Some(number @ 1..)) = (&self.file, self.line) else { return false };
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.lines().nth(number - 1).is_some_and(|line| is_place(line, place))
    }
}

fn is_place(line: &str, place: &str) -> bool {
    if place.starts_with('@') { line.ends_with(place) } else { line.contains(place) }
}

/// `FILE:LINE`, as the text report and patterns write a place in the source file `name`.
#[track_caller]
pub fn file_and_line(name: &str, place: &str) -> String {
    let path = super::source(name);
    let text = std::fs::read_to_string(&path).unwrap();
    let (_, number) = the_one(text.lines().zip(1..).filter(|(line, _)| is_place(line, place)), place);
    format!("{}:{number}", path.file_name().unwrap().display())
}

impl Finding {
    /// A whole number from the finding's data.
    #[track_caller]
    pub fn number(&self, key: &str) -> u64 {
        self.data[key].as_u64().unwrap_or_else(|| panic!("no number {key:?} in {self:#?}"))
    }
}
