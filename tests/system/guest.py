"""A virtual machine with Debian's kernel, for all that a container cannot show: limits, clocks, sleep and power loss.

It has no network. Its serial ports are the console, the agent that runs our commands, and WITNESS.
"""

import select
import subprocess
from base64 import b64decode, b64encode

from images import kernel_image, make_disk, make_initramfs
from machine import Machine

ANSWER_TIME = 900  # seconds; on a busy host, dpkg alone takes minutes under emulation
WITNESS = "/dev/ttyS2"  # what a job writes here reaches the host at once, so no power cut can take it back

KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 systemd.wants=agent.service systemd.mask=serial-getty@ttyS0.service "
    "no_timer_check "  # on a busy host that check fails, and the kernel panics
    # These only shorten the boot.
    "cryptomgr.notests mitigations=off systemd.mask=systemd-udev-trigger.service systemd.mask=getty.target"
)


class Guest(Machine):
    def __init__(self, root, share, work):
        self.witness = work / "witness"
        self.process = None
        self.command = [
            "qemu-system-x86_64", "-accel", "tcg", "-m", "512", "-nodefaults", "-nic", "none", "-display", "none",
            "-no-reboot", "-kernel", kernel_image(), "-initrd", make_initramfs(work, share), "-append", KERNEL_OPTIONS,
            "-drive", f"file={make_disk(work, root)},format=raw,if=virtio",
            "-serial", f"file:{work}/console",
            "-serial", "stdio",
            "-chardev", f"file,id=witness,path={self.witness},append=on", "-serial", "chardev:witness",
        ]

    def boot(self):
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.receive() == b"ready"
        self.execute("systemctl is-system-running --wait")

    def send(self, script):
        self.process.stdin.write(b64encode(script.encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self):
        assert select.select([self.process.stdout], [], [], ANSWER_TIME)[0], "the guest does not answer"
        return self.process.stdout.readline().strip()

    def execute(self, script):
        self.send(script)
        status, _, output = self.receive().partition(b" ")
        return int(status), b64decode(output).decode()

    def reboot(self):
        self.send("systemctl reboot")
        self.process.communicate(timeout=ANSWER_TIME)
        self.boot()

    def power_off(self):
        """Pulls the plug: whatever the guest had not yet sent to its disk is gone."""
        self.process.kill()
        self.process.communicate()
