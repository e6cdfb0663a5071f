//! Julia's frames. Julia starts slowly, so one run per version answers every question.

use super::julias;
use crate::harness::{MIB, Run};

#[test]
#[ignore = "needs Julia"]
fn frames_are_right_everywhere_and_finalizers_at_exit_free_nothing() {
    for julia in julias("julia/frames.jl") {
        let run = julia.run();
        check_inlined_frames(&run);
        check_package_image(&run);
        check_tasks_and_threads(&run);
        check_finalizers(&run);
    }
}

fn check_inlined_frames(run: &Run) {
    let site = run.site("device", "@layer");
    let take = site.depth_of("@take");
    assert_eq!([site.depth_of("@layer"), site.depth_of("@model")], [take + 1, take + 2]);
    assert!(site.functions("julia").starts_with(&["take", "layer", "model"]), "{site:#?}");
    assert!(site.passes("@top_level"), "{site:#?}");
}

fn check_package_image(run: &Run) {
    let images = run.sandbox.list("home/.julia/compiled").into_iter();
    let mut files = images.flat_map(|version| run.sandbox.list(&format!("home/.julia/compiled/{version}")));
    assert!(files.any(|name| name == "Buffers.so"), "Julia made no package image");
    let site = run.site("device", "@package");
    assert!(site.functions("julia").starts_with(&["reserve", "zeros", "use_package"]), "{site:#?}");
    assert!(site.depth_of("@in_image") < site.depth_of("@image_caller"));
}

fn check_tasks_and_threads(run: &Run) {
    assert_eq!(run.site("device", "@task").frame("@task").name(), "in_task");
    assert_eq!(run.sites_at("device", "@thread").iter().map(|site| site.live_bytes).sum::<u64>(), 200 * 3 * MIB);
}

fn check_finalizers(run: &Run) {
    assert_eq!(run.stdout, "freed\nfreed\n");
    assert_eq!(run.site("device", "@kept").live(), (1, 5 * MIB));
    assert_eq!(run.site("device", "@collected").live(), (0, 0));
    assert_eq!(run.findings_of("leak").len(), 0);
}
