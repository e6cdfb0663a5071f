//! File names with `%p`, `%h`, `%r`, `%q{VAR}` and `%%` in them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culeak_record::Process;

const ACCEPTED: &str = "a file name, in which % begins %p (pid), %h (host), %r (rank), %q{VARIABLE} or %%";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileName(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Byte(u8),
    Pid,
    Host,
    Rank,
    Variable(OsString),
}

impl FileName {
    pub(super) fn parse(value: &OsStr) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = value.as_bytes().trim_ascii();
        loop {
            let (part, length) = match rest {
                [] => return Ok(Self(parts)),
                // A shell leaves the tilde in `--json=~/report.json`.
                [b'~', b'/', ..] if parts.is_empty() => (Part::Variable("HOME".into()), 1),
                [b'%', b'p', ..] => (Part::Pid, 2),
                [b'%', b'h', ..] => (Part::Host, 2),
                [b'%', b'r', ..] => (Part::Rank, 2),
                [b'%', b'%', ..] => (Part::Byte(b'%'), 2),
                [b'%', b'q', b'{', name @ ..] => {
                    let end = name.iter().position(|&byte| byte == b'}').filter(|&end| end > 0).ok_or(ACCEPTED)?;
                    (Part::Variable(OsStr::from_bytes(&name[..end]).into()), end + 4)
                }
                [b'%', ..] => return Err(ACCEPTED.to_owned()),
                [byte, ..] => (Part::Byte(*byte), 1),
            };
            parts.push(part);
            rest = &rest[length..];
        }
    }

    /// A process without a rank is rank 0, and a relative name starts from the folder in which the process did.
    pub fn expand(&self, process: &Process) -> PathBuf {
        let mut name = OsString::new();
        for part in &self.0 {
            match part {
                Part::Byte(byte) => name.push(OsStr::from_bytes(&[*byte])),
                Part::Pid => name.push(process.pid.to_string()),
                Part::Host => name.push(&process.host),
                Part::Rank => name.push(process.rank.unwrap_or(0).to_string()),
                Part::Variable(variable) => name.push(env::var_os(variable).unwrap_or_default()),
            }
        }
        Path::new(&process.directory).join(name)
    }
}
