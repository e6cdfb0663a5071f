//! Reads the process's own memory through the kernel, so that no address can fault, whatever other threads do meanwhile.
//!
//! Most blocks are small and lie beside the last one, so whole pages are read and kept. Pages that the program never touched
//! hold no pointer and are passed over: reading them would take time, page tables and, if they are shared, memory.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memmap2::MmapMut;

use crate::guest::{heap, page_bytes};

pub const WORD: usize = size_of::<usize>();
/// The smallest page of any machine that we run on.
const LINE: usize = 4096;
const LINES: usize = 256;
const NO_LINE: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    /// What `brk` gives.
    Break,
    MainStack,
    Anonymous,
    /// Writable, so the program may keep pointers there.
    File,
    /// A device, whose reading could have side effects, or what the program cannot have written.
    Other,
}

pub struct Region {
    pub range: Range<usize>,
    pub backing: Backing,
}

pub struct Memory {
    /// The readable mappings, in rising order.
    pub regions: Vec<Region>,
    /// Those of the library's own heap, which has every address.
    pub ours: Vec<Range<usize>>,
    pid: libc::pid_t,
    page_map: Option<File>,
    line_starts: Vec<usize>,
    lines: Vec<usize>,
}

impl Memory {
    pub fn open() -> Option<Self> {
        let lines = vec![0; LINES * LINE / WORD];
        let maps = fs::read("/proc/self/maps").ok()?;
        let ours = heap::MAPPINGS.all()?.collect();
        let regions = String::from_utf8_lossy(&maps).lines().filter_map(region).collect();
        let (pid, page_map) = (std::process::id() as libc::pid_t, File::open("/proc/self/pagemap").ok());
        let memory = Self { regions, ours, pid, page_map, line_starts: vec![NO_LINE; LINES], lines };
        let known = 1_usize;
        (memory.words_at(&raw const known as usize) == Some([known])).then_some(memory)
    }

    pub fn region(&self, address: usize) -> Option<&Region> {
        let next = self.regions.partition_point(|region| region.range.end <= address);
        self.regions.get(next).filter(|region| region.range.contains(&address))
    }

    /// The word that the address lies in.
    pub fn word(&mut self, address: usize) -> Option<usize> {
        Some(self.line(address)?[address % LINE / WORD])
    }

    /// For words whose neighbours will not be wanted.
    pub fn words_at<const N: usize>(&self, address: usize) -> Option<[usize; N]> {
        let mut words = [0; N];
        (copy(self.pid, address, &mut words) == N).then_some(words)
    }

    /// Fills `words` from an aligned address on, with zeros for what cannot be read.
    pub fn read(&mut self, start: usize, words: &mut [usize]) {
        let mut done = if size_of_val(words) > LINE { copy(self.pid, start, words) } else { 0 };
        while done < words.len() {
            let address = start + done * WORD;
            let count = (words.len() - done).min((LINE - address % LINE) / WORD);
            match self.line(address) {
                Some(line) => words[done..done + count].copy_from_slice(&line[address % LINE / WORD..][..count]),
                None => words[done..done + count].fill(0),
            }
            done += count;
        }
    }

    /// The first run of pages in the range that have been touched. Of a long run, only the first 2 MiB or more.
    pub fn first_touched(&self, range: Range<usize>) -> Option<Range<usize>> {
        const PAGES_AT_ONCE: usize = 512;
        const PRESENT_OR_SWAPPED: u64 = 3 << 62;
        let is_touched = |entry: &[u8; 8]| u64::from_ne_bytes(*entry) & PRESENT_OR_SWAPPED != 0;
        let (page, mut buffer) = (page_bytes(), [[0; 8]; PAGES_AT_ONCE]);
        let mut start = range.start;
        while start < range.end {
            let first_page = start / page;
            let entries = &mut buffer[..PAGES_AT_ONCE.min(range.end.div_ceil(page) - first_page)];
            let Some(page_map) = &self.page_map else { return Some(start..range.end) };
            if page_map.read_exact_at(entries.as_flattened_mut(), first_page as u64 * 8).is_err() {
                return Some(start..range.end);
            }
            let untouched = entries.iter().take_while(|entry| !is_touched(entry)).count();
            if untouched == 0 {
                let touched = entries.iter().take_while(|entry| is_touched(entry)).count();
                return Some(start..range.end.min((first_page + touched) * page));
            }
            start = (first_page + untouched) * page;
        }
        None
    }

    fn line(&mut self, address: usize) -> Option<&[usize]> {
        let (start, slot) = (address & !(LINE - 1), address / LINE % LINES);
        let line = &mut self.lines[slot * LINE / WORD..][..LINE / WORD];
        if self.line_starts[slot] != start {
            self.line_starts[slot] = if copy(self.pid, start, line) == line.len() { start } else { NO_LINE };
        }
        (self.line_starts[slot] == start).then_some(line)
    }
}

/// What the scan must leave to the library's heap, whose failure would end the recording. `None` if there is not that much.
pub fn headroom() -> Option<MmapMut> {
    MmapMut::map_anon(8 << 20).ok()
}

/// Returns how many words could be read.
fn copy(pid: libc::pid_t, from: usize, words: &mut [usize]) -> usize {
    let to = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(words) };
    let from = libc::iovec { iov_base: from as *mut _, ..to };
    // SAFETY: the kernel writes at most the length of `words`, and checks the other range itself.
    let bytes = unsafe { libc::process_vm_readv(pid, &to, 1, &from, 1, 0) };
    usize::try_from(bytes).unwrap_or(0) / WORD
}

fn region(line: &str) -> Option<Region> {
    let mut fields = line.split_ascii_whitespace();
    let (start, end) = fields.next()?.split_once('-')?;
    let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
    let access = fields.next().filter(|access| access.starts_with('r'))?;
    let name = fields.nth(3).unwrap_or_default();
    let is_device = name.starts_with("/dev/") && name != "/dev/zero" && !name.starts_with("/dev/shm/");
    let backing = match name {
        "[heap]" => Backing::Break,
        "[stack]" => Backing::MainStack,
        _ if name.is_empty() || name.starts_with("[anon") => Backing::Anonymous,
        _ if name.starts_with('/') && !is_device && access.starts_with("rw") => Backing::File,
        _ => Backing::Other,
    };
    Some(Region { range, backing })
}
