"""`python -m playfield_flows.cli`, for when the `playfield` command is not on the path."""

from playfield_flows.cli import main

main()
