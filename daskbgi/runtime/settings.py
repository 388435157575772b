"""The ``[cluster]`` table of a pipeline file."""

import re
from typing import Annotated, Any, Literal, Self

from dask.utils import parse_bytes, parse_timedelta
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

# Worker processes: far past any real queue, and stops a slip from submitting a million jobs.
MAX_WORKERS = 10_000
# Bytes: a worker cannot start in less, so a smaller number is one typed without its unit.
MIN_MEMORY = 200_000_000
# Seconds without any worker before giving up. A queue may be busy; the others should not be.
QUEUE_WAIT, OTHER_WAIT = 3600.0, 300.0

_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)")
_LENGTH = re.compile(
    r"(?P<number>\d+(\.\d+)?) *(?P<unit>[smhd]|(sec|second|min|minute|hr|hour|day)s?)", re.I
)
_LOCAL_KEYS = {"workers", "memory"}
_SCHEDULER_KEYS = {"address", "tls_ca", "tls_cert", "tls_key"}
# What daskbgi itself tells dask-jobqueue: the keys above, and what keeps the cluster private.
_OWN_OPTIONS = {
    *("scheduler", "name", "cores", "processes", "memory", "nanny", "protocol", "security"),
    *("queue", "account", "walltime", "interface", "job_script_prologue", "log_directory"),
}


def _seconds(value: object) -> float:
    """Read ``90s``, ``30m``, ``2h`` or ``[days-]HH:MM:SS``; a bare number could be any of them."""
    text = str(value).strip()
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    if length := _LENGTH.fullmatch(text):
        return parse_timedelta(length["number"] + length["unit"][0])
    raise ValueError(f'{text!r} is not a duration such as "90s", "30m", "2h" or "02:00:00"')


def _bytes(value: object) -> int:
    text = str(value).strip()
    if re.fullmatch(r"\d+(\.\d+)? *([MGT](i?B)?)?", text, re.IGNORECASE):
        size = parse_bytes(text)
        if size >= MIN_MEMORY:
            return size
    raise ValueError(f'{text!r} is not a size of 200 MB or more, such as "4GB"')


def _word(text: str) -> str:
    """Refuse what would be more than one argument in a job script."""
    if not re.fullmatch(r"\w[\w.,:@+/=-]*", text):
        raise ValueError(f"{text!r} is not a name: use letters, digits and . , : @ + / = - _")
    return text


def _line(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{text!r} is not a single line")
    return text


def _address(text: str) -> str:
    # The text is not repeated in the message, since a wrong one may hold a password.
    if not re.fullmatch(r"((tls|tcp)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}", text):
        raise ValueError('must look like "tls://host:8786"')
    return text


Kind = Annotated[
    Literal["local", "slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor"],
    BeforeValidator(lambda name: str(name).strip().lower()),
]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Count = Annotated[int, Field(ge=1, le=MAX_WORKERS, strict=True)]
Word = Annotated[str, AfterValidator(_word)]
Line = Annotated[str, AfterValidator(_line)]


class ClusterSettings(BaseModel):
    """Which cluster to use. Every key is optional; docs/deployment.md describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    kind: Kind | None = None
    workers: Count | None = None
    memory: Annotated[int, BeforeValidator(_bytes)] | None = None
    wait: Seconds | None = None

    address: Annotated[str, AfterValidator(_address)] | None = None
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None

    workers_per_job: Count = 1
    queue: Word | None = None
    account: Word | None = None
    walltime: Seconds = 3600.0
    interface: Word | None = None
    prologue: list[str] = []
    directives: list[Line] = []
    job_folder: str = "."
    options: dict[str, Any] = {}

    @property
    def place(self) -> str | None:
        """``local``, ``scheduler`` or a queue's name; None if the table names no cluster."""
        if self.kind:
            return self.kind
        if self.model_fields_set & _SCHEDULER_KEYS:
            return "scheduler"
        return "local" if self.model_fields_set & _LOCAL_KEYS else None

    @property
    def on_queue(self) -> bool:
        """Whether the workers are jobs of a batch queue."""
        return self.kind not in (None, "local")

    @property
    def patience(self) -> float:
        """Seconds for which the cluster may be without workers."""
        return self.wait or (QUEUE_WAIT if self.on_queue else OTHER_WAIT)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for key in sorted(self.model_fields_set - {"kind", "wait"}):
            if self.kind and key in _SCHEDULER_KEYS:
                raise ValueError(f"{key} is for an existing scheduler, which has no kind")
            if self.place == "scheduler" and key not in _SCHEDULER_KEYS:
                raise ValueError(f"{key} is not for an existing scheduler")
            if not self.on_queue and key not in _SCHEDULER_KEYS | _LOCAL_KEYS:
                raise ValueError(f'{key} is for a job queue: set kind, as in kind = "slurm"')
        if (self.tls_ca or self.tls_cert or self.tls_key) and not (self.tls_ca and self.tls_cert):
            raise ValueError("TLS needs both tls_ca and tls_cert")
        if self.tls_ca and (self.address or "").startswith("tcp://"):
            raise ValueError("address must start with tls:// to use tls_ca and tls_cert")
        if taken := sorted(_OWN_OPTIONS & set(self.options)):
            raise ValueError(f"options.{taken[0]} is set by daskbgi, from the keys of [cluster]")
        return self
