//! What the driver and the host say that the process uses, over time.

use super::clock::{TICKS, same_tick, scale, ticks};
use super::{Maybe, Seconds, Word, words};
use crate::{Books, Sample};

words! {
    /// Merges its entries as the allocation clock merges ticks, with a sample for a moment.
    pub struct Series {
        taken: Word,
        entries: [SampleWords; TICKS],
    }

    struct SampleWords {
        seconds: Seconds,
        total_bytes: Word,
        unexplained_bytes: Word,
    }

    /// Followed by a [`crate::DeviceInfo`].
    pub struct DeviceWords {
        /// The latest sample: what sites held, what was idle in the driver's pools, and the driver's figure.
        held: Word,
        pool_idle: Word,
        driver_bytes: Maybe,
        /// The sample was taken as the device's last context was about to end.
        closed: Word,
        pub samples: Series,
    }
}

impl Series {
    pub fn push(&self, sample: Sample) {
        let (before, after) = (self.taken.get(), self.taken.get() + 1);
        if scale(after) > scale(before) {
            for (index, [first, second]) in self.entries.as_chunks().0.iter().enumerate() {
                self.entries[index].set(first.get().then(second.get()));
            }
        }
        let entry = &self.entries[ticks(after) - 1];
        entry.set(if same_tick(before, after) { entry.get().then(sample) } else { sample });
        self.taken.publish(after);
    }

    pub(crate) fn read(&self) -> Vec<Sample> {
        self.entries.iter().take(ticks(self.taken.get())).map(SampleWords::get).collect()
    }
}

impl Sample {
    fn then(self, next: Self) -> Self {
        Self { unexplained_bytes: self.unexplained_bytes.min(next.unexplained_bytes), ..next }
    }
}

impl SampleWords {
    fn get(&self) -> Sample {
        Sample {
            seconds: self.seconds.get(),
            total_bytes: self.total_bytes.get(),
            unexplained_bytes: self.unexplained_bytes.get(),
        }
    }

    fn set(&self, sample: Sample) {
        self.seconds.set(sample.seconds);
        self.total_bytes.set(sample.total_bytes);
        self.unexplained_bytes.set(sample.unexplained_bytes);
    }
}

impl DeviceWords {
    pub fn balance(&self, held: u64, pool_idle: u64, driver_bytes: Option<u64>) {
        self.held.set(held);
        self.pool_idle.set(pool_idle);
        self.driver_bytes.set(driver_bytes);
    }

    /// Closed books keep the latest sample, rather than follow what is released afterwards.
    pub fn set_closed(&self, closed: bool) {
        self.closed.set(closed.into());
    }

    /// In place of a sample that there is no time for: moves the latest one by what has been tracked since.
    pub fn carry_forward(&self, held: u64) {
        let books = self.read_books(held);
        self.balance(held, books.pool_idle_bytes, books.driver_bytes);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get() != 0
    }

    pub(crate) fn read_books(&self, held_now: u64) -> Books {
        let held = if self.is_closed() { self.held.get() } else { held_now };
        Books {
            tracked_bytes: held.saturating_add(self.pool_idle.get()),
            pool_idle_bytes: self.pool_idle.get(),
            driver_bytes: self.driver_bytes.get().map(|then| then.saturating_add(held).saturating_sub(self.held.get())),
        }
    }
}
