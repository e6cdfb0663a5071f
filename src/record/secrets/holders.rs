//! The paths to what holds memory. Their keys are the program's data, and so may a name be that it made at run time.

use super::MASK;
use super::harmless::{is_harmless_number, is_harmless_text, mask_names, reads_as_name};
use super::tokens::{Kind, Syntax, tokens};
use crate::{Holder, Step};

/// No name that is written in code has these, and `globals()` takes any text.
const SIGNS_OF_DATA: [char; 4] = ['@', '/', '=', '-'];

pub fn mask_holder(mut holder: Holder) -> Holder {
    let paths = holder.paths.iter_mut().chain(&mut holder.also).chain(&mut holder.containers);
    paths.flatten().for_each(mask_step);
    holder
}

fn mask_step(step: &mut Step) {
    match step {
        Step::Item { name } => _ = name.take_if(|key| !is_harmless_key(key)),
        Step::Words { name } => *name = mask_sentence(name),
        Step::Global { name, .. } | Step::Local { name, .. } | Step::Attribute { name } if is_data(name) => {
            *name = MASK.to_owned();
        }
        _ => {}
    }
}

fn is_data(name: &str) -> bool {
    name.contains(SIGNS_OF_DATA) || !reads_as_name(name)
}

/// A holder of format 1, which is only words.
pub fn mask_sentence(sentence: &str) -> String {
    let (mut masked, mut rest) = (String::new(), sentence);
    while let Some((before, after)) = rest.split_once('[') {
        let key = match tokens(after, Syntax::Python).next() {
            Some(token) if matches!(token.kind, Kind::Literal { .. }) => token.text,
            _ => after.split(']').next().unwrap_or(after),
        };
        masked += &format!("{}[{}", mask_names(before), if is_harmless_key(key) { key } else { "…" });
        rest = &after[key.len()..];
    }
    masked + &mask_names(rest)
}

/// As Python writes it. Julia's `Ref` has an empty one.
fn is_harmless_key(key: &str) -> bool {
    match key.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(text) => is_harmless_text(text),
        None => key.is_empty() || is_harmless_number(key.trim_start_matches('-')),
    }
}
