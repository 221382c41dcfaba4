//! Ends the processes that a black box has started.

use std::io;
use std::process::{Child, Command};

/// A process group that is killed when this is dropped. It does nothing outside Unix.
///
/// Ctrl-C does not reach another group, and runs no destructor here. So the group is led by a shell
/// that kills it once a pipe from this process closes, which happens however this process ends.
pub(super) struct Group {
    leader: Option<Child>,
}

impl Group {
    /// A new group, which `command` will join.
    #[cfg(unix)]
    pub fn around(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        // The leader must outlast the signals that its group gets from a terminal or a member.
        let script = "trap '' HUP INT TERM TTIN TTOU; read -r line; kill -s KILL 0";
        let mut shell = Command::new("/bin/sh");
        let leader = shell.args(["-c", script]).stdin(Stdio::piped()).process_group(0).spawn()?;
        command.process_group(leader.id().cast_signed());
        Ok(Self { leader: Some(leader) })
    }

    #[cfg(not(unix))]
    pub fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self { leader: None })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // `wait` closes the pipe first. It cannot fail in a way that leaves anything to do.
        let _ = self.leader.as_mut().map(Child::wait);
    }
}
