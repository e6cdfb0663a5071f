//! That the driver accepted an argument says nothing of how far it can be read.

use super::{counts, hazard};

#[test]
fn no_argument_is_read_beyond_what_is_there() {
    let run = hazard("odd_arguments.c", &[]).run_unchanged();
    assert_eq!((counts(&run, "@kept"), run.findings_of("incomplete_record").len()), ((1, 1), 0));
}
