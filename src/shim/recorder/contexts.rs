//! Records the beginning and the end of contexts, which are also when a device's books open and close.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use culeak_record::{Kind, Note};

use super::{Reading, Recorder};
use crate::guest::{SMALL_STACK, on_own_stack};
use crate::ledger::{Context, Ending};
use crate::measure::Usage;
use crate::startup;

/// What is known before a context is made.
pub enum Opening {
    /// The process has nothing on the device yet, and these processes have.
    First(Option<Vec<Usage>>),
    Another(Option<Reading>),
}

impl Recorder<'_> {
    pub fn before_context(&mut self, ordinal: u32) -> io::Result<Opening> {
        if self.has_context_on(ordinal) {
            return Ok(Opening::Another(self.begin_measuring(Kind::Context, Some(ordinal))));
        }
        on_own_stack(SMALL_STACK, || {
            let device = self.session.devices.add(ordinal, true, &self.local.driver, self.ledger);
            Ok(Opening::First(device?.and_then(|device| device.processes())))
        })
    }

    pub fn context_made(
        &mut self,
        function: &'static str,
        made: (u64, u32, bool),
        opening: Option<Opening>,
    ) -> io::Result<()> {
        let (handle, ordinal, is_primary) = made;
        let site = self.site(Kind::Context, function, Some(ordinal))?;
        on_own_stack(SMALL_STACK, || {
            let device = self.session.devices.get(ordinal);
            let bytes = match opening {
                None => None,
                Some(Opening::Another(reading)) => self.cost_since(reading.filter(|reading| reading.is_own)),
                Some(Opening::First(others)) => device.zip(others).and_then(|(device, others)| {
                    device.recognise_self(&others);
                    Some(device.own_bytes()?.saturating_sub(self.ledger.held(Some(ordinal))))
                }),
            };
            self.ledger.begin_context(site, handle, is_primary, bytes.unwrap_or(0))?;
            if let Some(device) = device {
                device.words.set_closed(false);
                device.sample(&self.local.driver, self.ledger, startup::seconds());
            }
            Ok(())
        })
    }

    /// Takes the sample that a report will show, if this turns out to be the end of the device's last context.
    pub fn before_context_ends(&mut self, context: &Context) {
        if let Some(device) = self.session.devices.get(context.device).filter(|device| !device.words.is_closed()) {
            on_own_stack(SMALL_STACK, || device.sample(&self.local.driver, self.ledger, startup::seconds()));
        }
    }

    pub fn context_ended(&mut self, context: &Context, ending: Ending) -> io::Result<()> {
        self.ledger.end_context(context, ending)?;
        if let Some(device) = self.session.devices.get(context.device).filter(|_| !self.has_context_on(context.device))
        {
            device.words.set_closed(true);
        }
        Ok(())
    }

    /// When exit has begun, and the driver still answers.
    pub fn close_books(&mut self) -> io::Result<()> {
        on_own_stack(SMALL_STACK, || {
            self.sample()?;
            self.session.devices.all().for_each(|device| device.words.set_closed(true));
            if !self.session.settings.reset_at_exit {
                return Ok(());
            }
            self.session.has_reset.store(true, Relaxed);
            let mut contexts = 0;
            for context in self.ledger.contexts.all().iter().filter(|context| self.local.driver.destroy(context)) {
                self.ledger.end_context(context, Ending::Reclaimed)?;
                contexts += 1;
            }
            self.ledger.note(Note::ResetAtExit { contexts })
        })
    }

    fn has_context_on(&self, device: u32) -> bool {
        self.ledger.contexts.find(|context| context.device == device).is_some()
    }
}
