//! Tracked bytes beside the driver's own figure: `hidden_cost` and `unexplained_growth`.

use crate::harness::{CONTEXT_BYTES, GIB, KIB, MIB, Program, assert_within};

#[test]
fn the_books_balance() {
    for name in ["graph_cache.c", "handles.c", "missing_free.c", "forgotten_plan.c"] {
        let run = Program::new(name).env("SIMCUDA_OTHER_BYTES", (10 * GIB).to_string()).run();
        let device = run.device(0);
        let (driver, unexplained) = (device.driver_bytes.unwrap(), device.unexplained_bytes.unwrap());
        assert_within(driver, CONTEXT_BYTES..=2 * GIB);
        assert!(unexplained.unsigned_abs() < driver / 20, "{name}: {device:?}");
    }
}

#[test]
fn memory_that_no_call_explains_is_shown_and_is_no_finding_if_it_stays_level() {
    let run = Program::new("unexplained.c").arg("once").run();
    let device = run.device(0);
    assert_eq!((device.tracked_bytes, device.driver_bytes), (CONTEXT_BYTES, Some(CONTEXT_BYTES + 2 * GIB)));
    assert_eq!((device.unexplained_bytes, run.complaints()), (Some(2 << 30), vec![]));
}

#[test]
fn the_drivers_figure_is_unknown_unless_nvml_can_tell_this_process_apart() {
    let own = Some(CONTEXT_BYTES + 64 * MIB + 4 * KIB);
    for (nvml, figure) in [("off", None), ("merged", None), ("foreign", own), ("mig", own)] {
        let program = Program::new("missing_free.c").env("SIMCUDA_OTHER_BYTES", (10 * GIB).to_string());
        let run = program.env("SIMCUDA_NVML", nvml).run();
        assert_eq!(
            (run.device(0).driver_bytes, run.device(0).unexplained_bytes),
            (figure, figure.map(|_| 0)),
            "NVML {nvml}"
        );
        assert_eq!(run.complaints(), ["leak"]);
    }
}

#[test]
fn a_first_launch_that_takes_gigabytes_is_a_hidden_cost() {
    for (launch, nvml) in [("launch", "on"), ("per_thread", "on"), ("extended", "on"), ("launch", "off")] {
        let run = Program::new("hidden_costs.c").arg(launch).env("SIMCUDA_NVML", nvml).run();
        let place = format!("@{launch}");
        let finding = run.finding("hidden_cost", &place);
        assert_eq!((finding.severity.as_str(), finding.number("bytes")), ("warning", 3960 * MIB), "{launch}");
        assert_eq!((run.sites_at("call", &place).len(), run.complaints()), (1, vec!["hidden_cost"]));
        assert_eq!(run.rules_at("@small"), [""; 0]);
    }
}

#[test]
fn every_first_launch_has_its_cost_even_without_nvml_or_the_time_to_ask_it() {
    for way in ["retry", "reused", "library"] {
        for (variable, value) in [("SIMCUDA_NVML", "on"), ("SIMCUDA_NVML", "off"), ("SIMCUDA_NVML_MS", "210")] {
            let run = Program::new("first_launches.c").arg(way).env(variable, value).run();
            assert_eq!(
                run.finding("hidden_cost", &format!("@{way}")).number("bytes"),
                3960 * MIB,
                "{variable}={value}"
            );
        }
    }
}

#[test]
fn device_or_host_memory_that_keeps_rising_is_unexplained_growth() {
    for (memory, lost) in [("device", 4800 * MIB), ("host", 600 * MIB)] {
        let run = Program::new("unexplained.c").arg(memory).run();
        assert_within(run.only_finding("unexplained_growth").number("bytes"), lost / 2..=lost + 64 * MIB);
        assert_eq!(run.complaints(), ["unexplained_growth"], "{memory}");
    }
}

#[test]
fn a_growing_neighbour_causes_no_finding() {
    for nvml in ["on", "off", "foreign", "merged"] {
        let run = Program::new("unexplained.c").arg("neighbour").env("SIMCUDA_NVML", nvml).run();
        assert_eq!(run.complaints(), [""; 0], "NVML {nvml}");
    }
}

#[test]
fn a_neighbour_that_allocates_during_our_calls_is_no_hidden_cost() {
    for nvml in ["on", "off", "foreign", "merged"] {
        let program = Program::new("hidden_costs.c").env("SIMCUDA_OTHER_GROWTH", GIB.to_string());
        assert_eq!(program.env("SIMCUDA_NVML", nvml).run().complaints(), [""; 0], "NVML {nvml}");
    }
}
