//! A small record with every type of entry. `version_N.culeak` is what this wrote in format N, less what N lacks.

use std::io;
use std::path::Path;

use crate::layout::{Change, Event};
use crate::*;

pub const VERSION_1: &[u8] = include_bytes!("version_1.culeak");
pub const VERSION_2: &[u8] = include_bytes!("version_2.culeak");
const MIB: u64 = 1 << 20;

pub fn write(folder: &Path) -> io::Result<Writer> {
    let process = Process {
        pid: 4242,
        parent_pid: 1,
        host: "node7".into(),
        rank: Some(3),
        command: vec!["python".into(), "train.py".into()],
        directory: "/app".into(),
        started_at: 1_700_000_000_000_000_000,
        identity: Identity { boot: "boot".into(), pid_namespace: 5, start_ticks: 6 },
        ..Process::default()
    };
    let mut writer = Writer::create(Ok(folder), &process)?;
    let module = Module { path: "/app/libmodel.so".into(), build_id: Some("c0ffee".into()), ..Module::default() };
    let (module, function, file) = (writer.module(&module)?, writer.text("step")?, writer.text("/app/train.py")?);
    let stack =
        [writer.native_frame(Some(module), 0x1234)?, writer.source_frame(Language::Python, function, file, Some(17))?];
    let mut site = |kind, api| {
        let api = writer.text(api)?;
        let site = NewSite { kind, role: Role::Program, api, device: Some(0), stack: &stack, cut: false };
        writer.site(&site).map(|(id, _)| id)
    };
    let (grower, plan) = (site(Kind::Device, "cuMemAlloc")?, site(Kind::FftPlan, "cufftPlan1d")?);
    let free = site(Kind::Free, "cuMemFree")?;
    write_growth(&mut writer, grower)?;
    let path = vec![Step::Global { module: None, name: "history".into() }, Step::Item { name: None }];
    writer.holder(grower, &Sighting { holder: Holder::at(vec![path]), objects: 70 })?;
    let (key, value) = (writer.text("layer")?, writer.text("encoder")?);
    writer.label(grower, key, value)?;
    writer.names(&names())?;

    let object = writer.object()?;
    object.begin(plan, 8 * MIB, 0.5, 1);
    object.describe(&PlanShape { dimensions: vec![1024], batch: 2, transform: "R2C".into() });
    object.count_use(0.75, 2);
    writer.refusal()?.count(free, 1, 0x1000, Pointer::Inside { made: grower, offset: 16 });
    writer.failure()?.write(&Failure {
        site: grower,
        failures: 2,
        first_seconds: 98.0,
        last_seconds: 99.0,
        requested_bytes: Some(900 * MIB),
        recovered: false,
        free_bytes: Some(24 * MIB),
        own_bytes: Some(700 * MIB),
        other_process_bytes: Some(300 * MIB),
        idle_bytes: Some(MIB),
        limit_bytes: Some(800 * MIB),
        held_finalizers: true,
        largest_sites: vec![(grower, Amount { count: 75, bytes: 75 * MIB })],
        pins: vec![Pin { site: grower, blocks: Amount::one(MIB), idle_bytes: MIB }],
    });
    writer.survey(grower, [(grower, 75 * MIB)].into_iter())?;
    let collections = writer.collections()?;
    (0..3).for_each(|turn| collections.count(turn == 1, 10 * turn));
    writer.note(&Note::Python { version: "3.12.1".into() })?;
    writer.header().finish(State::Exited(1), 100.0);
    Ok(writer)
}

pub fn names() -> Names {
    let function =
        Function { name: Some("forward".into()), file: Some("/app/model.cu".into()), line: Some(9), is_users: true };
    Names {
        symbols: [(0, "_Z7forwardv".into())].into(),
        functions: [(0, vec![function])].into(),
        sources: [("/app/train.py".into(), [(17, "history.append(step())".into())].into())].into(),
        environments: vec!["/opt/conda".into()],
        ..Names::default()
    }
}

/// One allocation a second, of which every fourth is freed.
fn write_growth(writer: &mut Writer, site: SiteId) -> io::Result<()> {
    let info = DeviceInfo { ordinal: 0, name: Some("GPU".into()), uuid: None, capacity: Some(1024 * MIB) };
    let (header, device, (gauge_id, gauge)) = (writer.header(), writer.device(&info)?, writer.gauge(Some(0))?);
    let journal = writer.journal();
    let (tally_id, tally) = writer.tally(site, Kind::Device, Role::Program, gauge_id)?;
    let (history, highs) = (writer.history(tally_id)?, writer.highs(tally_id)?);
    for step in 0..100_u32 {
        let seconds = f64::from(step);
        tally.observe(header.clock.advance(1, seconds).0, Some(history));
        header.clock.stamp(seconds);
        let (sets_a_high, born) = (tally.is_at_a_high(), header.clock.moments() - 1);
        tally.make(gauge, Amount::one(MIB), seconds);
        tally.add_birth(born);
        if sets_a_high {
            highs.mark(tally, born + 1, seconds);
        }
        let end = Event { tally: tally_id, change: Change::Collected, bytes: MIB, moment: born, age: 0, seconds: 0.0 };
        if step % 4 == 3 {
            journal.append(end);
        }
        for (number, event) in journal.pending() {
            journal.hand_over(number, tally, gauge, || event.post_to(tally, gauge));
        }
        let sample = Sample { seconds, total_bytes: gauge.held.get() + 625 * MIB, unexplained_bytes: 625 * MIB };
        device.samples.push(sample);
        header.host_samples.push(sample);
    }
    device.balance(gauge.held.get(), 0, Some(700 * MIB));
    header.host_bytes.set(Some(700 * MIB));
    Ok(())
}
