"""The setting of the number of threads."""

import pytest
from click.testing import CliRunner
from helpers.packing import EXAMPLES, ONE

import spvnb
from spvnb.cli import main
from spvnb.support.parallel import thread_count


@pytest.mark.parametrize(("setting", "count"), [("3", 3), (" 3 ", 3), ("0", 1)])
def test_a_number_of_threads(monkeypatch, setting, count):
    monkeypatch.setenv("SPVNB_THREADS", setting)
    assert thread_count() == count


@pytest.mark.parametrize("setting", ["auto", "1.5"])
def test_anything_else_is_one_clear_error(monkeypatch, setting):
    monkeypatch.setenv("SPVNB_THREADS", setting)
    message = f"SPVNB_THREADS is '{setting}'; set it to a whole number, or unset it for all cores"
    for source in (EXAMPLES, {"a": ONE}):
        with pytest.raises(spvnb.SpirvError, match=f"^{message}$"):
            spvnb.load(source)
    result = CliRunner().invoke(main, ["stats", str(EXAMPLES)])
    assert (result.exit_code, result.output) == (1, f"Error: {message}\n")
