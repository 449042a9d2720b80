"""Replays the conformance cases against the real agents, offline, and prints what changed.

Exit status: 0 if nothing changed, 1 on drift, 2 if an agent could not be run.
"""

import argparse
import copy
import fnmatch
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cases
from activation import verify_activation
from cases import REPOSITORY, Case
from jail import run_probe
from releases import RELEASES, Installation, InstallError, find_installation, install_latest
from session import ProbeError


@dataclass
class Check:
    id: str
    installation: Installation
    case: Case | None
    """`None` for the check of `disable` and `enable`."""
    differences: list[str] = field(default_factory=list)
    error: str | None = None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 tests/recorder", description=__doc__)
    add_option = parser.add_argument
    add_option("--agent", action="append", choices=RELEASES, help="select an agent; repeatable")
    add_option("--case", default="*", metavar="GLOB", help="select cases by id, or '*-disable'")
    add_option("--record", action="store_true", help="write the new results to the case files")
    add_option("--agents-dir", type=Path, default=REPOSITORY / "target/agents", metavar="DIR")
    add_option("--no-install", action="store_true", help="use the releases in --agents-dir")
    add_option("--binary", type=Path, default=REPOSITORY / "target/debug/skills", metavar="FILE")
    add_option("--keep", type=Path, metavar="DIR", help="keep each sandbox, with its requests.json")
    add_option("--jobs", type=int, default=os.cpu_count(), metavar="COUNT")
    return parser.parse_args()


def run_check(check: Check, arguments: argparse.Namespace) -> Check:
    with tempfile.TemporaryDirectory(
        prefix="case-", dir=arguments.keep, ignore_cleanup_errors=True
    ) as directory:
        sandbox = Path(directory).resolve()
        try:
            if check.case is None:
                binary = arguments.binary.resolve()
                check.differences = verify_activation(check.installation, binary, sandbox)
            else:
                case = cases.build_sandbox(check.case, sandbox)
                skills = run_probe(check.installation, case, sandbox)
                result = cases.build_result(case, skills, sandbox)
                check.differences = cases.find_differences(case, result)
                if check.differences:
                    check.case.update(result)
        except (ProbeError, OSError) as error:
            check.error = str(error)
        if arguments.keep:
            sandbox.rename(arguments.keep / f"{check.id}-{sandbox.name}")
    return check


def confirm_check(check: Check, arguments: argparse.Namespace) -> Check:
    """On a busy machine an agent may send its request before it has loaded every skill."""
    first_run = run_check(copy.deepcopy(check), arguments)
    if first_run.differences or first_run.error:
        print(f"{check.id}: running again", file=sys.stderr)
        return run_check(check, arguments)
    return check


def collect_checks(installation: Installation, all_cases: list[Case], pattern: str) -> list[Check]:
    agent = installation.agent
    checks = [Check(case["id"], installation, case) for case in all_cases if case["agent"] == agent]
    checks.append(Check(f"{agent}-disable", installation, None))
    return [check for check in checks if fnmatch.fnmatchcase(check.id, pattern)]


def main() -> int:
    arguments = parse_arguments()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    case_files = cases.read_case_files()
    all_cases = [case for file_cases in case_files.values() for case in file_cases]
    agents_directory = arguments.agents_dir.resolve()
    checks, failed_agents = [], set()
    for agent in arguments.agent or RELEASES:
        try:
            if not arguments.no_install:
                print(f"installing {agent}", file=sys.stderr)
                install_latest(agent, agents_directory)
            installation = find_installation(agent, agents_directory)
            checks += collect_checks(installation, all_cases, arguments.case)
        except InstallError as error:
            print(f"{agent}: error: {error}")
            failed_agents.add(agent)
    if not checks:
        print("error: no case is selected", file=sys.stderr)
        return 2

    with ThreadPoolExecutor(arguments.jobs) as executor:
        for check in executor.map(lambda check: confirm_check(check, arguments), checks):
            if check.error is not None:
                print(f"{check.id}: error: {check.error}", flush=True)
                failed_agents.add(check.installation.agent)
            elif check.differences:
                print(f"{check.id}:", *check.differences, sep="\n  ", flush=True)

    changed = [check for check in checks if check.differences]
    if arguments.record:
        for path, file_cases in case_files.items():
            if any(check.case in file_cases for check in changed):
                cases.write_case_file(path, file_cases)
        changed = [check for check in changed if check.case is None]
    unchanged_counts = Counter(c.installation for c in checks if not c.differences and not c.error)
    for installation, count in Counter(check.installation for check in checks).items():
        label = f"{installation.agent} {installation.version}"
        print(f"{label}: {unchanged_counts[installation]} of {count} cases unchanged")
    if failed_agents:
        print(f"could not run: {', '.join(sorted(failed_agents))}")
    return 1 if changed else 2 if failed_agents else 0


if __name__ == "__main__":
    sys.exit(main())
