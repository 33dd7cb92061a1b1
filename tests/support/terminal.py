"""Runs schedctl in the background or on a terminal."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import tty

from harness import PATIENCE, program


class Session:
    """A running schedctl. Its stdout and stderr are a terminal if `columns` is given, else a pipe."""

    def __init__(self, daemon, *arguments, columns=None, env=None):
        self.reader, writer = pty.openpty() if columns else os.pipe()
        if columns:
            tty.setraw(writer)
            fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [program("schedctl"), "--socket", daemon.socket, *map(str, arguments)], stdin=subprocess.PIPE,
            stdout=writer, stderr=writer if columns else subprocess.DEVNULL, bufsize=0,
            env=daemon.environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})}))
        os.close(writer)
        self.seen = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.reader)

    def expect(self, text):
        while text.encode() not in self.seen:
            assert self._read(), f"it ended without printing {text!r}: {self.seen[-2000:]!r}"

    def finish(self, status=0):
        """All that it printed."""
        while self._read():
            pass
        assert self.process.wait(PATIENCE) == status
        return self.seen.decode()

    def _read(self):
        assert select.select([self.reader], [], [], PATIENCE)[0], f"nothing came after {self.seen[-2000:]!r}"
        chunk = b""
        with contextlib.suppress(OSError):  # A terminal ends with EIO.
            chunk = os.read(self.reader, 65536)
        self.seen += chunk
        return chunk
