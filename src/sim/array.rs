//! Arrays, and the textures and surfaces that view them.

use crate::api::{Error, Handle, Out, Result, api, require};
use crate::context::Context;
use crate::state::state;

#[repr(C)]
struct Descriptor {
    width: u64,
    height: u64,
    format: u32,
    channels: u32,
}

#[repr(C)]
struct Descriptor3d {
    extent: [u64; 3],
    format: u32,
    channels: u32,
    flags: u32,
}

fn create(shape: Option<&Descriptor3d>, levels: u32) -> Result<Handle> {
    let (context, shape) = (Context::current()?, shape.ok_or(Error::InvalidValue)?);
    let channel_bytes = match shape.format {
        0x01 | 0x08 => 1,
        0x02 | 0x09 | 0x10 => 2,
        0x03 | 0x0a | 0x20 => 4,
        _ => return Err(Error::InvalidValue),
    };
    require(matches!(shape.channels, 1 | 2 | 4) && shape.extent[0] > 0 && shape.extent.iter().all(|&n| n < 1 << 18))?;
    let elements = |level: u32| shape.extent.iter().map(|length| (length >> level).max(1)).product::<u64>();
    let bytes = (0..levels.clamp(1, 18)).map(elements).sum::<u64>() * channel_bytes * u64::from(shape.channels);
    Ok(state().arrays.insert(Some(context), context.device.charge(bytes)?))
}

api! {
    fn cuArrayCreate_v2 @ 3020 (array: Out<Handle>, shape: Option<&Descriptor>) {
        let &Descriptor { width, height, format, channels } = shape.ok_or(Error::InvalidValue)?;
        array.fill(|| create(Some(&Descriptor3d { extent: [width, height, 0], format, channels, flags: 0 }), 1))
    }

    fn cuArray3DCreate_v2 @ 3020 (array: Out<Handle>, shape: Option<&Descriptor3d>) {
        array.fill(|| create(shape, 1))
    }

    fn cuMipmappedArrayCreate @ 5000 (array: Out<Handle>, shape: Option<&Descriptor3d>, levels: u32) {
        array.fill(|| create(shape, levels))
    }

    fn cuArrayDestroy @ 2000 | cuMipmappedArrayDestroy @ 5000 (array: Handle) {
        state().arrays.remove(array)
    }

    fn cuTexObjectCreate @ 5000 (texture: Out<Handle>, _resource: usize, _sampling: usize, _view: usize) {
        texture.fill(|| Ok(state().textures.insert(Some(Context::current()?), ())))
    }

    fn cuTexObjectDestroy @ 5000 (texture: Handle) {
        state().textures.remove(texture)
    }

    fn cuSurfObjectCreate @ 5000 (surface: Out<Handle>, _resource: usize) {
        surface.fill(|| Ok(state().surfaces.insert(Some(Context::current()?), ())))
    }

    fn cuSurfObjectDestroy @ 5000 (surface: Handle) {
        state().surfaces.remove(surface)
    }
}
