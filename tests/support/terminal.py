"""The real app, on a pseudo-terminal."""

import fcntl
import os
import pty
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress


def take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.


@contextmanager
def app_on_a_terminal(program, *arguments, **environment):
    ours, its = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    process = subprocess.Popen(
        [program, *arguments],
        stdin=its,
        stdout=its,
        stderr=its,
        env=os.environ | environment,
        start_new_session=True,
        preexec_fn=take_the_terminal,
    )
    os.close(its)
    os.set_blocking(ours, False)
    shown = bytearray()

    def shows(text):
        with suppress(OSError):
            shown.extend(os.read(ours, 1 << 16))
        return text in shown

    shows.all = shown

    with os.fdopen(ours, "wb", buffering=0) as terminal:
        try:
            yield process, terminal, shows
        finally:
            process.kill()
            process.wait()
