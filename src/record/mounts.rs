//! Which folders can hold a record that a process is writing.
//!
//! A record is a shared mapping, and the program's own threads store into it. Once the kernel has written a page out, the
//! next store to that page has to ask the file system first. A network file system may then keep the thread waiting for as
//! long as its server is away. One that copies on write needs a new block, whatever was reserved, and on a full disk the
//! process dies of SIGBUS. Only file systems that are known to do neither get the mapping; the rest get
//! [copies](crate::copies).

use std::fs;
use std::path::{Component, Path, PathBuf};

/// They are local, and write a block where it lies. An overlay nearly always has one of the others on top.
const OVERWRITING: [&str; 8] = ["ext2", "ext3", "ext4", "xfs", "tmpfs", "ramfs", "rootfs", "overlay"];
/// The kernel's limit.
const MOST_LINKS: usize = 40;

/// Each mount point and whether it is safe, in the order of mounting.
pub struct Mounts(Vec<(PathBuf, bool)>);

impl Mounts {
    pub fn read() -> Self {
        let _plugs = crate::plug_closed_streams();
        Self::parse(&String::from_utf8_lossy(&fs::read("/proc/self/mountinfo").unwrap_or_default()))
    }

    fn parse(table: &str) -> Self {
        let mount = |line: &str| {
            let (point, kind) = (line.split(' ').nth(4)?, line.split_once(" - ")?.1.split(' ').next()?);
            let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
            let point = escapes.iter().fold(point.to_owned(), |point, (escape, plain)| point.replace(escape, plain));
            Some((point.into(), OVERWRITING.contains(&kind)))
        };
        Self(table.lines().filter_map(mount).collect())
    }

    /// `folder` is absolute, and need not exist. No other file system than a safe one is asked about it, since one that
    /// has stalled would not answer.
    pub fn can_map_in(&self, folder: &Path) -> bool {
        let mut path = folder.to_owned();
        for _ in 0..MOST_LINKS {
            match self.follow_first_link(&path) {
                Some(target) => path = target,
                None => break,
            }
        }
        self.is_safe(&path)
    }

    fn follow_first_link(&self, path: &Path) -> Option<PathBuf> {
        let (mut walked, mut rest) = (PathBuf::new(), path.components());
        while let Some(component) = rest.next() {
            if component == Component::ParentDir {
                walked.pop();
                return Some(walked.join(rest));
            }
            walked.push(component);
            if self.is_safe(&walked)
                && let Ok(target) = fs::read_link(&walked)
            {
                return Some(walked.with_file_name("").join(target).join(rest));
            }
        }
        None
    }

    /// A path on no listed mount, as in a chroot, is taken to be on a local disk.
    fn is_safe(&self, path: &Path) -> bool {
        let around = self.0.iter().filter(|(point, _)| path.starts_with(point));
        around.max_by_key(|(point, _)| point.as_os_str().len()).is_none_or(|(_, is_safe)| *is_safe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_and_latest_mount_decides_also_through_links() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/shared data/ann", folder.path().join("scratch")).unwrap();
        let mounts = Mounts::parse(
            "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n\
             2 1 0:5 / /shared\\040data rw shared:1 - nfs4 server:/data rw\n\
             3 2 0:6 / /shared\\040data/fast rw - tmpfs none rw\n\
             4 1 0:7 / /home rw - xfs /dev/sdb1 rw\n\
             5 4 0:8 / /home rw - btrfs /dev/sdc1 rw\n",
        );
        for safe in ["/records", "/shared data/fast/records", "/shared", "/home/../records"] {
            assert!(mounts.can_map_in(Path::new(safe)), "{safe}");
        }
        for other in ["/shared data/records".into(), "/home/ann".into(), folder.path().join("scratch/records")] {
            assert!(!mounts.can_map_in(&other), "{other:?}");
        }
    }
}
