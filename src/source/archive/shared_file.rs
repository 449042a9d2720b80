//! One open file that several threads read, each from its own position.

use std::io;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub struct SharedFile {
    shared: Arc<Mutex<SharedState>>,
    position: u64,
    size: u64,
}

struct SharedState {
    file: BufReader<fs_err::File>,
    position: u64,
    /// Bytes that may still be read.
    read_limit: u64,
}

impl SharedFile {
    pub fn new(file: fs_err::File, size: u64, read_limit: u64) -> Self {
        let shared = SharedState { file: BufReader::new(file), position: 0, read_limit };
        Self { shared: Arc::new(Mutex::new(shared)), position: 0, size }
    }

    /// Removes the read limit, and returns whether it had been reached.
    pub fn remove_read_limit(&self) -> bool {
        std::mem::replace(&mut self.lock_state().read_limit, u64::MAX) == 0
    }

    fn lock_state(&self) -> MutexGuard<'_, SharedState> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut shared = self.lock_state();
        if shared.read_limit == 0 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        if shared.position != self.position {
            shared.position = shared.file.seek(SeekFrom::Start(self.position))?;
        }
        let count = shared.file.read(buffer)?;
        shared.position += count as u64;
        shared.read_limit = shared.read_limit.saturating_sub(count as u64);
        drop(shared);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
