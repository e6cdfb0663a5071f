//! Takes the signatures of the [roll](culeak_record::roll), by which a run knows how many processes began a record.

use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{fs, io};

use culeak_record::mounts::Mounts;
use culeak_record::roll::{self, Signature};

/// Holds a host's name and a path.
const LONGEST_DATAGRAM: usize = 16 << 10;

/// Its socket tells other processes, for as long as it lives, that the run's records are still needed.
pub struct Roll {
    name: String,
    socket: Option<UnixDatagram>,
    listener: Option<JoinHandle<Vec<Signature>>>,
    /// The folder of records, if other hosts may share it.
    shared_folder: Option<PathBuf>,
}

impl Roll {
    /// It starts a thread. Where a sandbox allows no socket, the records are all that the run has to go by.
    pub fn open(name: &str, folder: &Path) -> io::Result<Self> {
        let socket = roll::address(name).and_then(|address| UnixDatagram::bind_addr(&address)).ok();
        let listen = |socket: &UnixDatagram| {
            let socket = socket.try_clone()?;
            thread::Builder::new().spawn(move || take_signatures(&socket))
        };
        let listener = socket.as_ref().map(listen).transpose()?;
        let shared_folder = (!Mounts::read().can_map_in(folder)).then(|| folder.to_owned());
        if let Some(folder) = &shared_folder {
            fs::create_dir(roll::hidden_folder(folder, name))?;
        }
        Ok(Self { name: name.to_owned(), socket, listener, shared_folder })
    }

    /// Those who have signed so far, and what is wrong if others may have.
    pub fn close(&mut self) -> (Vec<Signature>, Option<String>) {
        // An empty datagram queues behind the signatures, and ends the listener.
        let end = |socket: &UnixDatagram| socket.send_to_addr(&[], &socket.local_addr()?);
        let listener = self.listener.take().filter(|_| self.socket.iter().any(|socket| end(socket).is_ok()));
        let mut signatures = listener.and_then(|listener| listener.join().ok()).unwrap_or_default();
        let Some(folder) = &self.shared_folder else { return (signatures, None) };
        match roll::signed_from_afar(folder, &self.name) {
            Ok(others) => signatures.extend(others),
            Err(error) => {
                return (
                    signatures,
                    Some(format!("{} was emptied or removed during the run: {error}", folder.display())),
                );
            }
        }
        (signatures, None)
    }
}

impl Drop for Roll {
    fn drop(&mut self) {
        self.shared_folder.iter().for_each(|folder| drop(fs::remove_dir_all(roll::hidden_folder(folder, &self.name))));
    }
}

fn take_signatures(socket: &UnixDatagram) -> Vec<Signature> {
    let (mut signatures, mut datagram) = (Vec::new(), vec![0; LONGEST_DATAGRAM]);
    loop {
        match socket.recv(&mut datagram) {
            Ok(length @ 1..) => signatures.extend(Signature::from_datagram(&datagram[..length])),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return signatures,
        }
    }
}
