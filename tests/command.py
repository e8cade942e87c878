"""Call the command line in this process. An exception that would be a traceback fails the test."""

import json
import os
import shutil

import pytest
from click.testing import CliRunner

from vfr.cli import cli

CLASSIC = "--recipe", "classic"


def run(*words, **options):
    return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False, **options)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def as_a_user():
    """Words before a command. Root may write anything, unless it gives that power up."""
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to respect modes")
    return ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
