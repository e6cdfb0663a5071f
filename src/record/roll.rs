//! The roll of a `culeak run`: who began a record, known apart from the records themselves.
//!
//! A record can be removed, or never reach a full disk. Were the folder all that `run` had to go by, it would then pass a
//! process that nobody checked. So each process signs as it begins its record:
//!
//! - On the run's own host it sends a datagram to a socket of the run's. The socket's name is abstract, so it needs no
//!   disk and nothing can remove it. It also shows whether the run is still going.
//! - From any other host it makes an empty file in a hidden folder of the run's, beside the records.
//!
//! The socket also takes a parent's word of a [`Death`].

mod unrecorded;

use std::fs::{self, File};
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::unrecorded::{Event, Unrecorded};
use crate::Process;

/// The kernel queues few datagrams, so a sender may have to wait for the run to take some.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub host: String,
    pub pid: u32,
    pub started_at: u64,
    /// The file that the process writes to, if it has one and is on the run's host.
    pub record: Option<String>,
}

impl Signature {
    pub fn of(process: &Process, record: Option<&Path>) -> Self {
        let record = record.map(|path| path.to_string_lossy().into());
        Self { host: process.host.clone(), pid: process.pid, started_at: process.started_at, record }
    }

    pub fn from_datagram(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    fn from_file_name(name: &str) -> Option<Self> {
        let mut parts = name.splitn(3, '.');
        let (started_at, pid) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { host: parts.next()?.into(), pid, started_at, record: None })
    }
}

/// A signal has ended a child of the sender's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    pub pid: u32,
    pub signal: i32,
}

impl Death {
    /// No signature starts with it.
    const FIRST_BYTE: u8 = 0;

    /// It does not allocate.
    pub fn to_datagram(self) -> [u8; 6] {
        let mut datagram = [Self::FIRST_BYTE, self.signal as u8, 0, 0, 0, 0];
        datagram[2..].copy_from_slice(&self.pid.to_le_bytes());
        datagram
    }

    pub fn from_datagram(bytes: &[u8]) -> Option<Self> {
        let [Self::FIRST_BYTE, signal, pid @ ..] = bytes else { return None };
        Some(Self { pid: u32::from_le_bytes(pid.try_into().ok()?), signal: (*signal).into() })
    }
}

/// `run` is one run's own name, without those of the runs around it.
pub fn address(run: &str) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("culeak/{run}"))
}

pub fn hidden_folder(records: &Path, run: &str) -> PathBuf {
    records.join(format!(".roll-{run}"))
}

/// Signs with each of the process's runs that is on this host. Returns the names of the others.
pub fn sign(process: &Process, record: Option<&Path>) -> Vec<String> {
    let _plugs = crate::plug_closed_streams();
    let signature = Signature::of(process, record);
    let send = |run: &str| {
        let socket = connect(run)?;
        socket.set_write_timeout(Some(LONGEST_WAIT))?;
        socket.send(&serde_json::to_vec(&signature)?)
    };
    runs_of(process).filter(|run| send(run).is_err()).map(str::to_owned).collect()
}

pub fn sign_from_afar(process: &Process, run: &str, records: &Path) -> io::Result<()> {
    let name = format!("{}.{}.{}", process.started_at, process.pid, process.host);
    File::create(hidden_folder(records, run).join(name)).map(drop)
}

pub fn signed_from_afar(records: &Path, run: &str) -> io::Result<Vec<Signature>> {
    let names = fs::read_dir(hidden_folder(records, run))?.flatten().map(|entry| entry.file_name());
    Ok(names.filter_map(|name| Signature::from_file_name(&name.to_string_lossy())).collect())
}

/// Whether a run on this host has yet to report on the process.
pub fn is_awaited(process: &Process) -> bool {
    runs_of(process).any(|run| connect(run).is_ok())
}

fn runs_of(process: &Process) -> impl Iterator<Item = &str> {
    process.run.iter().flat_map(|names| names.split_terminator('/'))
}

fn connect(run: &str) -> io::Result<UnixDatagram> {
    let socket = UnixDatagram::unbound()?;
    socket.connect_addr(&address(run)?)?;
    Ok(socket)
}
