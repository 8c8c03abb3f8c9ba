"""A program in a tmux pane of 120 by 40, on a tmux server of its own."""

import os
import subprocess
import time

import psutil


def tmux(*words):
    command = [
        "tmux",
        "-u",
        "-f",
        os.devnull,
        "-L",
        f"ponder-speed-{os.getpid()}",
        *map(str, words),
    ]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def time_until(condition, patience=60):
    """In seconds, or infinity if it never held."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < patience:
        if condition():
            return time.monotonic() - start
        time.sleep(0.003 + waited / 100)
    return float("inf")


class Pane:
    def __init__(self, command, environment):
        self.name = f"pane{time.monotonic_ns()}"
        self.started = time.monotonic()
        variables = [f"{name}={value}" for name, value in environment.items()]
        tmux("start", ";", "set", "-g", "status", "off", ";", "set", "-g", "exit-empty", "off")
        place = ["-s", self.name, "-x", 120, "-y", 40, "-c", environment["HOME"]]
        pid = tmux("new", "-dPF", "#{pane_pid}", *place, "env", "-i", *variables, *command)
        self.process = psutil.Process(int(pid))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        tmux("kill-session", "-t", self.name)

    @property
    def screen(self):
        return tmux("capture-pane", "-p", "-t", self.name)

    @property
    def cpu(self):
        return sum(self.process.cpu_times()[:4])

    @property
    def megabytes(self):
        return self.process.memory_info().rss / 1e6

    def see(self, text, patience=60):
        return time_until(lambda: text in self.screen, patience)

    def press(self, *keys):
        tmux("send-keys", "-t", self.name, *keys)

    def answer_to(self, key, text, patience=60):
        """The seconds from a key until this text shows."""
        start = time.monotonic()
        self.press(key)
        return time.monotonic() - start + self.see(text, patience)

    def resize(self, columns):
        tmux("resize-window", "-t", self.name, "-x", columns, "-y", 40)

    def settle(self):
        """Wait until it has stopped using the processor."""

        def is_still():
            before = self.cpu
            time.sleep(0.4)
            return self.cpu - before < 0.015

        time_until(is_still, 30)
