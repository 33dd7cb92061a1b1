"""The examples and links in the README and the manual."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, program, wait_until

SOURCE = Path(__file__).resolve().parents[2]
PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SETTINGS = {"$schema", "defaults", "variables", "calendars", "pools", "delayLevels", "access", "metrics", "cluster",
            "history"}
TRIGGERS = {"cron", "fixedRate", "fixedDelay", "fixedRateString", "fixedDelayString", "at", "onBoot", "after",
            "triggers", "initialDelay"}
WITHOUT_DAEMON = re.compile(r"echo |schedctl (check|next '|simulate|import)")


def blocks(page, *languages):
    return [text for language, text in FENCE.findall(page.read_text()) if language in languages]


def prose(page):
    return FENCE.sub("", page.read_text())


def each_page(has_any):
    return pytest.mark.parametrize("page", filter(has_any, PAGES), ids=lambda page: page.name)


def without_comments(text):
    return re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', lambda found: found[1] or "", text)


def steps(transcript):
    """The commands of a console block, each with what it prints."""
    return re.findall(r"^[$#] ((?:.*[\\|]\n)*.*)\n((?:(?![$#] ).*\n)*)", transcript, re.MULTILINE)


def scripts(page):
    return blocks(page, "sh") + [command for block in blocks(page, "console") for command, _ in steps(block)]


def calls_of_schedctl(script):
    """The arguments of each, with 1 in place of a variable."""
    for line in re.findall(r"(?:^|\| |\$\(|&& |sudo )schedctl (.*)", script.replace("\\\n", " "), re.MULTILINE):
        words = shlex.shlex(re.sub(r'"\$\w+"', "1", line), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        arguments = [*words, ";"]
        yield arguments[:next(index for index, word in enumerate(arguments) if re.fullmatch(r"[();<>|&]+", word))]


def steady(output, is_live):
    """Without what depends on when it was printed."""
    output = re.sub(r"\bin [\d.]+[a-z]+\)|[\d.]+[a-z]+ ago\)", ")", output)
    if is_live:
        output = re.sub(r"\b(in )?<?[\d.]+(ms|[smhd])\b( ago)?|\b(now|Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|\d+", "", output)
    return output.split()


@each_page(lambda page: blocks(page, "json", "jsonc"))
def test_job_files_and_settings_pass_check(daemon, page):
    examples = [(text, json.loads(without_comments(text))) for text in blocks(page, "json", "jsonc")]
    settings, job_files = {}, []
    for text, value in examples:
        if isinstance(value, list) or "jobs" in value:
            job_files.append(text)
        elif set(value) <= SETTINGS:
            daemon.write_settings(text)
            daemon.ctl("check", "--config-dir", daemon.config_dir)
            settings.update(value)
        elif not {"jsonrpc", "outcome", "event", "record"} & set(value):
            # Some examples show only the fields that they are about.
            action = {} if {"command", "http"} & set(value) else {"command": "true"}
            job_files.append({**value, **action, **({} if TRIGGERS & set(value) else {"triggers": []})})
    daemon.write_settings(settings)
    for job_file in job_files:
        daemon.ctl("check", daemon.write(daemon.scratch / "example.json", job_file), "--config-dir", daemon.config_dir)


@each_page(scripts)
def test_commands_are_well_formed(daemon, page):
    for script in scripts(page):
        subprocess.run(["bash", "-n"], input=script, text=True, check=True)
        for arguments in calls_of_schedctl(script):
            arguments = [daemon.socket if option == "--socket" else word
                         for option, word in zip(["", *arguments], arguments)]
            done = daemon.ctl(*arguments, status=None, input="", cwd=daemon.scratch)
            assert done.returncode in (0, 1, 3), f"{arguments}: {done.stderr}"


@each_page(lambda page: "`schedctl " in prose(page))
def test_the_commands_and_options_that_the_text_names_exist(daemon, page):
    for command, rest in set(re.findall(r"`schedctl ([a-z]+)([^`]*)`", prose(page))):
        help_text = daemon.ctl("help", command).stdout
        for option in re.findall(r" (--[a-z-]+)", rest.partition(" -- ")[0]):
            assert re.search(rf"{option}\b", help_text), f"{command} has no {option}"


@each_page(lambda page: blocks(page, "console"))
def test_transcripts_show_what_is_printed(daemon, page):
    """Replays those that stand by themselves: they need no daemon, or begin by adding their job."""
    environment = daemon.environment({"PATH": f"{program('schedctl').parent}:{os.environ['PATH']}", "TZ": "UTC",
                                      "SCHEDULERD_SOCKET": str(daemon.socket)})

    def printed(command):
        return subprocess.run(["bash", "-c", command], env=environment, cwd=daemon.scratch, text=True, timeout=PATIENCE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    for transcript in map(steps, blocks(page, "console")):
        if all(WITHOUT_DAEMON.match(command) for command, _ in transcript):
            for command, shown in transcript:
                is_live = command.startswith("schedctl next") and "--from" not in command
                assert steady(printed(command), is_live) == steady(shown, is_live)
        elif transcript[0][0].startswith("schedctl add"):
            if not daemon.process:
                daemon.start(env={"TZ": "UTC"})
            # What `add` prints depends on whether the first run has begun.
            assert printed(transcript[0][0]).split()[:2] == transcript[0][1].split()[:2]
            for command, shown in transcript[1:]:
                wait_until(lambda: steady(printed(command), True) == steady(shown, True), f"{command} to print {shown}")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))


@each_page(links)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = (page.parent / (path or page.name)).resolve()
        assert target.exists(), f"there is no {path}"
        assert not anchor or anchor in anchors(target), f"{target.name} has no section {anchor}"


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links(SOURCE / "README.md")}
    assert {f"docs/{page.name}" for page in SOURCE.glob("docs/*.md")} <= listed
