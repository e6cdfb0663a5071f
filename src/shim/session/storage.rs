//! Where this process's record is kept: in the folder that the settings name, or copied there.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use culeak_record::mounts::Mounts;
use culeak_record::{Contents, Process, Writer, copies, folder, roll};
use culeak_report::Settings;

use super::Startup;
use super::copier::{Copier, Job};
use crate::guest::output::complain;

pub struct Storage {
    pub contents: &'static Contents,
    folder: Folder,
    mapped_file: Option<PathBuf>,
    copier: Option<&'static Copier>,
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    is_default: bool,
}

impl Folder {
    pub fn prepare(&self) -> io::Result<&Path> {
        if self.is_default {
            folder::prepare_default(&self.path)?;
        } else {
            DirBuilder::new().recursive(true).mode(0o777).create(&self.path)?;
        }
        Ok(&self.path)
    }
}

impl Storage {
    pub fn open(settings: &Settings, process: &Process) -> io::Result<(Self, Writer)> {
        let path = match &settings.dir {
            Some(name) => name.expand(process),
            None => Startup::get().directory.join(folder::default_path()),
        };
        let (folder, mounts) = (Folder { path, is_default: settings.dir.is_none() }, Mounts::read());
        let needs_copies = !mounts.can_map_in(&folder.path);
        let writer = if needs_copies {
            match copies::prepare_originals(&mounts) {
                Ok(local) => Writer::create_original(Ok(&local), process)?,
                Err(error) => Writer::create_original(Err(error), process)?,
            }
        } else {
            Writer::create(folder.prepare(), process)?
        };
        let (contents, mapped_file) = (writer.contents(), writer.path().map(Path::to_owned));
        let distant_runs = roll::sign(process, mapped_file.as_deref());
        let copier = needs_copies.then(|| {
            let (folder, process, original) = (folder.clone(), process.clone(), mapped_file.clone());
            Copier::start(Job { contents, folder, process, original, distant_runs })
        });
        Ok((Self { contents, folder, mapped_file, copier }, writer))
    }

    /// Where a report can read the record later.
    pub fn path(&self) -> Option<&Path> {
        self.copier.and_then(Copier::last_copy).or(self.mapped_file.as_deref())
    }

    /// Once the process's end is in the record. It is safe in a signal handler, and does nothing a second time.
    pub fn finish(&self) {
        if self.copier.is_some_and(|copier| !copier.is_ending() && !copier.finish()) {
            let (folder, kept) = (&self.folder.path, self.mapped_file.as_deref().unwrap_or(Path::new("no file")));
            complain(format_args!("cannot make the record's last copy in {folder:?}. The whole record is in {kept:?}"));
        }
    }

    /// `file_error` is the writer's.
    pub fn complain_of(&self, file_error: Option<io::Error>) {
        let folder = &self.folder.path;
        match (file_error, self.copier) {
            (Some(error), None) => complain(format_args!(
                "cannot keep a record in {folder:?}: {error}. It stays in memory, so only the report at exit is whole; \
                 CULEAK_DIR names another folder"
            )),
            (Some(error), Some(_)) => complain(format_args!(
                "cannot keep a record on a local disk: {error}. It stays in memory, so a kill loses what the latest copy \
                 in {folder:?} lacks; TMPDIR names another folder"
            )),
            (None, _) => {}
        }
        if let Some(error) = self.copier.and_then(Copier::take_first_error) {
            complain(format_args!("cannot copy the record to {folder:?}, and will go on trying: {error}"));
        }
    }
}
