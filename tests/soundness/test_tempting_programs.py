"""Random programs near the rules' patterns keep every promise, and between them make every rule fire."""

import copy
import os
import re
import subprocess

from tempting_programs import program, seeds
from trial import run_trial

FIRST_SEED = int(os.environ.get("ONNXFOLD_TEST_SEED", "0"))
PROGRAMS = int(os.environ.get("ONNXFOLD_TEST_PROGRAMS", "250"))
TRIES_FOR_A_RULE = 60


def rules_fired(report):
    return {rule["name"] for rule in report["rules"]} if report else set()


def test_random_programs(onnxfold, tmp_path):
    faults, valid, seed = [], 0, FIRST_SEED
    while valid < PROGRAMS:
        subject, seed = program(seed), seed + 1
        try:
            if run_trial([onnxfold], subject, tmp_path) is None:
                continue
            subject.flags.append("--exact")
            run_trial([onnxfold], subject, tmp_path)
        except Exception as fault:
            faults.append(f"seed {seed - 1} {subject.flags}: {' '.join(str(fault).split())[:300]}")
        valid += 1
        assert seed - FIRST_SEED < 20 + 10 * valid, "most programs are invalid"
    assert not faults, "\n".join(faults)


def test_every_rule_fires_in_a_random_program(onnxfold, tmp_path):
    listing = subprocess.run([onnxfold, "--list-passes"], check=True, capture_output=True, text=True).stdout
    unfired = set(
        re.findall(r"^  ([a-z0-9-]+) ", listing.partition("Rules:")[2].partition("Plugins:")[0], re.MULTILINE)
    )
    unfired.remove("write-value-info")  # It edits no node.
    assert unfired
    for name in sorted(seeds(), key=lambda name: not name.startswith("rule__")):
        if not unfired:
            break
        within_reach = rules_fired(run_trial([onnxfold], copy.deepcopy(seeds()[name]), tmp_path))
        for seed in range(TRIES_FOR_A_RULE):
            if unfired.isdisjoint(within_reach):
                break
            unfired -= rules_fired(run_trial([onnxfold], program(seed, name), tmp_path))
    assert not unfired
