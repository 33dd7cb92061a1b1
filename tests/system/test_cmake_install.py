"""Installing from source, without the Debian package."""

import os
import shutil

import pytest

from images import SOURCE, run

pytestmark = pytest.mark.slow

PREFIXES = ["/usr/local", "/opt/job tools"]


@pytest.fixture(scope="module")
def staged(share, tmp_path_factory):
    """Builds a clone of the last commit, installs it below /mnt/staged in the machines, and deletes it."""
    clone = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", SOURCE.as_uri(), clone)
    environment = os.environ | {"DESTDIR": str(share / "staged")}
    run("cmake", "--preset", "release", "-DBUILD_TESTING=OFF", cwd=clone)
    run("cmake", "--build", "--preset", "release", cwd=clone)
    for prefix in PREFIXES:
        run("cmake", "--install", "build/release", "--prefix", prefix, cwd=clone, env=environment)
    shutil.rmtree(clone)
    yield "/mnt/staged"
    shutil.rmtree(share / "staged")


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_installed_service_runs_jobs(staged, bare_container, prefix):
    machine = bare_container
    machine.sh(f"cd {staged}; cp --recursive --parents '.{prefix}' /")
    if prefix != "/usr/local":
        machine.sh(f"systemctl link '{prefix}'/lib/systemd/system/*; ln -s '{prefix}/bin/schedctl' /usr/local/bin")
    machine.sh("systemctl enable --now schedulerd")

    machine.save_job("greet", fixedRate="1h", command="echo hello")
    machine.wait_for_outcome("greet", "succeeded")
    machine.sh("systemctl reload schedulerd")
    assert machine.sh(f"readlink /proc/{machine.unit('schedulerd', 'MainPID')}/exe") == f"{prefix}/bin/schedulerd"
