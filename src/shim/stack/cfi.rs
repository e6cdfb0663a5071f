//! Boils a module's DWARF unwind tables down to a [`Rule`], or to the registers that a function saves.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, Encoding, EndianSlice, FrameDescriptionEntry, LittleEndian, Operation,
    Pointer, Register, RegisterRule, UnwindContext, UnwindExpression, UnwindSection, UnwindTableRow,
};

use super::rules::{Rule, Step};
use crate::loader::Module;

#[cfg(target_arch = "x86_64")]
const REGISTERS: [Register; 3] = [gimli::X86_64::RSP, gimli::X86_64::RBP, gimli::X86_64::RA];
#[cfg(target_arch = "aarch64")]
const REGISTERS: [Register; 3] = [gimli::AArch64::SP, gimli::AArch64::X29, gimli::AArch64::X30];
const SP: Register = REGISTERS[0];
const FP: Register = REGISTERS[1];
const RETURN_ADDRESS: Register = REGISTERS[2];

/// Those that a call leaves as they were, with a bit for each DWARF number: `rbx`, `rbp` and `r12` to `r15`, or `x19` to `x29`.
pub const PRESERVED_REGISTERS: u32 = if cfg!(target_arch = "x86_64") { 0xf048 } else { 0x3ff8_0000 };

type Section<'a> = EhFrame<EndianSlice<'a, LittleEndian>>;

/// The rule and the start of its function, or `None` if no table covers the address.
///
/// # Safety
/// The module must still be loaded, as it is while the calling thread has a frame in it.
pub unsafe fn rule_for(module: &Module, address: usize) -> Option<(Rule, usize)> {
    // SAFETY: the caller's promise.
    let (section, bases, entry) = unsafe { entry_for(module, address) }?;
    let mut context = UnwindContext::new();
    let row = entry.unwind_info_for_address(&section, &bases, &mut context, address as u64).ok();
    let rule =
        row.and_then(|row| simplify(row, |expression| register_offset(&section, expression, entry.cie().encoding())));
    Some((rule.unwrap_or(Rule { step: Step::Fallback, ..Rule::default() }), entry.initial_address() as usize))
}

pub struct FrameLayout {
    /// Which of [`PRESERVED_REGISTERS`] the function has put on the stack.
    pub saved: u32,
    /// Those, but for one that is only its frame pointer.
    pub used: u32,
    /// How far its caller's stack pointer and the return address are above its own stack pointer, if that is fixed.
    pub bytes: Option<usize>,
    pub return_offset: Option<usize>,
}

/// # Safety
/// The module must still be loaded.
pub unsafe fn frame_layout(module: &Module, address: usize) -> Option<FrameLayout> {
    // SAFETY: the caller's promise.
    let (section, bases, entry) = unsafe { entry_for(module, address) }?;
    let mut context = UnwindContext::new();
    let row = entry.unwind_info_for_address(&section, &bases, &mut context, address as u64).ok()?;
    let mut saved = 0;
    for (register, rule) in row.registers() {
        if matches!(rule, RegisterRule::Offset(_) | RegisterRule::Expression(_)) {
            saved |= 1_u32.checked_shl(register.0.into()).unwrap_or(0) & PRESERVED_REGISTERS;
        }
    }
    let bytes = match *row.cfa() {
        CfaRule::RegisterAndOffset { register: SP, offset } => usize::try_from(offset).ok(),
        _ => None,
    };
    let return_offset = match (bytes, row.register(RETURN_ADDRESS)) {
        (Some(bytes), Some(RegisterRule::Offset(offset))) => bytes.checked_add_signed(offset as isize),
        _ => None,
    };
    let has_frame_pointer = bytes.is_none() || cfg!(target_arch = "aarch64");
    let used = if has_frame_pointer { saved & !(1 << FP.0) } else { saved };
    Some(FrameLayout { saved, used, bytes, return_offset })
}

type Entry<'a> = FrameDescriptionEntry<EndianSlice<'a, LittleEndian>>;

/// # Safety
/// The module must stay loaded for as long as the result is used.
unsafe fn entry_for(module: &Module, address: usize) -> Option<(Section<'_>, BaseAddresses, Entry<'_>)> {
    // SAFETY: each range lies in a readable segment of the module.
    let bytes = |range: Range<usize>| unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) };
    let header = module.unwind_header.clone()?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(header.start as u64);
    let header = EhFrameHdr::new(bytes(header), LittleEndian).parse(&bases, 8).ok()?;
    let Pointer::Direct(start) = header.eh_frame_ptr() else { return None };
    let segment = module.readable.iter().find(|segment| segment.contains(&(start as usize)))?;
    let mut section = EhFrame::new(bytes(start as usize..segment.end), LittleEndian);
    if cfg!(target_arch = "aarch64") {
        section.set_vendor(gimli::Vendor::AArch64);
    }

    let (bases, address) = (bases.set_eh_frame(start), address as u64);
    let entry = header.table()?.fde_for_address(&section, &bases, address, EhFrame::cie_from_offset).ok()?;
    Some((section, bases, entry))
}

/// A register, an offset from it, and whether the word there is then loaded.
type Relative = (Register, i64, bool);

fn simplify(row: &UnwindTableRow<usize>, parse: impl Fn(UnwindExpression<usize>) -> Option<Relative>) -> Option<Rule> {
    let saved = |register| match row.register(register) {
        Some(RegisterRule::Offset(offset)) => Some((None, offset)),
        Some(RegisterRule::Expression(expression)) => {
            parse(expression).filter(|relative| !relative.2).map(|(base, offset, _)| (Some(base), offset))
        }
        None | Some(RegisterRule::SameValue | RegisterRule::Undefined) => Some((None, 0)),
        Some(_) => None,
    };
    let cfa = match *row.cfa() {
        CfaRule::RegisterAndOffset { register, offset } => (register, offset, false),
        CfaRule::Expression(expression) => parse(expression)?,
    };
    let (fp, return_address) = (saved(FP)?, saved(RETURN_ADDRESS)?);
    let step = match (cfa.0, cfa.2, fp.0, return_address.0) {
        _ if return_address == (None, 0) => Step::Outermost,
        (SP, false, None, None) => Step::FromSp,
        (FP, false, None, None) => Step::FromFp,
        (FP, true, Some(FP), None) => Step::Realigned,
        (SP, true, Some(SP), Some(SP)) => Step::Signal,
        _ => return None,
    };
    let [cfa, fp, return_address] = [cfa.1, fp.1, return_address.1].map(|offset| i32::try_from(offset).ok());
    Some(Rule { step, cfa: cfa?, fp: fp?, return_address: return_address?, ..Rule::default() })
}

fn register_offset(section: &Section, expression: UnwindExpression<usize>, encoding: Encoding) -> Option<Relative> {
    let mut operations = expression.get(section).ok()?.operations(encoding);
    let Operation::RegisterOffset { register, offset, .. } = operations.next().ok()?? else { return None };
    match (operations.next().ok()?, operations.next().ok()?) {
        (None, _) => Some((register, offset, false)),
        (Some(Operation::Deref { size: 8, .. }), None) => Some((register, offset, true)),
        _ => None,
    }
}
