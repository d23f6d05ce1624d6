"""`python -m spvnb` is the `spvnb` command."""

from spvnb.cli import main

main(prog_name="spvnb")
