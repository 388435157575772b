"""The ``daskbgi`` command. Each module in ``commands`` defines one subcommand, as ``command``.

Those modules import the library inside their functions, so that ``--help`` stays quick.
"""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Any

import click

from daskbgi.cli import commands, options
from daskbgi.core.errors import DaskbgiError, within_memory
from daskbgi.core.version import __version__

# New objects between two collections of garbage. The libraries load about half as many.
GARBAGE_THRESHOLD = 300_000
_M_ARENA_MAX = -8  # from glibc's malloc.h


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with within_memory():
                return super().invoke(ctx)
        except DaskbgiError as error:
            click.echo(f"daskbgi: {error}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=options.examples("daskbgi demo", "daskbgi estimate lobby.mp4 -o background.png"),
)
@click.version_option(__version__)
def main() -> None:
    """Recover the empty scene from fixed-camera footage."""
    # Tasks are the parallelism. Set before NumPy loads, this also saves starting BLAS's threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for garbage among the libraries' objects, as they load and at exit, takes 0.1 s.
    gc.set_threshold(GARBAGE_THRESHOLD)
    atexit.register(gc.freeze)
    _share_one_heap()
    # Schedulers end jobs with SIGTERM. Exiting through Python removes the scratch data.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _share_one_heap() -> None:
    """Let threads reuse each other's freed memory. Fresh pages take a twentieth of a short run."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
