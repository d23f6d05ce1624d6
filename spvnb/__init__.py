"""Study SPIR-V from Jupyter."""
