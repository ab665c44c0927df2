use std::io;
use std::process::{Command, Stdio};

use crate::Error;

/// A program of some language's toolchain, found on the `PATH`.
pub(crate) struct Tool {
    pub(crate) program: &'static str,
    /// The command that installs it.
    pub(crate) install: &'static str,
}

impl Tool {
    /// Runs it. All that it prints goes to standard error, which leaves standard output to our own result.
    pub(crate) fn run(&self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<(), Error> {
        self.output(|command| prepare(command).stdout(io::stderr())).map(drop)
    }

    /// Runs it, and returns its standard output.
    pub(crate) fn output(&self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, Error> {
        let mut command = Command::new(self.program);
        let output = prepare(command.stderr(Stdio::inherit())).output().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::MissingTool { tool: self.program, install: self.install },
            _ => Error::at(self.program.as_ref())(error),
        })?;
        if !output.status.success() {
            return Err(Error::ToolFailed { tool: self.program, status: output.status });
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
