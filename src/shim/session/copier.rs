//! The thread that makes the [copies](culeak_record::copies) of a record whose folder may stall or fill up.
//!
//! It alone touches that folder. It reads the record without a lock, so however long it is kept waiting, the program's
//! threads are not.

use std::ffi::{c_int, c_uint, c_void};
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, io};

use culeak_record::copies::{Destination, INTERVAL};
use culeak_record::{Contents, Process, roll};

use super::storage::Folder;
use crate::guest::{Flag, contain, signals};

/// The program's exit waits no longer than this for the last copy.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A large record is copied less often, so that copying takes a hundredth of the time. One stall must not end it, though.
const REST_PER_COPY: u32 = 100;
const LONGEST_REST: Duration = Duration::from_secs(60);

const NO_ERROR: i32 = 0;
const ERROR_WAS_TOLD: i32 = -1;

pub struct Job {
    pub contents: &'static Contents,
    pub folder: Folder,
    pub process: Process,
    pub original: Option<PathBuf>,
    /// The runs on other hosts whose rolls are yet to be signed.
    pub distant_runs: Vec<String>,
}

pub struct Copier {
    job: Job,
    is_ending: Flag,
    has_ended: Flag,
    last_copy: OnceLock<PathBuf>,
    /// An `errno`.
    first_error: AtomicI32,
}

impl Copier {
    pub fn start(job: Job) -> &'static Self {
        extern "C" fn body(copier: *mut c_void) -> *mut c_void {
            // SAFETY: the pointer is to the copier below, which is never freed.
            let copier = unsafe { &*copier.cast::<Copier>() };
            contain(|| copier.run());
            copier.has_ended.raise();
            std::ptr::null_mut()
        }
        let (is_ending, has_ended, last_copy, first_error) = Default::default();
        let copier = &*Box::leak(Box::new(Self { job, is_ending, has_ended, last_copy, first_error }));
        if let Err(error) = signals::spawn(body, std::ptr::from_ref(copier).cast_mut().cast()) {
            copier.note_error(&error);
            copier.has_ended.raise();
        }
        copier
    }

    /// Returns whether the last copy was made.
    pub fn finish(&self) -> bool {
        self.is_ending.raise();
        self.has_ended.wait(LONGEST_WAIT) && self.last_copy().is_some()
    }

    pub fn is_ending(&self) -> bool {
        self.is_ending.is_raised()
    }

    pub fn last_copy(&self) -> Option<&Path> {
        self.last_copy.get().map(PathBuf::as_path)
    }

    pub fn take_first_error(&self) -> Option<io::Error> {
        let take = |error| (error > NO_ERROR).then_some(ERROR_WAS_TOLD);
        self.first_error.fetch_update(Relaxed, Relaxed, take).ok().map(io::Error::from_raw_os_error)
    }

    fn note_error(&self, error: &io::Error) {
        let _ =
            self.first_error.compare_exchange(NO_ERROR, error.raw_os_error().unwrap_or(libc::EIO), Relaxed, Relaxed);
    }

    fn run(&self) {
        leave_the_programs_descriptors();
        let Job { contents, folder, process, original, distant_runs } = &self.job;
        for run in distant_runs {
            // If this fails, the record itself is all that tells the run of us.
            let _ = roll::sign_from_afar(process, run, &folder.path);
        }
        let mut destination = Destination { folder: folder.path.clone(), pid: process.pid, path: None };
        let mut copied_digest = None;
        loop {
            let (began, is_last, digest) = (Instant::now(), self.is_ending.is_raised(), digest_of(contents));
            if is_last || copied_digest != Some(digest) {
                let copied = self.copy_to(&mut destination).inspect_err(|error| self.note_error(error));
                copied_digest = copied.ok().map(|()| digest);
            }
            if is_last {
                break;
            }
            self.is_ending.wait((began.elapsed() * REST_PER_COPY).clamp(INTERVAL, LONGEST_REST));
        }
        if let (Some(path), Some(_)) = (destination.path, copied_digest) {
            self.last_copy.get_or_init(|| path);
            original.iter().for_each(|original| drop(fs::remove_file(original)));
        }
    }

    fn copy_to(&self, destination: &mut Destination) -> io::Result<()> {
        let _plugs = culeak_record::plug_closed_streams();
        if destination.path.is_none() || !destination.folder.exists() {
            self.job.folder.prepare()?;
        }
        destination.replace(|out| self.job.contents.write_to(out))
    }
}

/// An idle server's record is not written again and again.
fn digest_of(contents: &Contents) -> u64 {
    let mut hasher = std::hash::BuildHasher::build_hasher(&foldhash::fast::FixedState::default());
    contents.words().for_each(|word| hasher.write_u64(word));
    hasher.finish()
}

/// Gives this thread a table of descriptors of its own, and an empty one. Otherwise a program that closes all of its
/// descriptors and opens others could get our copy written into its file.
fn leave_the_programs_descriptors() {
    // SAFETY: the calls take only numbers, and close descriptors only in a table that no other thread has.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 0, c_uint::MAX, libc::CLOSE_RANGE_UNSHARE) == 0 {
            return;
        }
        // Before Linux 5.9.
        let listed = format!("/proc/self/task/{}/fd", libc::syscall(libc::SYS_gettid));
        if Path::new(&listed).exists() && libc::unshare(libc::CLONE_FILES) == 0 {
            let entries = fs::read_dir(listed).into_iter().flatten().flatten();
            let open: Vec<c_int> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
            open.into_iter().for_each(|descriptor| _ = libc::close(descriptor));
        }
    }
}
