//! What a volume can be relied on for: events, which other machines' writes do not cause, and link counts.

use std::path::Path;

#[cfg(target_os = "linux")]
pub(super) fn is_remote(path: &Path) -> bool {
    const MAGIC_NUMBERS: &[u32] = &[
        0x0000_6969, // NFS
        0x0000_517b, // SMB
        0xfe53_4d42, // SMB2
        0xff53_4d42, // CIFS
        0x6573_5546, // FUSE, and virtiofs
        0x0102_1997, // 9P
        0x0bd0_0bd0, // Lustre
        0x4750_4653, // GPFS
        0x00c3_6400, // Ceph
        0x5346_414f, // OpenAFS
        0x6b41_4653, // kAFS
        0x5dca_2df5, // sdcardfs
        0x6a65_6a63, // Docker Desktop
        0x786f_4256, // VirtualBox shared folders
    ];
    rustix::fs::statfs(path).is_ok_and(|volume| MAGIC_NUMBERS.contains(&(volume.f_type as u32)))
}

#[cfg(target_os = "macos")]
pub(super) fn is_remote(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|volume| {
        let is_fuse = volume.f_fstypename.map(|letter| letter as u8).windows(4).any(|part| part == b"fuse");
        is_fuse || volume.f_flags & libc::MNT_LOCAL as u32 == 0
    })
}

/// The real path of a mapped drive names its share. A cloud's drive has a letter, and another file system.
#[cfg(windows)]
pub(super) fn is_remote(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;
    use std::path::{Component, Prefix};
    use std::ptr::null_mut as none;
    use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, GetVolumeInformationByHandleW};

    let Some(Component::Prefix(prefix)) = path.components().next() else { return true };
    let (Prefix::Disk(_) | Prefix::VerbatimDisk(_)) = prefix.kind() else { return true };
    let opened = std::fs::File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path);
    let (Ok(folder), mut name) = (opened, [0u16; 16]) else { return true };
    // SAFETY: the handle is open, and `name` has the length that is given. The other answers may be left out.
    unsafe {
        GetVolumeInformationByHandleW(folder.as_raw_handle(), none(), 0, none(), none(), none(), name.as_mut_ptr(), 16)
    };
    !matches!(String::from_utf16_lossy(&name).trim_end_matches('\0'), "NTFS" | "ReFS")
}

/// A watch on Windows holds its directory open, which stops others from renaming the parents. So every volume polls.
pub(super) fn needs_polling(path: &Path) -> bool {
    cfg!(windows) || is_remote(path)
}

/// Whether events in the two folders come in the order of their causes. FSEvents has a log for each volume.
#[cfg(unix)]
pub(super) fn keeps_order_with(folder: &Path, other: &Path) -> bool {
    let volume = |folder| rustix::fs::stat(folder).ok().map(|found| found.st_dev);
    volume(folder) == volume(other)
}

#[cfg(windows)]
pub(super) fn keeps_order_with(_: &Path, _: &Path) -> bool {
    true
}

/// A test for readable directories that have no subdirectories, several times cheaper than listing them. On the
/// file systems that keep to the tradition, such a directory has exactly two links.
#[cfg(target_os = "linux")]
pub(super) fn leaf_test(top: &Path) -> impl Fn(&Path) -> bool + use<> {
    use rustix::fs::{Access, access, lstat, statfs};
    const EXT4_XFS_TMPFS: [u32; 3] = [0xef53, 0x5846_5342, 0x0102_1994];
    let counts_links = statfs(top).is_ok_and(|volume| EXT4_XFS_TMPFS.contains(&(volume.f_type as u32)));
    let device = lstat(top).ok().filter(|_| counts_links).map(|found| found.st_dev);
    move |dir| {
        device.is_some_and(|device| lstat(dir).is_ok_and(|found| found.st_dev == device && found.st_nlink == 2))
            && access(dir, Access::READ_OK).is_ok()
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn leaf_test(_: &Path) -> impl Fn(&Path) -> bool + use<> {
    |_| false
}
