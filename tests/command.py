"""Call the command line in this process. An exception that would be a traceback fails the test."""

import json

from click.testing import CliRunner

from vfr.cli import cli

CLASSIC = "--recipe", "classic"


def run(*words, **options):
    return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False, **options)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
