//! `culeak lib` on file systems that refuse it, mounted in a namespace of the test's own.

use std::fs;
use std::path::Path;

use crate::harness::{Sandbox, assert_contains};

#[test]
#[ignore = "needs unshare, and user namespaces"]
fn lib_avoids_a_read_only_or_noexec_mount_or_says_what_to_set() {
    for (option, reason) in [("ro", "Read-only file system"), ("noexec", "mounted noexec")] {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("cache")).unwrap();
        let lib_with_mounts_on = |folders: &str| {
            let script = format!(r#"for at in {folders}; do mount -t tmpfs -o {option} none $at; done; "$0" lib"#);
            let shell = ["--map-root-user", "--mount", "sh", "-ec", &script, env!("CARGO_BIN_EXE_culeak")];
            sandbox.output(sandbox.command("unshare").args(shell))
        };
        assert!(Path::new(&lib_with_mounts_on("cache").success().stdout).starts_with(sandbox.path("tmp")));

        let refused = lib_with_mounts_on("cache tmp");
        assert!(refused.status != 0 && refused.stdout.is_empty());
        assert_contains(&refused.stderr, "set XDG_CACHE_HOME");
        assert_contains(&refused.stderr, reason);
    }
}
