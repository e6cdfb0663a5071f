//! Growth told from steady state. Each program frees everything at its very end.

use crate::harness::Program;

#[test]
fn every_shape_of_leak_is_one_finding() {
    for shape in ["steadily", "late", "until_evaluation", "per_epoch", "lengthening", "many_stacks"] {
        let run = Program::new("growth.c").arg(shape).run();
        assert_eq!(run.complaints(), ["growth"], "{shape}");
        let finding = run.only_finding("growth");
        assert!(run.names(finding, "@suspect") && !run.names(finding, "@activation"), "{shape}");
        assert!(finding.data["bytes_per_second"].as_f64().unwrap() > 0.0);
        assert_eq!(run.site("device", "@activation").verdict, "freed");
    }
}

#[test]
fn no_healthy_shape_is_a_finding() {
    for shape in ["weights", "filled_cache", "saw_tooth", "longer_batches", "few"] {
        let run = Program::new("growth.c").arg(shape).run();
        assert_eq!(run.complaints(), [""; 0], "{shape}");
        assert!(run.sites.iter().all(|site| site.verdict != "growing"), "{shape}");
    }
}
