//! Each line is a `NAME=VALUE` without its prefix. A bad one gets one harmless line of complaint, and changes nothing.

#![no_main]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use culeak_record::Process;
use culeak_report::Settings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // No variable can hold a NUL.
    for line in bytes.split(|&byte| byte == b'\n' || byte == 0) {
        let mut parts = line.splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let name = OsString::from_iter([OsStr::new("CULEAK_"), parts.next().unwrap_or_default()]);
        let (settings, complaints) = Settings::from_vars([(name, parts.next().unwrap_or_default().into())]);
        if let Some(complaint) = complaints.first() {
            assert!(complaints.len() == 1 && !complaint.to_string().contains(char::is_control), "{complaints:?}");
            assert_eq!(settings, Settings::default());
        }
        std::hint::black_box(settings.dir.map(|name| name.expand(&Process::default())));
    }
});
