//! The cells that a record is made of. The writer and the reader view them through the same structures.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Amount;

pub(crate) const WORD: usize = size_of::<Word>();

/// Each word has one writer at a time, so plain loads and stores are enough.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Word(AtomicU64);

impl Word {
    pub const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    /// Stores the value after everything that was stored before it.
    #[inline]
    pub fn publish(&self, value: u64) {
        self.0.store(value, Ordering::Release);
    }

    /// Loads the value before everything that is loaded after it.
    #[inline]
    pub fn acquire(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    #[inline]
    pub fn add(&self, more: u64) {
        self.set(self.get().wrapping_add(more));
    }

    #[inline]
    pub fn subtract(&self, less: u64) {
        self.set(self.get().saturating_sub(less));
    }

    /// For the few words with several writers. Returns the value before.
    #[inline]
    pub fn add_shared(&self, more: u64) -> u64 {
        self.0.fetch_add(more, Ordering::Relaxed)
    }
}

pub(crate) fn bytes_of(words: &[Word]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(words));
    words.iter().for_each(|word| bytes.extend(word.get().to_le_bytes()));
    bytes
}

/// The last word is filled up with zeros.
pub(crate) fn store_bytes(words: &[Word], bytes: &[u8]) {
    for (word, bytes) in words.iter().zip(bytes.chunks(WORD)) {
        word.set(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

/// A structure of nothing but words.
///
/// # Safety
/// The type must be `repr(C)` and hold only [`Word`]s, so that any run of words is a valid value.
pub(crate) unsafe trait Words: Sized {
    const LENGTH: usize = size_of::<Self>() / size_of::<Word>();

    /// Views the first words as `Self`, if there are enough of them.
    fn view(words: &[Word]) -> Option<&Self> {
        // SAFETY: the slice is long enough, and the trait promises the layout of an array of words.
        (words.len() >= Self::LENGTH).then(|| unsafe { &*words.as_ptr().cast() })
    }
}

// SAFETY: it is one word.
unsafe impl Words for Word {}
// SAFETY: an array has no padding between its elements.
unsafe impl<T: Words, const N: usize> Words for [T; N] {}

macro_rules! words {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[repr(C)]
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $type,)*
        }

        // SAFETY: the structure is `repr(C)`, and its length below compiles only if every field is made of words.
        unsafe impl $crate::layout::Words for $name {
            const LENGTH: usize = 0 $(+ <$type as $crate::layout::Words>::LENGTH)*;
        }
    )*};
}
pub(crate) use words;

words! {
    /// A number that may be unknown, stored plus one so that a fresh word is `None`.
    pub struct Maybe {
        word: Word,
    }

    #[derive(Default)]
    pub struct Seconds {
        word: Word,
    }

    #[derive(Default)]
    pub struct AmountWords {
        pub count: Word,
        pub bytes: Word,
    }
}

impl Maybe {
    #[inline]
    pub fn get(&self) -> Option<u64> {
        self.word.get().checked_sub(1)
    }

    #[inline]
    pub fn set(&self, value: Option<u64>) {
        self.word.set(value.map_or(0, |value| value.saturating_add(1)));
    }
}

impl Seconds {
    /// Thirty years, so that even a damaged word is a time that arithmetic can bear.
    const MOST: f64 = 1e9;

    #[inline]
    pub fn get(&self) -> f64 {
        let seconds = f64::from_bits(self.word.get());
        if (0.0..Self::MOST).contains(&seconds) { seconds } else { 0.0 }
    }

    #[inline]
    pub fn set(&self, seconds: f64) {
        self.word.set(seconds.to_bits());
    }
}

impl AmountWords {
    #[inline]
    pub fn get(&self) -> Amount {
        Amount { count: self.count.get(), bytes: self.bytes.get() }
    }

    #[inline]
    pub fn set(&self, amount: Amount) {
        self.count.set(amount.count);
        self.bytes.set(amount.bytes);
    }
}
