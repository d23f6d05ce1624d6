"""`spvnb reflect`."""

import json

from click.testing import CliRunner

from spvnb.cli import main


def test_the_command(examples):
    data = examples["teaching/spec_constants.comp.spv"].to_bytes()

    def run(*arguments):
        return CliRunner().invoke(main, ["reflect", "-", *arguments], input=data)

    text = run("-s", "0=32").output
    assert "workgroup 32×1×1" in text and "Members of data" in text
    tables = json.loads(run("--json", "-s", "SCALE=inf", "-s", "NEGATE=true").output)
    assert [each["text"] for each in tables["spec_constants"]] == ["4", "inf", "true", "64"]
    assert tables["resources"][-1]["location"] is None
    assert (run("-s", "COUNT").exit_code, run("-e", "other").exit_code) == (2, 1)
