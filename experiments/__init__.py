"""Short scripts that put jquat to work. Run one with `python -m experiments.NAME --help`."""
