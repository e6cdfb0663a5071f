//! Takes the signatures of the [roll](culeak_record::roll), by which a run knows how many processes began a record.
//! How they end is gathered on the way.

use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{fs, io};

use culeak_record::mounts::Mounts;
use culeak_record::roll::{self, Death, Signature};

use super::endings::Endings;

/// Holds a host's name and a path.
const LONGEST_DATAGRAM: usize = 16 << 10;

#[derive(Default)]
pub struct Heard {
    pub signatures: Vec<Signature>,
    pub endings: Endings,
    /// What is wrong, if others may have signed.
    pub trouble: Option<String>,
}

/// Its socket tells other processes, for as long as it lives, that the run's records are still needed.
pub struct Roll {
    name: String,
    socket: Option<UnixDatagram>,
    listener: Option<JoinHandle<Heard>>,
    /// The folder of records, if other hosts may share it.
    shared_folder: Option<PathBuf>,
}

impl Roll {
    /// It starts a thread. Where a sandbox allows no socket, the records are all that the run has to go by.
    pub fn open(name: &str, folder: &Path) -> io::Result<Self> {
        let socket = roll::address(name).and_then(|address| UnixDatagram::bind_addr(&address)).ok();
        let listen = |socket: &UnixDatagram| {
            let socket = socket.try_clone()?;
            thread::Builder::new().spawn(move || listen_to(&socket))
        };
        let listener = socket.as_ref().map(listen).transpose()?;
        let shared_folder = (!Mounts::read().can_map_in(folder)).then(|| folder.to_owned());
        if let Some(folder) = &shared_folder {
            fs::create_dir(roll::hidden_folder(folder, name))?;
        }
        Ok(Self { name: name.to_owned(), socket, listener, shared_folder })
    }

    pub fn close(&mut self) -> Heard {
        // An empty datagram queues behind the signatures, and ends the listener.
        let end = |socket: &UnixDatagram| socket.send_to_addr(&[], &socket.local_addr()?);
        let listener = self.listener.take().filter(|_| self.socket.iter().any(|socket| end(socket).is_ok()));
        let mut heard = listener.and_then(|listener| listener.join().ok()).unwrap_or_default();
        let Some(folder) = &self.shared_folder else { return heard };
        match roll::signed_from_afar(folder, &self.name) {
            Ok(others) => heard.signatures.extend(others),
            Err(error) => {
                heard.trouble = Some(format!("{} was emptied or removed during the run: {error}", folder.display()));
            }
        }
        heard
    }
}

impl Drop for Roll {
    fn drop(&mut self) {
        self.shared_folder.iter().for_each(|folder| drop(fs::remove_dir_all(roll::hidden_folder(folder, &self.name))));
    }
}

impl Heard {
    fn take(&mut self, datagram: &[u8]) {
        if let Some(death) = Death::from_datagram(datagram) {
            self.endings.hear(death);
        } else if let Some(signature) = Signature::from_datagram(datagram) {
            self.endings.follow(signature.pid, signature.started_at);
            self.signatures.push(signature);
        }
    }
}

fn listen_to(socket: &UnixDatagram) -> Heard {
    let (mut heard, mut datagram) = (Heard::default(), vec![0; LONGEST_DATAGRAM]);
    loop {
        match socket.recv(&mut datagram) {
            Ok(length @ 1..) => heard.take(&datagram[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return heard,
        }
    }
}
