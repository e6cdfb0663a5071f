//! Records of an earlier release, and of a later one.

use std::fs;

use culeak_record::secrets::mask_command;
use serde::Deserialize;
use serde_json::Value;

use crate::harness::{Program, Sandbox, assert_contains, source};

fn report_on(sandbox: &Sandbox, record: &str) -> Value {
    let json = sandbox.culeak(&["report", "--format", "json", record]).success().stdout;
    serde_json::from_str::<Value>(&json).unwrap()["processes"][0].take()
}

/// A release may add fields, and changes none.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, field)| assert_includes(&now[name], field, &format!("{path}.{name}")));
        }
        (Value::Array(items), Value::Array(earlier)) if items.len() == earlier.len() => {
            items.iter().zip(earlier).for_each(|(item, earlier)| assert_includes(item, earlier, &format!("{path}[]")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_record_of_format_1_gives_the_sites_and_figures_that_it_gave() {
    for (name, rule) in [
        ("kept_outputs", "growth"),
        ("fragmented", "fragmentation"),
        ("forgotten_plan", "idle_plan"),
        ("double_free", "invalid_free"),
    ] {
        let record = source(&format!("/tests/records/format_1/{name}.culeak"));
        let mut then: Value = serde_json::from_slice(&fs::read(record.with_extension("json")).unwrap()).unwrap();
        then["command"] = mask_command(&Vec::deserialize(&then["command"]).unwrap()).into();
        let mut now = report_on(&Sandbox::new(), record.to_str().unwrap());
        for site in now["sites"].as_array_mut().unwrap() {
            site["stack"].as_array_mut().unwrap().retain(|frame| frame["module"].as_str().unwrap().starts_with("/srv"));
        }
        assert_includes(&now, &then, name);
        assert!(now["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule), "{name}");
    }
}

/// These follow `docs/record-format.md`, and not the code that they test.
const HEADER_WORDS: usize = 277;
const LENGTH_WORD: usize = 7;
const SITE: u64 = 6;
const TALLY: u64 = 8;

fn head(tag: u64, fields: u64, tail_bytes: u64) -> u64 {
    let checked = tag | fields << 16 | tail_bytes << 28;
    checked.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52 << 52 | checked
}

/// Puts an unknown entry after every entry, and gives each site and tally one more field.
fn as_a_later_release_might_write(record: &[u8]) -> Vec<u8> {
    let words: Vec<u64> = record.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    let (mut later, mut rest) = (words[..HEADER_WORDS].to_vec(), &words[HEADER_WORDS..words[LENGTH_WORD] as usize]);
    while let [first, body @ ..] = rest {
        let (tag, fields, tail_bytes) = (first & 0xffff, first >> 16 & 0xfff, first >> 28 & 0xff_ffff);
        let (own_fields, after) = body.split_at(fields as usize);
        let tail;
        (tail, rest) = after.split_at(tail_bytes.div_ceil(8) as usize);
        let more: &[u64] = if matches!(tag, SITE | TALLY) { &[u64::MAX] } else { &[] };
        later.push(head(tag, fields + more.len() as u64, tail_bytes));
        later.extend([own_fields, more, tail, &[head(4000, 1, 3), 12, 0x61_62_63]].concat());
    }
    later[LENGTH_WORD] = later.len() as u64;
    later.into_iter().flat_map(u64::to_le_bytes).collect()
}

#[test]
fn unknown_entries_and_fields_leave_the_findings_as_they_are_and_get_a_note() {
    let run = Program::new("announced_pools.c").env("SIMCUDA_DEVICES", "2").status(1).run();
    let record = format!("records/{}", run.sandbox.list("records")[0]);
    let later = as_a_later_release_might_write(&fs::read(run.sandbox.path(&record)).unwrap());
    fs::write(run.sandbox.path("later.culeak"), later).unwrap();

    let (plain, later) = (report_on(&run.sandbox, &record), report_on(&run.sandbox, "later.culeak"));
    assert_contains(&plain["findings"].to_string(), "out_of_memory");
    for part in ["findings", "sites", "devices"] {
        assert_eq!(later[part], plain[part], "{part}");
    }
    assert_contains(&later["notes"].to_string(), "a newer culeak wrote the record");
}
