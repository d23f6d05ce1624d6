"""`python -m spvnb` is the `spvnb` command."""

from spvnb.cli import main

if __name__ == "__main__":
    main(prog_name="spvnb")
