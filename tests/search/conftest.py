import pytest
from helpers.brute_force import Listing


@pytest.fixture(scope="session")
def listings(sample, tool):
    flags = "--raw-id", "--no-header", "-"
    return {
        module.name: Listing(tool("spirv-dis", *flags, data=module.to_bytes()).decode())
        for module in sample
    }
