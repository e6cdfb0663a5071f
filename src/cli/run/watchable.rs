//! Tells from a program's file whether the loader will preload the library into it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use object::Endianness;
use object::elf::{FileHeader32, FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use rustix::fs::{Access, StatVfsMountFlags, access, getxattr, statvfs};
use rustix::process::{getgid, getuid};

/// A program's headers, and the name of its loader, lie at its start.
const HEAD_BYTES: u64 = 64 << 10;
/// The kernel's limit.
const MOST_INTERPRETERS: usize = 5;

pub struct Obstacle {
    file: PathBuf,
    /// The script that `file` is the interpreter of.
    script: Option<PathBuf>,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Static,
    Privileged,
    OtherProcessor,
    OtherLibc,
}

pub fn obstacle(program: &OsStr) -> Option<Obstacle> {
    let first = locate(program)?;
    let mut file = first.clone();
    for _ in 0..MOST_INTERPRETERS {
        let head = head(&file);
        let Some(line) = head.strip_prefix(b"#!") else {
            let cause = cause(&file, &head)?;
            return Some(Obstacle { script: Some(first).filter(|first| *first != file), file, cause });
        };
        file = interpreter(line)?;
    }
    None
}

fn locate(program: &OsStr) -> Option<PathBuf> {
    let runs = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    if program.as_bytes().contains(&b'/') {
        return Some(program.into()).filter(runs);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(runs)
}

/// Empty for a program that may be run but not read.
fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    head
}

/// `line` follows the `#!`.
fn interpreter(line: &[u8]) -> Option<PathBuf> {
    let line = line.split(|&byte| byte == b'\n').next()?;
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let first = words.next()?;
    let after_env = || words.find(|word| !word.starts_with(b"-") && !word.contains(&b'='));
    locate(OsStr::from_bytes(first.ends_with(b"/env").then(after_env).unwrap_or(Some(first))?))
}

fn cause(path: &Path, head: &[u8]) -> Option<Cause> {
    if gains_privileges(path) {
        return Some(Cause::Privileged);
    }
    let Ok(header) = FileHeader64::<Endianness>::parse(head) else {
        return FileHeader32::<Endianness>::parse(head).ok().map(|_| Cause::OtherProcessor);
    };
    let endian = header.endian().ok()?;
    let ours = if cfg!(target_arch = "aarch64") { object::elf::EM_AARCH64 } else { object::elf::EM_X86_64 };
    if header.e_machine(endian) != ours {
        return Some(Cause::OtherProcessor);
    }
    let is_loader = |name: &[u8]| name.starts_with(b"ld-") || name.starts_with(b"ld.so");
    match header.program_headers(endian, head).ok()?.iter().find(|segment| segment.p_type(endian) == PT_INTERP) {
        None => (!is_loader(path.file_name()?.as_bytes())).then_some(Cause::Static),
        Some(segment) => {
            let loader = String::from_utf8_lossy(segment.interpreter(endian, head).ok()??);
            ["ld-musl", "ld-uClibc", "ld64-uClibc"].iter().any(|name| loader.contains(name)).then_some(Cause::OtherLibc)
        }
    }
}

fn gains_privileges(path: &Path) -> bool {
    let (Ok(file), Ok(mount)) = (fs::metadata(path), statvfs(path)) else { return false };
    let changes_user = file.mode() & 0o4000 != 0 && file.uid() != getuid().as_raw();
    let changes_group = file.mode() & 0o2010 == 0o2010 && file.gid() != getgid().as_raw();
    let has_capabilities = !getuid().is_root() && getxattr(path, "security.capability", &mut [0_u8; 64]).is_ok();
    (changes_user || changes_group || has_capabilities) && !mount.f_flag.contains(StatVfsMountFlags::NOSUID)
}

impl Obstacle {
    /// Another libc's loader refuses to start the program if it cannot load the library.
    pub fn forbids_preloading(&self) -> bool {
        self.cause == Cause::OtherLibc
    }

    pub fn remedy(&self) -> String {
        match self.cause {
            Cause::Static => "link it without -static; a static CUDA runtime is no obstacle".to_owned(),
            Cause::Privileged => "run culeak as that user, as in: sudo culeak run -- PROGRAM".to_owned(),
            Cause::OtherProcessor => "use a culeak that was built for the program's processor".to_owned(),
            Cause::OtherLibc => "use a build of the program for glibc, which NVIDIA's driver needs too".to_owned(),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            Cause::Static => "it is linked statically; the programs that it starts can be",
            Cause::Privileged => "it is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD",
            Cause::OtherProcessor => "it is built for another processor",
            Cause::OtherLibc => "it is built for another libc than glibc",
        };
        let role = self.script.as_ref().map(|script| format!(", the interpreter of {},", script.display()));
        write!(formatter, "{}{} cannot be watched: {cause}", self.file.display(), role.unwrap_or_default())
    }
}
