"""Makes the root folder that both beds boot, and the guest's kernel, initramfs and disk. All are kept under build/."""

import hashlib
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CACHE = SOURCE / "build/system"
BOOT = Path(__file__).with_name("boot")

PACKAGES = "dbus dma libpam-systemd needrestart postgresql procps sqlite3 systemd systemd-sysv udev".split()
MODULES = "virtio_pci virtio_blk crc32c_generic ext4".split()


def run(*words, **options):
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@contextmanager
def draft_of(folder):
    """A place to work that becomes `folder` only if the work succeeds."""
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    draft.rename(folder)


def dependencies_of(package):
    return [relation.split()[0] for relation in run("dpkg-deb", "--field", package, "Depends").split(",")]


def root_folder(more_packages):
    """A small system of the host's Debian release, from the host's mirror."""
    packages = ",".join(sorted(PACKAGES + more_packages))
    root = CACHE / f"root-{hashlib.sha256(packages.encode()).hexdigest()[:8]}"
    if not root.exists():
        release = run("sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME").strip()
        mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", f"Codename: {release}", "Created-By: Packages")
        with draft_of(root) as draft:
            run("unshare", "--mount", "mmdebstrap", "--quiet", "--mode=root", "--variant=apt", f"--include={packages}",
                '--customize-hook=chroot "$1" systemctl --quiet disable postgresql', release, draft, mirrors.split()[0])
    return root


def unpacked_kernel():
    """Debian's kernel with its modules, and BusyBox. Neither is installed on the host."""
    folder = CACHE / "kernel"
    if not folder.exists():
        kernel = run("apt-cache", "depends", "linux-image-amd64").split("Depends:")[1].split()[0]
        with draft_of(folder) as draft:
            run("apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", kernel, "busybox-static", cwd=draft)
            for package in list(draft.glob("*.deb")):
                run("dpkg-deb", "--extract", package, draft)
                package.unlink()
            run("depmod", "--basedir", draft, kernel.removeprefix("linux-image-"))
    return folder


def kernel_image():
    return next(unpacked_kernel().glob("boot/vmlinuz-*"))


def make_initramfs(work, share):
    """It carries `share` into the guest's /mnt, and the agent that takes our commands."""
    kernel = unpacked_kernel()
    tree = work / "initramfs"
    shutil.copytree(BOOT, tree)
    shutil.copytree(share, tree / "mnt")
    shutil.copy(kernel / "bin/busybox", tree)
    (tree / "modules").mkdir()
    plan = run("modprobe", "--dirname", kernel, "--set-version", kernel_image().name.removeprefix("vmlinuz-"),
               "--show-depends", "--all", *MODULES)
    in_order = dict.fromkeys(line.split()[1] for line in plan.splitlines() if line.startswith("insmod"))
    for position, module in enumerate(in_order):
        shutil.copy(module, tree / f"modules/{position:02}.ko")
    run("sh", "-c", "find . | cpio --create --format=newc --quiet >../initrd", cwd=tree)
    return work / "initrd"


def make_disk(work, root):
    run("mke2fs", "-q", "-t", "ext4", "-d", root, work / "disk", "2G")
    return work / "disk"
