//! Any bytes give a worded error, or a report as text and as JSON.

#![no_main]

use culeak_report::{Format, Presentation, Report, Reporter, Settings, Suppressions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let snapshot = match culeak_record::parse(bytes) {
        Ok(snapshot) => snapshot,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let (settings, suppressions) = (Settings::default(), Suppressions::default());
    let mut reporter = Reporter::new(&settings, &suppressions);
    // Some inputs stand for a run of two processes, whose findings are merged.
    let processes = 1 + bytes.len() % 2;
    let report = Report::new((0..processes).map(|_| reporter.report(snapshot.clone(), None)).collect());
    for format in [Format::Text, Format::Json] {
        let mut out = Vec::new();
        format.write(&report, &Presentation::new(&settings, false), &mut out).unwrap();
        if format == Format::Json {
            serde_json::from_slice::<serde_json::Value>(&out).unwrap();
        }
        assert!(format != Format::Text || !out.contains(&0x1b), "an escape sequence reached the terminal");
    }
});
