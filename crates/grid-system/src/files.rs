//! Reading text within the size limit, and replacing a file so that no crash leaves half of it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use grid_core::{Refusal, text::FILE_CAP_BYTES};

/// Reads UTF-8 text of at most a card's size.
pub fn read_text(path: &Path) -> io::Result<String> {
    read_text_from(File::open(path)?)
}

pub fn read_text_from(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(4096);
    if source.take(FILE_CAP_BYTES as u64 + 1).read_to_end(&mut bytes)? > FILE_CAP_BYTES {
        return Err(io::Error::other("it is over the limit of 4 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

/// Replaces a file, readable by its owner alone, so that a crash leaves either the old text or the new. Its folder is made if
/// need be.
pub fn write_durably(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Refusal> {
    write_with(path, content.as_ref(), 0o600)
}

/// The same for a file of the user's, which keeps its permissions.
pub fn write_shared(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Refusal> {
    let earlier = path.metadata().map(|file| file.permissions());
    write_with(path, content.as_ref(), earlier.as_ref().map_or(0o666, PermissionsExt::mode))?;
    earlier.map_or(Ok(()), |earlier| fs::set_permissions(path, earlier)).map_err(|error| Refusal::file(path, error))
}

fn write_with(path: &Path, content: &[u8], mode: u32) -> Result<(), Refusal> {
    let folder = &Path::new(".").join(path.with_file_name(""));
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(|error| Refusal::file(path, error))
}

/// Whether a process holds this file's lock.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
