//! Recognising volumes on which events cannot be relied on, such as those that other machines write to.

use std::path::Path;

#[cfg(target_os = "linux")]
pub(super) fn needs_polling(path: &Path) -> bool {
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
        0x786f_4256, // VirtualBox shared folders
    ];
    rustix::fs::statfs(path).is_ok_and(|volume| MAGIC_NUMBERS.contains(&(volume.f_type as u32)))
}

#[cfg(target_os = "macos")]
pub(super) fn needs_polling(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|volume| {
        let is_fuse = volume.f_fstypename.map(|letter| letter as u8).windows(4).any(|part| part == b"fuse");
        is_fuse || volume.f_flags & libc::MNT_LOCAL as u32 == 0
    })
}

/// A watch on Windows holds its directory open, which stops others from renaming the parents. So every volume polls.
#[cfg(windows)]
pub(super) fn needs_polling(_: &Path) -> bool {
    true
}
