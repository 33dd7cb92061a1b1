"""Tests of the Debian package under a real systemd. `packaging/dev system-test` builds the package and runs them."""

import shutil

import pytest

from container import Container
from guest import Guest
from images import SOURCE, dependencies_of, root_folder
from machine import Machine


@pytest.fixture(scope="session")
def share(tmp_path_factory):
    """What the machines see at /mnt."""
    folder = tmp_path_factory.mktemp("share")
    folder.chmod(0o755)
    [package] = SOURCE.glob("build/deb/schedulerd_*.deb")
    shutil.copy(package, folder / "schedulerd.deb")
    return folder


@pytest.fixture(scope="session")
def root(share):
    return root_folder(dependencies_of(share / "schedulerd.deb"))


@pytest.fixture
def bare_container(root, share):
    machine = Container(root, share)
    try:
        machine.boot()
        yield machine
    finally:
        machine.power_off()


@pytest.fixture
def container(bare_container):
    """A new container for each test, with the package installed."""
    bare_container.install()
    return bare_container


@pytest.fixture(scope="module")
def guest(root, share, tmp_path_factory):
    """A new virtual machine for each file of tests, with the package installed."""
    work = tmp_path_factory.mktemp("guest")
    machine = Guest(root, share, work)
    try:
        machine.boot()
        machine.install()
        yield machine
    finally:
        machine.power_off()
        (work / "disk").unlink()


@pytest.fixture(params=["container", pytest.param("guest", marks=pytest.mark.slow)])
def machine(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: needs the virtual machine, or a build of its own")


def pytest_itemcollected(item):
    if "guest" in item.fixturenames:
        item.add_marker("slow")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Adds the journal to the report of a failure."""
    report = (yield).get_result()
    if report.when == "call" and report.failed:
        for machine in {value for value in item.funcargs.values() if isinstance(value, Machine)}:
            report.sections.append(("journal", machine.journal()))
