//! Passwords and tokens reach no record and no report. `installed::secrets` has the same for Python and Julia.

use std::fs;
use std::path::Path;

use culeak_record::{Holder, Kind, Language, Names, NewSite, Process, Role, Sighting, State, Step, Writer};

use crate::harness::{Program, Sandbox, Secret, assert_contains, assert_lacks, compile, source};

#[test]
fn a_native_program_shows_no_secret() {
    for secret in Secret::samples() {
        let sandbox = Sandbox::new();
        let program = compile(&format!("/{}", secret.file("forms.cpp", &sandbox).display()), &["-w"]);
        let shown = [r#"setenv("***", "***", 1); TAKE();"#, r#"keep(4, "cuda"); TAKE();"#, "forms *** ***"];
        secret.assert_stays_hidden(&[&program], &[], &shown);
    }
}

#[test]
fn a_run_that_records_nothing_or_cannot_start_shows_no_secret() {
    for secret in Secret::samples() {
        let (sandbox, text) = (Sandbox::new(), &secret.text);
        let script = format!("HF_TOKEN='{text}' true");
        let output = sandbox.culeak(&["run", "--json", "stdout", "sh", "-c", &script, text]).success();
        assert_contains(&output.stderr, "no process of `sh -c *** ***`");
        secret.assert_is_not_in((output.stdout + &output.stderr).as_bytes(), "the report");

        let output = sandbox.culeak(&["run", &format!("HF_TOKEN={text}"), "python"]);
        assert_contains(&output.stderr, "cannot run HF_TOKEN=***:");
    }
}

#[test]
fn a_record_holds_the_lines_of_its_stacks_and_no_others() {
    let run = Program::new("missing_free.c").run();
    let bytes = fs::read(run.sandbox.path("records").join(&run.sandbox.list("records")[0])).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert_contains(&text, "MUST(cuMemAlloc_v2(&weights, 64 * MiB));");
    for part in ["@weights", "CUdeviceptr ", "MUST(cuMemFree"] {
        assert_lacks(&text, part);
    }
}

/// As release 0.2.0 wrote it: with the lines around a frame's, and with all that it did not know for a secret.
fn write_unmasked_record(secret: &Secret, folder: &Path) -> std::io::Result<()> {
    let (text, placeholder) = (&secret.text, "_".repeat(secret.text.len()));
    let command = [vec!["python".to_owned()], secret.arguments()].concat();
    fs::create_dir(folder)?;
    let mut writer = Writer::create(Ok(folder), &Process { pid: 7, command, ..Process::default() })?;
    let (function, file, api) = (writer.text("step")?, writer.text("/gone/train.py")?, writer.text("cuMemAlloc")?);
    let stack = [writer.source_frame(Language::Python, function, file, Some(3))?];
    let site = NewSite { kind: Kind::Device, role: Role::Program, api, device: Some(0), stack: &stack, cut: false };
    let (site, _) = writer.site(&site)?;
    let path = vec![
        Step::Global { module: None, name: "sessions".into() },
        Step::Item { name: Some(format!("'{placeholder}'")) },
    ];
    writer.holder(site, &Sighting { holder: Holder::at(vec![path]), objects: 9 })?;
    let (key, value) = (writer.text("layer")?, writer.text(&format!("model.user_{}", secret.number))?);
    writer.label(site, key, value)?;
    let lines = [(1, format!("    {text}")), (3, format!("x = load('{text}', 'cuda')  # {text}"))];
    writer.names(&Names { sources: [("/gone/train.py".into(), lines.into())].into(), ..Names::default() })?;
    writer.header().finish(State::Exited(0), 1.0);

    let mut bytes = Vec::new();
    writer.contents().write_to(&mut bytes)?;
    fs::remove_file(writer.path().unwrap())?;
    replace(&mut bytes, &format!("'{placeholder}'"), &format!("'{text}'"));
    fs::write(folder.join("7.culeak"), bytes)
}

fn replace(bytes: &mut [u8], old: &str, new: &str) {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
}

#[test]
fn an_earlier_record_of_format_2_is_masked_as_it_is_read_or_copied() {
    for secret in Secret::samples() {
        let sandbox = Sandbox::new();
        write_unmasked_record(&secret, &sandbox.path("records")).unwrap();
        secret.assert_is_in_no_output(&sandbox);
        for folder in ["records", "copies"] {
            let record = culeak_record::open(&sandbox.path(folder).join("7.culeak")).unwrap();
            assert_eq!(Vec::from_iter(record.names.sources["/gone/train.py"].values()), [r#"x = load("***", 'cuda')"#]);
            assert_eq!(record.sites[0].holder.as_ref().unwrap().holder.to_string(), "sessions[…]");
            assert_eq!((&*record.sites[0].labels["layer"], record.notes.len()), ("model.***", 0));
        }
    }
}

#[test]
fn a_record_of_format_1_is_masked_as_it_is_read_or_copied_even_if_it_is_cut() {
    let secret = Secret { text: "dragon".into(), number: "sunshine".into() };
    let mut bytes = fs::read(source("/src/record/tests/version_1.culeak")).unwrap();
    replace(&mut bytes, "\"train.py\"", "\"sunshine\"");
    replace(&mut bytes, "history[…]", "kv['dragon']");
    for (length, is_cut) in [(bytes.len(), false), (bytes.len() - 200, true)] {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("records")).unwrap();
        fs::write(sandbox.path("records/7.culeak"), &bytes[..length]).unwrap();
        secret.assert_is_in_no_output(&sandbox);
        let text = sandbox.culeak(&["report", "copies"]).stdout;
        assert_contains(&text, "python *** (pid 4242");
        assert_contains(&text, "held by kv[…]");
        assert_eq!(text.contains("incomplete_record"), is_cut);
    }
}
