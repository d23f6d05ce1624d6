"""The package's own names, each time in a fresh interpreter."""

import subprocess
import sys


def printed(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]


def test_a_subpackage_never_hides_the_function_of_its_name():
    code = """if True:
        import spvnb
        spvnb.Diff, spvnb.Comparison
        print(spvnb.diff.__name__, spvnb.compare.__name__)"""
    assert printed(code) == "diff compare"


def test_help_imports_no_heavy_library():
    code = """if True:
        import sys
        from spvnb.cli import main
        main(["--help"], standalone_mode=False)
        print(sorted({"numpy", "pandas", "numba"} & set(sys.modules)))"""
    assert printed(code) == "[]"
