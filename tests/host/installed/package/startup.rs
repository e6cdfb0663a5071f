use super::{installed, under_run};
use crate::installed::paths;

const LOOK_AROUND: &str = "import os, sys
print(sys.path[2:], len(os.listdir('/proc/self/task')), sys.getswitchinterval())
print(getattr(sys.modules.get('sitecustomize'), 'MARK', None), 'culeak' in sys.modules)";

#[test]
#[ignore = "needs Python"]
fn python_starts_as_it_would_have_with_or_without_a_sitecustomize_of_its_own() {
    for flags in [&["--report=none"][..], &["--report=none", "--holders"]] {
        for (python, watched) in paths("TEST_PYTHONS").into_iter().zip(under_run("TEST_PYTHONS", flags)) {
            for own in ["other.py", "sitecustomize.py"] {
                let [bare, watched] = [installed(&python), watched.clone()].map(|program| {
                    let program = program.file(own, "MARK = 'own'; print('ran')").env("PYTHONPATH", ".");
                    program.arg("-c").arg(LOOK_AROUND).run_bare()
                });
                assert_eq!(bare.stdout.contains("own"), own == "sitecustomize.py");
                assert_eq!((watched.stdout, watched.stderr), (bare.stdout, bare.stderr));
            }
        }
    }
}
