"""Measure `daskbgi run`. Each command's help gives its method."""

import click

from benchmarks.fleet import centre, crowd, disk, memory, speed

main = click.Group(help=__doc__)
for module in (speed, centre, crowd, disk, memory):
    main.add_command(module.command)

if __name__ == "__main__":
    main()
