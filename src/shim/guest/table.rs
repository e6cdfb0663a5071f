//! Tables that the linker puts together from the whole crate, so that a lower layer can use what a higher one has added.

/// Entries are added with `#[linkme::distributed_slice(TABLE)]`.
macro_rules! linked_table {
    ($(#[$attribute:meta])* pub static $name:ident: [$entry:ty];) => {
        $(#[$attribute])*
        #[linkme::distributed_slice]
        pub static $name: [$entry];

        // The linker would export the symbols at either end, and the program is to see none of ours but the hooks.
        std::arch::global_asm!(
            concat!(".hidden __start_linkme_", stringify!($name), ", __stop_linkme_", stringify!($name)),
            concat!(".hidden __start_linkm2_", stringify!($name), ", __stop_linkm2_", stringify!($name)),
        );
    };
}

pub(crate) use linked_table;
