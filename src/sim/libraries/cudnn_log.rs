//! cuDNN's log callback. A message is several lines that each end in NUL, closed by an empty one.

use std::sync::Mutex;

use crate::cudnn::BAD_PARAM;
use crate::{library, lock};

const INFO: u32 = 3;

/// `cudnnDebug_t`, of which only the version is filled in.
#[repr(C, align(8))]
struct Debug([u32; 30]);

type Callback = extern "C-unwind" fn(severity: u32, user_data: usize, debug: &Debug, message: *const u8);

static LISTENER: Mutex<(u32, usize, Option<Callback>)> = Mutex::new((0, 0, None));

pub fn trace(function: &str, handle: usize) {
    let (mask, user_data, callback) = *lock(&LISTENER);
    if let Some(callback) = callback.filter(|_| mask & (1 << INFO) != 0) {
        let message = format!(
            "I! CuDNN (v92000) function {function}() called:\0\
             i!     handle: type=cudnnHandle_t; val={handle:#018x};\0\
             i!     dataType: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);\0\
             i! Process=NULL; Thread=NULL; GPU=0; StreamId=(nil) (defaultStream).\0\0"
        );
        let mut debug = Debug([0; 30]);
        debug.0[0] = 92000;
        callback(INFO, user_data, &debug, message.as_ptr());
    }
}

library! {
    fn cudnnSetCallback(mask: u32, user_data: usize, callback: Option<Callback>) {
        *lock(&LISTENER) = (mask, user_data, callback);
        Ok(())
    }

    fn cudnnGetCallback(mask: Option<&mut u32>, user_data: Option<&mut usize>, callback: Option<&mut usize>) {
        let listener = *lock(&LISTENER);
        *mask.ok_or(BAD_PARAM)? = listener.0;
        *user_data.ok_or(BAD_PARAM)? = listener.1;
        *callback.ok_or(BAD_PARAM)? = listener.2.map_or(0, |callback| callback as usize);
        Ok(())
    }
}
