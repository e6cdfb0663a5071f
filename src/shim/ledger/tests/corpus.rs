//! Scores the verdicts on the streams in `tests/corpus`, whose README says how those were made.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use culeak_record::Note;
use culeak_report::{Finding, ProcessReport, Reason, Rule, Severity};

use super::replay::{Event, Stream, StreamFrame, StreamSite, TESTS};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut paths: Vec<PathBuf> =
        Path::new(TESTS).join("corpus/streams").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| Case::new(Stream::read(path))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Label {
    /// No error and no warning is due.
    Quiet,
    /// No error is due.
    Clean,
    /// It runs out of memory, and nothing else is due.
    OnlyFails,
    Leak {
        line: u32,
    },
}

struct Case {
    stream: Stream,
    label: Label,
}

/// How a report compares with its program's label.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Score {
    Right,
    /// A warning at a leak's line, or any in a healthy program.
    Warning,
    /// An error in a healthy program, or one beside the right one in a leaking program.
    FalseError,
    Missed,
}

impl Case {
    fn new(stream: Stream) -> Self {
        let source = stream.source();
        let expectations: Vec<&str> = source.lines().filter_map(|line| Some(line.split_once(" expect: ")?.1)).collect();
        let label = match expectations.iter().find(|expected| expected.starts_with("finding growth")) {
            Some(leak) => {
                let mark = format!("@{}", leak.split_once("at=").unwrap().1.split(' ').next().unwrap());
                Label::Leak { line: 1 + source.lines().position(|line| line.ends_with(&mark)).unwrap() as u32 }
            }
            None if expectations.contains(&"quiet") => Label::Quiet,
            None if expectations.contains(&"no growth") => Label::OnlyFails,
            None => Label::Clean,
        };
        Self { stream, label }
    }

    fn name(&self) -> &str {
        Path::new(&self.stream.program).file_stem().unwrap().to_str().unwrap()
    }

    fn score(&self, report: &ProcessReport) -> Score {
        let may_fail = matches!(self.label, Label::OnlyFails | Label::Leak { .. });
        let is_due = |finding: &&Finding| may_fail && matches!(finding.rule, Rule::OutOfMemory | Rule::Fragmentation);
        let findings = report.findings.iter().filter(|finding| !is_due(finding));
        let (errors, others): (Vec<&Finding>, Vec<_>) =
            findings.partition(|finding| finding.severity == Severity::Error);
        let warnings: Vec<&Finding> =
            others.into_iter().filter(|finding| finding.severity == Severity::Warning).collect();
        let Label::Leak { line } = self.label else {
            return match (errors.len(), warnings.len()) {
                (1.., _) => Score::FalseError,
                (0, 1..) => Score::Warning,
                (0, 0) => Score::Right,
            };
        };
        let is_at_line = |finding: &&Finding| own_lines(report, finding.sites.first()).contains(&line);
        match (errors.iter().any(is_at_line), errors.len()) {
            (true, 1) => Score::Right,
            (true, _) => Score::FalseError,
            (false, _) if warnings.iter().any(is_at_line) => Score::Warning,
            (false, _) => Score::Missed,
        }
    }

    fn is_met_by(&self, report: &ProcessReport) -> bool {
        let score = self.score(report);
        score == Score::Right || score == Score::Warning && self.label == Label::Clean
    }

    fn with_events(&self, change: impl FnMut(&Event) -> Vec<Event>) -> Stream {
        Stream { events: self.stream.events.iter().flat_map(change).collect(), ..self.stream.clone() }
    }
}

/// The program's lines on a site's stack.
fn own_lines(report: &ProcessReport, site: Option<&u32>) -> Vec<u32> {
    let frames = site.and_then(|&id| report.site(id)).into_iter().flat_map(|site| report.stack(site));
    frames
        .filter(|frame| frame.file.as_ref().is_some_and(|file| file.starts_with("/corpus/")))
        .filter_map(|frame| frame.line)
        .collect()
}

/// The programs whose label the report on `vary` does not meet.
fn misjudged(vary: impl Fn(&Case) -> Stream) -> Vec<&'static str> {
    let is_misjudged = |case: &&Case| {
        let report = vary(case).report();
        let is_met = case.is_met_by(&report);
        if !is_met {
            let findings: Vec<_> =
                report.findings.iter().map(|finding| (finding.rule, &finding.message, &finding.details)).collect();
            println!("{} is {:?}, and has {findings:?}", case.name(), case.label);
        }
        !is_met
    };
    CASES.iter().filter(is_misjudged).map(Case::name).collect()
}

/// The rows of the README's table that follows these words, as their first two cells.
fn table_after(words: &str) -> Vec<(&'static str, &'static str)> {
    let lines = include_str!("../../../../tests/corpus/README.md").split_once(words).unwrap().1.trim_start().lines();
    let rows =
        lines.take_while(|line| line.starts_with('|')).filter_map(|row| row.strip_prefix("| `")?.split_once("` | "));
    rows.map(|(name, rest)| (name, rest.split(" |").next().unwrap())).collect()
}

fn known_to_be_misjudged() -> Vec<&'static str> {
    let mut names: Vec<_> = table_after("are misjudged:").into_iter().map(|(name, _)| name).collect();
    names.sort_unstable();
    names
}

fn print_scores<'a>(set: &str, cases: impl Iterator<Item = &'a Case>, report: fn(&Stream) -> ProcessReport) {
    let (leaks, healthy): (Vec<_>, Vec<_>) = cases.partition(|case| matches!(case.label, Label::Leak { .. }));
    for (kind, cases) in [("leaks", leaks), ("healthy programs", healthy)] {
        let scores: Vec<Score> = cases.iter().map(|case| case.score(&report(&case.stream))).collect();
        let all = [Score::Right, Score::Warning, Score::FalseError, Score::Missed];
        let counts = all.map(|score| (score, scores.iter().filter(|&&other| other == score).count()));
        println!("{set}, {} {kind}: {counts:?}", scores.len());
    }
}

#[test]
fn every_program_gets_its_label_but_those_that_the_readme_lists() {
    let is_held_out = |case: &&Case| case.stream.program.contains("held_out");
    print_scores("held out", CASES.iter().filter(is_held_out), Stream::report);
    print_scores("fitted", CASES.iter().filter(|case| !is_held_out(case)), Stream::report);
    print_scores("all, with use unknown", CASES.iter(), |stream| {
        let mut snapshot = stream.snapshot();
        snapshot.notes.push(Note::ArgumentsUnread { reason: "the driver is old".into() });
        snapshot.sites.iter_mut().for_each(|site| site.uses.clear());
        Stream::report_on(snapshot, None)
    });
    assert_eq!(misjudged(|case| case.stream.clone()), known_to_be_misjudged());
}

/// The judge's own tests show the need for the others.
#[test]
fn without_each_acquittal_as_many_programs_are_misjudged_as_the_readme_says() {
    let snapshots: Vec<_> = CASES.iter().map(|case| (case, case.stream.snapshot())).collect();
    let acquittals = [Reason::ReadAgain, Reason::Evicts, Reason::SetUp, Reason::OnePass];
    let mut counts = Vec::new();
    for acquittal in acquittals {
        let mut needing = Vec::new();
        for (case, snapshot) in &snapshots {
            let [with, without] = [None, Some(acquittal)].map(|left_out| Stream::report_on(snapshot.clone(), left_out));
            needing.extend((case.score(&with) != case.score(&without)).then(|| case.name()));
        }
        println!("{acquittal}: {needing:?}");
        counts.push((acquittal.to_string(), needing.len().to_string()));
    }
    let listed = table_after("need it:").into_iter().map(|(name, count)| (name.to_owned(), count.to_owned()));
    assert_eq!(counts, Vec::from_iter(listed));
}

#[test]
fn idle_time_at_any_point_changes_no_verdict() {
    let with_pauses = |case: &Case| {
        let (mut idle, mut count) = (0.0, 0_u32);
        case.with_events(|event| {
            let Event::At(seconds) = event else { return vec![event.clone()] };
            count += 1;
            idle += f64::from(count.wrapping_mul(0x9e37_79b9) >> 24).powi(2);
            vec![Event::At(seconds + idle)]
        })
    };
    assert_eq!(misjudged(with_pauses), known_to_be_misjudged());
}

/// Ticks are a power of two long, so some more work at the start moves all their edges, and may double their length.
#[test]
fn another_tick_grid_changes_no_verdict() {
    let verdicts = |stream: &Stream| {
        let rules = stream.report().findings.into_iter().map(|finding| finding.rule);
        Vec::from_iter(rules.filter(|rule| matches!(rule, Rule::Growth | Rule::PossibleGrowth)))
    };
    for case in CASES.iter() {
        let moments = |event: &Event| match event {
            Event::Work(calls) => *calls,
            other => matches!(other, Event::Make(..)).into(),
        };
        let expected = verdicts(&case.stream);
        for percent in [1, 3, 10] {
            let mut stream = case.stream.clone();
            stream.events.insert(0, Event::Work(stream.events.iter().map(moments).sum::<u64>() * percent / 100));
            assert_eq!(verdicts(&stream), expected, "{} with {percent}% more", case.name());
        }
    }
}

#[test]
fn a_leak_added_to_any_healthy_stream_is_found() {
    const LINE: u32 = 9999;
    const OBJECTS: u64 = 100;
    for case in CASES.iter().filter(|case| !matches!(case.label, Label::Leak { .. })) {
        let one_call_each = |event: &Event| match *event {
            Event::Work(calls) => vec![Event::Work(1); calls as usize],
            _ => vec![event.clone()],
        };
        let mut stream = case.with_events(one_call_each);
        let moves_clock = |event: &Event| match event {
            Event::Make(site, _) => case.stream.sites[*site].role != "library",
            other => matches!(other, Event::Work(_)),
        };
        let (moments, mut moment) = (stream.events.iter().filter(|event| moves_clock(event)).count() as u64, 0);
        let with_leak = |event: &Event| {
            let before = moment * OBJECTS / moments;
            moment += u64::from(moves_clock(event));
            let lost = (before..moment * OBJECTS / moments).map(|_| Event::Lose(case.stream.sites.len(), 1 << 16));
            Vec::from_iter(lost.chain([event.clone()]))
        };
        stream.events = stream.events.iter().flat_map(with_leak).collect();
        let stack = vec![stream.frames.len()];
        stream.frames.push(StreamFrame { file: Some("/corpus/a.py".into()), line: Some(LINE), ..Default::default() });
        stream.sites.push(StreamSite {
            kind: "device".into(),
            role: "program".into(),
            api: "cudaMalloc".into(),
            stack,
        });
        let report = stream.report();
        let mut growing =
            report.findings.iter().filter(|finding| finding.rule == Rule::Growth).flat_map(|finding| &finding.sites);
        assert!(growing.any(|site| own_lines(&report, Some(site)).contains(&LINE)), "{}", case.name());
    }
}
