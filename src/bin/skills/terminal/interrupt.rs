//! Ctrl-C while waiting for the user or a server, when fetched files must be removed before exit.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock, Once};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};
use skills::source::remove_temp_directories;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Whether SIGINT terminates the process at once. A handler cannot be removed, so it reads this.
static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static IS_PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// While it exists, Ctrl-C removes the temporary directories and then terminates the process,
/// even if the calling thread is blocked.
pub struct InterruptGuard {
    stop_sender: Sender<()>,
    watcher: Option<JoinHandle<()>>,
}

impl InterruptGuard {
    /// After Ctrl-C, the guarded work has `grace_period` to stop writing and drop the guard.
    pub fn new(grace_period: Duration) -> Self {
        let (stop_sender, stop_receiver) = mpsc::channel();
        let watch_signal = move || {
            while stop_receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if IS_PENDING.load(SeqCst) {
                    let _ = stop_receiver.recv_timeout(grace_period);
                    break;
                }
            }
            if IS_PENDING.load(SeqCst) {
                remove_temp_directories();
                // Terminating by the signal makes a calling script stop too.
                let _ = low_level::emulate_default_handler(SIGINT);
            }
        };
        let watcher = thread::Builder::new().spawn(watch_signal).ok();
        if watcher.is_some() {
            defer_interrupts();
        }
        Self { stop_sender, watcher }
    }
}

impl Drop for InterruptGuard {
    /// Does not return after Ctrl-C, so nothing continues with files that are being removed.
    fn drop(&mut self) {
        // A second Ctrl-C need not wait for the cleanup.
        IS_FATAL.store(true, SeqCst);
        let _ = self.stop_sender.send(());
        self.watcher.take().map(JoinHandle::join);
    }
}

/// Ignores Ctrl-C during `wait_for_child`, since the child process that has the terminal handles it.
pub fn ignore_interrupts<T>(wait_for_child: impl FnOnce() -> T) -> T {
    defer_interrupts();
    let result = wait_for_child();
    IS_FATAL.store(true, SeqCst);
    IS_PENDING.store(false, SeqCst);
    result
}

fn defer_interrupts() {
    static REGISTRATION: Once = Once::new();
    REGISTRATION.call_once(|| {
        // If this fails, Ctrl-C keeps its default action.
        let _ = flag::register_conditional_default(SIGINT, Arc::clone(&IS_FATAL))
            .and_then(|_| flag::register(SIGINT, Arc::clone(&IS_PENDING)));
    });
    IS_FATAL.store(false, SeqCst);
}
