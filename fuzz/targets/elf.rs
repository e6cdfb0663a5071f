//! The input is a shared library's file, laid out as the loader would, and then asked all that the library asks.

#![no_main]

#[allow(dead_code)]
#[path = "../../src/shim/loader/elf.rs"]
mod elf;

use std::hint::black_box;

const BASE: usize = 0x7f00_0000_0000;
const PROGRAM_HEADER_BYTES: usize = 56;
const PT_LOAD: u8 = 1;
const PT_DYNAMIC: u8 = 2;
const PT_NOTE: u8 = 4;

struct Segment<'a> {
    kind: u8,
    address: usize,
    bytes: &'a [u8],
    alignment: usize,
}

fn segments(file: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let headers = file.get(64..).unwrap_or_default().as_chunks::<PROGRAM_HEADER_BYTES>().0;
    headers.iter().take(12).filter_map(|header| {
        let field = |index: usize| usize::from_le_bytes(header.as_chunks().0[index]);
        let bytes = file.get(field(1)..)?.get(..field(4))?;
        Some(Segment { kind: header[0], address: BASE.wrapping_add(field(2)), bytes, alignment: field(6) })
    })
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let of_kind = |kind| segments(file).filter(move |segment| segment.kind == kind);
    let mut image = elf::Image { base: BASE, ..Default::default() };
    for (slot, segment) in image.segments.iter_mut().zip(of_kind(PT_LOAD)) {
        *slot = (segment.address, segment.bytes);
    }
    black_box(of_kind(PT_NOTE).find_map(|notes| elf::build_id(notes.bytes, notes.alignment)));

    let Some(tables) = of_kind(PT_DYNAMIC).find_map(|dynamic| elf::Tables::new(&image, dynamic.address)) else {
        return;
    };
    black_box((tables.soname(), tables.needed().count(), tables.references(Some).count()));
    for name in [&b"shapes"[..], b"cuMemAlloc_v2", b""] {
        black_box(tables.lookup(name, elf::gnu_hash(name)));
    }
});
