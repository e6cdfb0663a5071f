//! The entries of a record that is being copied. It may be an earlier release's, which kept more of the program's text.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::holders::mask_sentence;
use super::{LAYER, mask_command, mask_holder, mask_label};
use crate::layout::{LabelWords, Tag, Words};
use crate::read::entries::Entry;
use crate::{Names, Process};

/// The tail that each entry has in the copy. Source text is left out: it takes a whole snapshot to mask that.
pub fn masked_tails(entries: &[Entry]) -> Vec<Vec<u8>> {
    let (layers, mut texts) = (texts_of_layers(entries), 0..);
    let tail_of = |entry: &Entry| match Tag::from_repr(entry.head.tag) {
        Some(Tag::Process) => {
            mask_json(entry, |process: Process| Process { command: mask_command(&process.command), ..process })
        }
        Some(Tag::Holder) => mask_json(entry, mask_holder),
        Some(Tag::HolderText) => mask_sentence(&entry.text()).into(),
        Some(Tag::Names) => mask_json(entry, |names: Names| Names { sources: Default::default(), ..names }),
        Some(Tag::Text) if texts.next().is_some_and(|id| layers.contains(&id)) => {
            mask_label(LAYER, &entry.text()).into()
        }
        _ => entry.tail(),
    };
    entries.iter().map(tail_of).collect()
}

/// What needs no mask keeps the members that only a later release knows. What cannot be read becomes empty, and stays damage.
fn mask_json<T: Clone + PartialEq + Serialize + DeserializeOwned>(entry: &Entry, mask: fn(T) -> T) -> Vec<u8> {
    let tail = entry.tail();
    let Ok(value) = serde_json::from_slice::<T>(&tail) else { return Vec::new() };
    let masked = mask(value.clone());
    if masked == value { tail } else { serde_json::to_vec(&masked).unwrap_or_default() }
}

fn texts_of_layers(entries: &[Entry]) -> HashSet<u64> {
    let with_tag = |tag: Tag| entries.iter().filter(move |entry| entry.head.tag == tag as u16);
    let key = with_tag(Tag::Text).position(|text| text.text() == LAYER);
    let labels = with_tag(Tag::Label).filter_map(|label| LabelWords::view(label.fields));
    labels.filter(|label| Some(label.key.get() as usize) == key).map(|label| label.value.get()).collect()
}
