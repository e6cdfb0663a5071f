//! cuFFT's plans. `cufftCreate` and a later `cufftMakePlan*` are one plan, made where it was created.

use culeak_record::{Kind, PlanShape};

use super::calls::SUCCESS;
use super::handles;
use super::owned::{self, Library};
use crate::guest::readable::Window;
use crate::guest::{contain, keep_errno};
use crate::intercept::{Any, Call, Ptr, Status, hooks};
use crate::ledger::{Key, OwnerId, Space};
use crate::loader::modules;
use crate::recorder::Recorder;

const CUFFT: Library = Library { kind: Kind::FftPlan, out_of_memory: Some(2), in_progress: SUCCESS };

type Plan = i32;

const BUFFERS: Library = Library { kind: Kind::Device, ..CUFFT };

hooks! {
    fn cufftCreate(plan: Ptr<Plan>) -> Status = |call| create(call, plan, &|| None);
    fn cufftPlan1d(plan: Ptr<Plan>, x: i32, transform: u32, batch: i32) -> Status = |call|
        create(call, plan, &|| shape([x], transform, batch));
    fn cufftPlan2d(plan: Ptr<Plan>, x: i32, y: i32, transform: u32) -> Status = |call|
        create(call, plan, &|| shape([x, y], transform, 1));
    fn cufftPlan3d(plan: Ptr<Plan>, x: i32, y: i32, z: i32, transform: u32) -> Status = |call|
        create(call, plan, &|| shape([x, y, z], transform, 1));
    fn cufftPlanMany(
        plan: Ptr<Plan>, rank: i32, lengths: Ptr<i32>, in_embed: Any, in_stride: Any, in_distance: Any, out_embed: Any,
        out_stride: Any, out_distance: Any, transform: u32, batch: i32,
    ) -> Status = |call| create(call, plan, &|| shape(axes(lengths, rank), transform, batch));

    fn cufftMakePlan1d(plan: Plan, x: i32, transform: u32, batch: i32, work: Any) -> Status = |call|
        make(call, plan, &|| shape([x], transform, batch));
    fn cufftMakePlan2d(plan: Plan, x: i32, y: i32, transform: u32, work: Any) -> Status = |call|
        make(call, plan, &|| shape([x, y], transform, 1));
    fn cufftMakePlan3d(plan: Plan, x: i32, y: i32, z: i32, transform: u32, work: Any) -> Status = |call|
        make(call, plan, &|| shape([x, y, z], transform, 1));
    fn cufftMakePlanMany(
        plan: Plan, rank: i32, lengths: Ptr<i32>, in_embed: Any, in_stride: Any, in_distance: Any, out_embed: Any,
        out_stride: Any, out_distance: Any, transform: u32, batch: i32, work: Any,
    ) -> Status = |call| make(call, plan, &|| shape(axes(lengths, rank), transform, batch));
    fn cufftMakePlanMany64(
        plan: Plan, rank: i32, lengths: Ptr<i64>, in_embed: Any, in_stride: Any, in_distance: Any, out_embed: Any,
        out_stride: Any, out_distance: Any, transform: u32, batch: i64, work: Any,
    ) -> Status = |call| make(call, plan, &|| shape(axes(lengths, rank), transform, batch));
    fn cufftXtMakePlanMany(
        plan: Plan, rank: i32, lengths: Ptr<i64>, in_embed: Any, in_stride: Any, in_distance: Any, in_type: u32,
        out_embed: Any, out_stride: Any, out_distance: Any, out_type: u32, batch: i64, work: Any, execution_type: Any,
    ) -> Status = |call| make(call, plan, &|| {
        Some(PlanShape { transform: format!("{}2{}", letter(in_type), letter(out_type)), ..shape(axes(lengths, rank), 0, batch)? })
    });

    fn cufftExecR2C | cufftExecC2R | cufftExecD2Z | cufftExecZ2D | cufftXtExecDescriptorR2C | cufftXtExecDescriptorC2R
        | cufftXtExecDescriptorD2Z | cufftXtExecDescriptorZ2D(plan: Plan, input: Any, output: Any) -> Status = |call|
        execute(call, plan);
    fn cufftExecC2C | cufftExecZ2Z | cufftXtExec | cufftXtExecDescriptor | cufftXtExecDescriptorC2C
        | cufftXtExecDescriptorZ2Z(plan: Plan, input: Any, output: Any, direction: Any) -> Status = |call|
        execute(call, plan);
    fn cufftDestroy(plan: Plan) -> Status = |call| owned::destroy(call, CUFFT, key(call, plan));

    // These are the program's own buffers, though cuFFT allocates them.
    fn cufftXtMalloc(plan: Plan, buffers: Ptr<u64>, format: Any) -> Status = |call|
        owned::create(call, BUFFERS, &|| buffers.get().map(handles::key).into_iter().collect(), &|_, _| ());
    fn cufftXtFree(buffers: u64) -> Status = |call| owned::destroy(call, BUFFERS, handles::key(buffers));
}

type Shape<'a> = &'a dyn Fn() -> Option<PlanShape>;

fn create(call: Call<Status>, plan: Ptr<Plan>, shape: Shape) -> Status {
    let keys = || plan.get().map(|plan| key(call, plan)).into_iter().collect();
    owned::create(call, CUFFT, &keys, &|recorder, owner| describe(recorder, owner, shape))
}

fn make(call: Call<Status>, plan: Plan, shape: Shape) -> Status {
    owned::work_for(call, CUFFT, key(call, plan), &|recorder, owner| describe(recorder, owner, shape))
}

fn execute(call: Call<Status>, plan: Plan) -> Status {
    let key = key(call, plan);
    owned::work_for(call, CUFFT, key, &|recorder, owner| {
        recorder.ledger.owners.count_execution(owner, recorder.now);
        recorder.ledger.survivors.note_handle(key);
    })
}

fn describe(recorder: &Recorder, owner: OwnerId, shape: Shape) {
    shape().inspect(|shape| recorder.ledger.owners.describe_plan(owner, shape));
}

/// Each copy of cuFFT counts its plans from 1. An interposer is taken to stand for the first copy.
fn key(call: Call<Status>, plan: Plan) -> Key {
    let serial_of_copy = || {
        let modules = modules::current();
        let copies = || modules.list.iter().filter(|module| module.title().starts_with(b"libcufft.so"));
        let copy = copies().find(|copy| copy.holds(call.real)).or_else(|| copies().next());
        copy.or_else(|| modules.at(call.real)).map_or(0, |module| module.serial)
    };
    let serial = keep_errno(|| contain(serial_of_copy)).unwrap_or(0);
    Key { space: Space::Plan, id: serial << 32 | u64::from(plan as u32) }
}

fn axes<T: Copy>(lengths: Ptr<T>, rank: i32) -> impl Iterator<Item = T> {
    (0..rank.clamp(0, 3) as usize).filter_map(move |axis| lengths.at(axis, &mut Window::default()))
}

fn shape<T: Into<i64>>(lengths: impl IntoIterator<Item = T>, transform: u32, batch: T) -> Option<PlanShape> {
    let names = [(0x2a, "R2C"), (0x2c, "C2R"), (0x29, "C2C"), (0x6a, "D2Z"), (0x6c, "Z2D"), (0x69, "Z2Z")];
    Some(PlanShape {
        dimensions: lengths.into_iter().map(|length| length.into() as u64).collect(),
        batch: batch.into().try_into().ok()?,
        transform: names.iter().find(|known| known.0 == transform).map_or("", |known| known.1).into(),
    })
}

/// For a `cudaDataType`. Half precision counts as single.
fn letter(data_type: u32) -> char {
    match data_type {
        1 => 'D',
        5 => 'Z',
        4 | 6 | 15 => 'C',
        _ => 'R',
    }
}
