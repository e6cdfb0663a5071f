//! The forms in `tests/programs/secrets` also run as programs, in the tests of the command.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::string::string_regex;
use proptest::test_runner::RngSeed;

use super::holders::mask_sentence;
use super::source::mask_lone_line;
use super::*;
use crate::{Holder, Language, Step};

const SHAPES: &str = include_str!("../../../tests/programs/secrets/shapes.txt");
const ARGUMENTS: &str = include_str!("../../../tests/programs/secrets/arguments.txt");
const SOURCES: [(Syntax, &str); 6] = [
    (Syntax::Python, include_str!("../../../tests/programs/secrets/forms.py")),
    (Syntax::Julia, include_str!("../../../tests/programs/secrets/forms.jl")),
    (Syntax::C, include_str!("../../../tests/programs/secrets/forms.cpp")),
    (Syntax::Rust, "fn f<'a>(x: &'a str) { g('\"', \"a\nSECRET\", r#\"\" SECRET\"#) } /* /* */ SECRET */ // SECRET"),
    (Syntax::Go, "f(`\\`, `a\nSECRET`, '\"', \"SECRET\") /* a\nSECRET */ // SECRET"),
    (Syntax::Fortran, "call f('\\', 'it''s SECRET', \"a&\n&SECRET\") ! SECRET"),
];
/// No program that runs on every Python has these.
const NEW_PYTHON: &str = "f\"{row[\"SECRET\"]} {f\"{\"SECRET\"}\"} {x  # \" SECRET\n} SECRET\" + t'{x:\">9}SECRET'\n";

/// Arguments are separated by bars.
fn command(line: &str) -> String {
    mask_command(&Vec::from_iter(line.split('|').map(String::from))).join("|")
}

fn source(text: &str, syntax: Syntax) -> String {
    let numbers = BTreeSet::from_iter(1..=text.lines().count() as u32);
    Vec::from_iter(mask_lines(text, syntax, &numbers).into_values()).join("\n")
}

fn holder(step: Step) -> String {
    mask_holder(Holder::at(vec![vec![Step::Global { module: None, name: "cache".into() }, step]])).to_string()
}

fn key(key: &str) -> String {
    holder(Step::Item { name: Some(key.into()) })
}

fn secrets() -> impl Strategy<Value = String> {
    Union::new(SHAPES.lines().map(|shape| string_regex(shape).unwrap()))
}

/// Nor any five of its characters in a row, unless the form has those itself.
#[track_caller]
fn assert_hidden(secret: &str, form: &str, mask: impl Fn(&str) -> String) {
    let masked = mask(&form.replace("SECRET", secret));
    for part in (5..=secret.len()).map(|end| &secret[end - 5..end]) {
        assert!(!masked.contains(part) || form.contains(part), "{part} is in {masked}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_form_of_source_shows_a_secret(secret in secrets(), number in "[1-9][0-9]{4,9}[1379]") {
        for (syntax, form) in SOURCES.into_iter().chain([(Syntax::Python, NEW_PYTHON)]) {
            assert_hidden(&secret, form, |text| source(text, syntax));
            assert_hidden(&number, &form.replace("SECRET", "a").replace("1234567", "SECRET"), |text| source(text, syntax));
        }
    }

    #[test]
    fn no_form_of_command_shows_a_secret(secret in secrets()) {
        for form in ARGUMENTS.lines().map(|form| form.replace("\\n", "\n")) {
            assert_hidden(&secret, &format!("env|{form}"), command);
            // As a process that sets its title has it.
            assert_hidden(&secret, &format!("worker {}", form.replace('|', " ")), command);
        }
        for program in ["MY_KEY=SECRET", "https://SECRET@host", "ann:SECRET@host"] {
            assert_hidden(&secret, program, command);
        }
    }

    #[test]
    fn no_holder_shows_a_secret(secret in secrets()) {
        assert_hidden(&secret, "'SECRET'", key);
        assert_hidden(&secret, "SECRET", key);
        assert_hidden(&secret, "the traceback of cache['SECRET'][\"it's ] SECRET\"][SECRET].rows", mask_sentence);
    }

    /// A line that changed when its record is read would differ from the one in the report at exit.
    #[test]
    fn masking_twice_changes_nothing(secret in secrets()) {
        for form in ARGUMENTS.lines() {
            let once = command(&format!("env|{}", form.replace("SECRET", &secret)));
            prop_assert_eq!(command(&once), once);
        }
        for (syntax, form) in SOURCES {
            for line in source(&form.replace("SECRET", &secret), syntax).lines() {
                prop_assert_eq!(mask_lone_line(line, syntax), Some(line.to_owned()));
            }
        }
    }

    #[test]
    fn any_text_is_masked_without_a_panic(text in r#"([-"'`#\\{}()\[\]$=:/*!\n 0xé.R]|f"|r#|"""|#if 0\n|#endif|PC)*"#) {
        for (syntax, _) in SOURCES {
            prop_assert_eq!(&String::from_iter(tokens::tokens(&text, syntax).map(|token| token.text)), &text);
            source(&text, syntax);
        }
        for mask in [command, key, mask_sentence] {
            mask(&text.replace(' ', "|"));
        }
    }
}

#[test]
fn ordinary_commands_read_as_written() {
    for line in [
        "python|train.py|--epochs|4321",
        "/opt/conda/bin/python3.12|-u|-m|my_project.finetune|--lr|3e-4|--batch-size=48|--model|gpt2|--seed|1337",
        "torchrun|--nproc-per-node|8|--master-port|29517|scripts/pretrain_moe.py|--config|configs/llama3-8b.yaml",
        "mpirun|-np|4|./heat_solver|4096|0.25|-O3|--devices|0,1,2,3|--data|/scratch/era5|--max-memory=12GiB",
        "python|serve.py|--max-tokens|50257|--dtype|bfloat16|--device|cuda:0|trainer.max_epochs=1234|--no-auth|--fast",
        "julia|--project=.|-t|auto|simulate.jl",
        "sh|-c|CUDA_VISIBLE_DEVICES=0,1 python -m serve --port 8123 > out.log 2>&1 && sleep 5",
        "VLLM::EngineCore",
    ] {
        assert_eq!(command(line), line);
    }
}

#[test]
fn a_masked_command_keeps_its_flags_and_the_names_of_its_files() {
    for (line, expected) in [
        ("serve|-p|4321|-psunshine|--hf-token=abc|HF_TOKEN=abc", "serve|-p|***|-p***|--hf-token=***|HF_TOKEN=***"),
        ("serve|--password|test|--pin=100|db.password=cuda", "serve|--password|***|--pin=***|***"),
        ("python|-c|import torch", "python|-c|***"),
        ("sh|-c|python a.py --name 'train model' --fast", "sh|-c|python a.py --name ***"),
        ("python|/tmp/tmp8f3k2x9q1z/Train.py", "python|***/Train.py"),
    ] {
        assert_eq!(command(line), expected);
    }
}

#[test]
fn ordinary_source_reads_as_written() {
    for (syntax, line) in [
        (Syntax::Python, r#"    x = torch.zeros(4, device="cuda")"#),
        (Syntax::Python, r#"history["loss"].append(x)"#),
        (
            Syntax::Python,
            "y = torch.empty(1 << 20, 4096, 32_000, 49152, pin_memory=True).to('cuda:0') * 1e-5 + 0.044715",
        ),
        (Syntax::Python, r#"model = GPT(vocab_size=50257)(batch["input_ids"], mask=batch['attention_mask'])"#),
        (Syntax::Julia, "push!(kept, CUDA.ones(Float32, 2n, 1024)' * b' .+ 1f0, state[:momentum], 'x')"),
        (Syntax::C, "CHECK(cudaMalloc(&p, n * 1'000'000ULL / 2 & 0xffffff00)); kernel<<<256, 0x400>>>(p, 1.5f);"),
        (Syntax::C, "#pragma omp target map(to: a[0:n])"),
        (Syntax::Rust, r#"let x: &'a [f32] = stream.alloc_zeros::<f32>(1 << 20).expect("out of memory");"#),
    ] {
        assert_eq!(source(line, syntax), line);
    }
}

#[test]
fn code_goes_on_after_what_is_hidden() {
    for (syntax, text, expected) in [
        (Syntax::Python, "a = f('''x\ny''', b)  # c\n# d\ne = 5", "a = f(\"***\"\n, b)\ne = 5"),
        (Syntax::Python, "password = 'test'; pin = 100", "password = \"***\"; pin = ***"),
        (Syntax::Python, "env['DB_PASSWORD'] = 'test'", "env[\"***\"] = \"***\""),
        (Syntax::Julia, "f(#= a #= b =# =#x); password = :sunshine", "f(x); password = :***"),
        (Syntax::C, "#error don't\nf(R\"(a\nb)\", 0x3a);\n#if 0\nx\n#else\ny;\n#endif", "f(R\"(***)\"\n, ***);\ny;"),
    ] {
        assert_eq!(source(text, syntax), expected);
    }
}

#[test]
fn code_in_strings_that_nests_too_deeply_hides_the_rest() {
    assert_eq!(source(&format!("a = {}\nb = 1", "f'{".repeat(100_000)), Syntax::Python), "a = f\"***\"");
}

#[test]
fn a_lone_line_that_may_have_begun_in_a_string_or_a_comment_is_dropped() {
    for (syntax, line) in [
        (Syntax::Python, r#"sunshine""", f(), """a"#),
        (Syntax::Julia, r#"sunshine", f())"#),
        (Syntax::Julia, "sunshine =# f()"),
        (Syntax::C, "sunshine */ f();"),
    ] {
        assert_eq!(mask_lone_line(line, syntax), None);
    }
}

#[test]
fn a_file_of_an_unknown_language_has_no_syntax() {
    assert_eq!(Syntax::of("/app/page.html", Language::Python), None);
    assert_eq!(Syntax::of("/app/main.zig", Language::Native), None);
    assert_eq!(Syntax::of("/app.d/train", Language::Python), Some(Syntax::Python));
    assert_eq!(Syntax::of("<doctest a.b[0]>", Language::Python), Some(Syntax::Python));
}

#[test]
fn ordinary_keys_and_names_read_as_written() {
    for shown in ["'loss'", "'exp_avg_sq'", "'model.layers.0.mlp.weight'", "'token_type_ids'", "4096", "-1", ""] {
        assert_eq!(key(shown), format!("cache[{shown}]"));
        assert_eq!(mask_sentence(&format!("run(): cache[{shown}][…].x")), format!("run(): cache[{shown}][…].x"));
    }
    for name in ["conv2d_bn1", "lengths", "qkv_proj", "MyGPT2LMHeadModel", "_lstm", "größe", "ns::Pool<int>::blocks"]
    {
        assert_eq!(holder(Step::Attribute { name: name.into() }), format!("cache.{name}"));
    }
}

#[test]
fn a_name_that_was_made_of_data_is_hidden() {
    for name in ["hf_QzXvKpLmWnRtYbGhJdFsAcEuIoMq", "user_48151623", "d41d8cd98f00b204e9800998", "ann:pw@host"] {
        assert_eq!(holder(Step::Attribute { name: name.into() }), "cache.***");
    }
    assert_eq!(mask_label("layer", "model.adapters.d41d8cd98f00b204e9800998[…].q"), "model.adapters.***[…].q");
}
