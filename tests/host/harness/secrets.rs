//! Puts a random secret into the forms in `tests/programs/secrets`, and looks for it in every record and output.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use proptest::strategy::{Strategy, ValueTree};
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;

use super::{Program, Run, Sandbox, assert_contains, gunzip, source};

const FORMATS: [&str; 7] = ["text", "json", "html", "pprof", "perfetto", "folded", "prometheus"];

pub struct Secret {
    pub text: String,
    pub number: String,
}

impl Secret {
    /// One of each shape.
    pub fn samples() -> Vec<Self> {
        let mut runner = TestRunner::deterministic();
        let mut sample = |shape: &str| string_regex(shape).unwrap().new_tree(&mut runner).unwrap().current();
        let shapes = fs::read_to_string(source("secrets/shapes.txt")).unwrap();
        shapes.lines().map(|shape| Self { text: sample(shape), number: sample("[1-9][0-9]{8}[1379]") }).collect()
    }

    fn put_into(&self, name: &str) -> String {
        let forms = fs::read_to_string(source(&format!("secrets/{name}"))).unwrap();
        forms.replace("1234567", &self.number).replace("SECRET", &self.text)
    }

    /// A copy of the file with this secret in it, old enough to be quoted.
    pub fn file(&self, name: &str, sandbox: &Sandbox) -> PathBuf {
        let path = sandbox.path(name);
        fs::write(&path, self.put_into(name)).unwrap();
        File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        path
    }

    pub fn arguments(&self) -> Vec<String> {
        self.put_into("arguments.txt").split_terminator(['|', '\n']).map(|word| word.replace("\\n", "\n")).collect()
    }

    /// Runs the program with every form of argument, both ways, and looks everywhere. The page must have `shown`.
    pub fn assert_stays_hidden(&self, program: &[&Path], variables: &[(&str, PathBuf)], shown: &[&str]) {
        let with_arguments = |start: Program, words: &[&Path]| {
            let start = variables.iter().fold(start, |start, (name, value)| start.env(name, value));
            let start = words.iter().fold(start, Program::arg).env("CULEAK_TOP", "all").env("CULEAK_HOLDERS", "1");
            self.arguments().iter().fold(start.env("CULEAK_JSON", "stdout"), Program::arg)
        };
        let preloaded = with_arguments(Program::at(program[0]), &program[1..]).run();
        self.assert_is_nowhere_in_run(&preloaded);
        let run = with_arguments(Program::at(env!("CARGO_BIN_EXE_culeak")).arg("run"), program).run_bare();
        let page = self.assert_is_nowhere_in_run(&run);
        for part in shown {
            assert_contains(&page, &part.replace('"', "\\\""));
        }
    }

    /// Returns the page.
    fn assert_is_nowhere_in_run(&self, run: &Run) -> String {
        self.assert_is_not_in(run.stdout.as_bytes(), "the JSON at the end");
        self.assert_is_not_in(run.stderr.as_bytes(), "the text at the end");
        self.assert_is_in_no_file_of(&run.sandbox, "records");
        self.assert_is_in_no_output(&run.sandbox)
    }

    pub fn assert_is_in_no_output(&self, sandbox: &Sandbox) -> String {
        for format in FORMATS {
            sandbox.culeak(&["report", "--top", "all", "--format", format, "-o", format, "records"]).success();
            let bytes = fs::read(sandbox.path(format)).unwrap();
            self.assert_is_not_in(&if format == "pprof" { gunzip(&bytes) } else { bytes }, format);
        }
        sandbox.culeak(&["snapshot", "records", "-o", "copies/"]).success();
        self.assert_is_in_no_file_of(sandbox, "copies");
        for command in [&["list"][..], &["diff", "records", "copies"], &["report", "--frames", "all", "copies"]] {
            let output = sandbox.culeak(command).success();
            self.assert_is_not_in((output.stdout + &output.stderr).as_bytes(), command[0]);
        }
        sandbox.read("html")
    }

    fn assert_is_in_no_file_of(&self, sandbox: &Sandbox, folder: &str) {
        let names = sandbox.list(folder);
        assert!(!names.is_empty());
        for name in names {
            self.assert_is_not_in(&fs::read(sandbox.path(folder).join(&name)).unwrap(), &format!("{folder}/{name}"));
        }
    }

    #[track_caller]
    pub fn assert_is_not_in(&self, bytes: &[u8], place: &str) {
        let text = String::from_utf8_lossy(bytes);
        for secret in [&self.text, &self.number] {
            let around = text.find(secret).map(|at| &text[text.floor_char_boundary(at.saturating_sub(80))..at]);
            assert_eq!(around, None, "{secret} is in {place}");
        }
    }
}
