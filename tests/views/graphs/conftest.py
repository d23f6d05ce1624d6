import pytest

import spvnb


@pytest.fixture(scope="session")
def build():
    return lambda text: spvnb.assemble(text)


@pytest.fixture(scope="session")
def loop(examples):
    """Header 12, test 16, `continue` in 26, `break` in 32, continue target 15, merge block 14."""
    return examples["teaching/break_continue.frag.spv"]
