//! What the process and the driver can tell of our presence.

use super::hazard;
use crate::interception::work_among;

#[test]
fn without_cuda_there_is_no_file_thread_output_or_driver() {
    let program = hazard("traces.c", &[]).env("CULEAK_TOP", "many").env("CULEAK_ERROR_EXITCODE", "9");
    for program in [program.clone(), program.without_env("CULEAK_DIR")] {
        let run = program.run_unchanged();
        assert_eq!((run.stderr.as_str(), run.sandbox.list(".")), ("", vec!["home".into(), "tmp".into()]));
        assert_eq!([run.sandbox.list("home"), run.sandbox.list("tmp")].concat(), [""; 0]);
    }
}

#[test]
fn with_cuda_the_descriptors_threads_signals_and_environment_are_the_programs_own() {
    let run = hazard("traces.c", &["-DUSE_CUDA"]).without_env("CULEAK_JSON").run_unchanged();
    assert_eq!(run.sandbox.list("records").len(), 1);
}

#[test]
fn the_driver_gets_no_work_during_a_capture_without_a_context_or_at_exit() {
    for mode in ["no_context", "capture"] {
        let program = hazard("capture.c", &[]).arg(mode).env("SIMCUDA_LOG", "calls");
        let logs = [program.run_bare(), program.run()].map(|run| run.sandbox.read("calls"));
        let [bare, watched] = logs.each_ref().map(|log| work_among(log));
        assert_eq!(watched, bare, "{mode}");
    }
}

#[test]
fn the_drivers_error_log_has_the_programs_entries_and_none_of_ours() {
    let run = hazard("error_log.c", &[]).env("SIMCUDA_LOG", "calls").run_unchanged();
    assert!(run.sandbox.read("calls").matches("cuFuncGetParamInfo").count() > 200);
    assert!(
        run.stdout.starts_with("heard: Returning 1 from cuMemFree_v2\n") && run.stdout.contains("rolled over since")
    );

    let to_a_file = hazard("error_log.c", &[]).env("CUDA_LOG_FILE", "errors").run_unchanged();
    assert_eq!(to_a_file.sandbox.read("errors").lines().count(), 132);
}
