"""The pipeline file: its keys, and messages that say which one is wrong."""

import os
import re
import tomllib
from datetime import UTC, date, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from daskbgi import methods
from daskbgi.core.errors import UsageError
from daskbgi.fleet.plan.names import composed, named_by, suggestion
from daskbgi.io.locations import Location, is_url
from daskbgi.methods import params
from daskbgi.runtime.settings import ClusterSettings, Count, Seconds
from daskbgi.sources.recorders import layouts
from daskbgi.sources.recorders.days import Hours, parse_hours
from daskbgi.sources.recorders.paths import codes_of

# Bytes: room for settings of 10,000 cameras. A larger file is a video given by mistake.
MOST_BYTES = 4_000_000


def zone_named(value: object) -> tzinfo:
    text = str(value).strip()
    names = {name.lower(): name for name in available_timezones() - {"localtime"}}
    if name := names.get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    cities = [name for name in names.values() if name.lower().endswith(f"/{text.lower()}")]
    hint = f" (did you mean {min(cities)}?)" if cities else suggestion(text, names.values())
    raise ValueError(f'{text!r} is not a time zone such as "Europe/Madrid" or "UTC"{hint}')


def _location(text: str, info: ValidationInfo) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"{text!r} holds an escape: write a path with / or in 'single quotes'")
    if is_url(text):
        if re.search(r"://[^/]*:.*@|\?.*=", text):  # so the URL is not repeated either
            raise ValueError("a URL must hold no password or token: set those in the environment")
        scheme, _, rest = text.partition("://")
        return f"{scheme.lower()}://{rest.rstrip('/')}"
    if os.name != "nt" and re.match(r"[A-Za-z]:[\\/]|\\\\", text):
        raise ValueError(f"{text} is a Windows path, and this is not Windows")
    text = os.path.expanduser(os.path.expandvars(text.replace("\\", "/")))
    if unset := re.search(r"\$(\w+|\{\w+\})", text):
        raise ValueError(f"{unset[0]} is not set in the environment")
    return os.path.abspath(os.path.join(info.context or "", text))


def _layout(text: str) -> str:
    if text.lower() not in layouts.PRESETS and not re.search("[%{/*]", text):
        raise ValueError(
            f"no preset {text!r}{suggestion(text, layouts.PRESETS)}: choose from "
            f'{", ".join(layouts.PRESETS)}, or a template like "{{camera}}/%Y-%m-%d/%H%M%S.mp4"'
        )
    layouts.templates(text)
    return text


def _name(text: str) -> str:
    if re.search(r"^\.|[/\\\x00-\x1f]", text):
        raise ValueError(f"{text!r} cannot be a name: it starts with a dot or holds a slash")
    return text


Zone = Annotated[tzinfo, PlainValidator(zone_named)]
Text = Annotated[str, Field(min_length=1)]
Where = Annotated[Text, AfterValidator(_location)]
Name = Annotated[Text, AfterValidator(_name)]
Patterns = Annotated[list[Text], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class _Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


class Recipe(_Table):
    """What decides a camera's results. The file, a source and a camera may each set these."""

    method: Annotated[str, AfterValidator(str.lower)] = "auto"
    samples: Annotated[int | Literal["all"], PlainValidator(params.check_samples)] | None = None
    params: dict[str, Any] = {}
    hours: Annotated[Hours, PlainValidator(parse_hours)] = Hours()
    accept_after: Annotated[int, Field(ge=1, le=30)] = 3
    ignore: Where | None = None
    usual_since: date | None = None

    def under(self, outer: "Recipe") -> "Recipe":
        """Return ``outer`` with what is set here. Parameters do not pass to another method."""
        values = {key: getattr(outer, key) for key in Recipe.model_fields}
        values |= {key: getattr(self, key) for key in self.model_fields_set & set(values)}
        values["params"] = (outer.params if values["method"] == outer.method else {}) | self.params
        return Recipe.model_construct(**values)

    def checked_params(self) -> Any:
        """Return the method's parameters, or raise UsageError."""
        return params.build(methods.load(self.method).params, self.params)


class SourceTable(Recipe):
    """A ``[[source]]`` table: where one recorder keeps its files."""

    root: Where
    layout: Annotated[Text, AfterValidator(_layout)]
    timezone: Zone | None = None
    name: Name | None = None
    camera: Name | None = None

    @model_validator(mode="after")
    def _check_camera(self) -> Self:
        if self.camera and all("camera" in codes_of(one) for one in layouts.templates(self.layout)):
            raise ValueError(
                f'this layout names its cameras: choose one with cameras = ["{self.camera}"] '
                "at the top of the file"
            )
        return self

    def clock(self, default: tzinfo) -> tzinfo:
        """Return the zone in which the recorder names its files."""
        return self.timezone or (UTC if self.layout.lower() in layouts.UTC_PRESETS else default)


class Pipeline(Recipe):
    """A pipeline file. docs/pipelines.md describes each key."""

    output: Where
    timezone: Zone
    source: Annotated[
        list[SourceTable],
        BeforeValidator(lambda v: [v] if isinstance(v, dict) else v),
        Field(min_length=1),
    ]
    cameras: Patterns = ["*"]
    exclude: Patterns = []
    camera: dict[Annotated[str, AfterValidator(composed)], Recipe] = {}
    catch_up: Annotated[int, Field(ge=1, le=366)] = 7
    time_limit: Seconds = 600.0
    retries: Annotated[int, Field(ge=0, le=10)] = 1
    in_flight: Count | None = None
    scratch: Where | None = None
    cluster: ClusterSettings = ClusterSettings()

    def wants(self, camera: str) -> bool:
        """Tell whether ``cameras`` and ``exclude`` choose this camera."""
        return named_by(camera, self.cameras) and not named_by(camera, self.exclude)

    def recipe(self, source: Recipe, camera: str) -> Recipe:
        """Return a camera's settings: later tables override earlier ones, and its own all."""
        recipe = source.under(self)
        for pattern in sorted(self.camera, key=lambda pattern: pattern == camera):
            if named_by(camera, [pattern]):
                recipe = self.camera[pattern].under(recipe)
        return recipe


def load(path: Location) -> Pipeline:
    """Read a pipeline file, or raise UsageError naming the key or the line at fault."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise UsageError(f"{path} is too large to be a pipeline file")
        pipeline = Pipeline.model_validate(tomllib.loads(text), context=Path(path).parent)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}{_syntax_hint(text, error)}") from None
    except ValidationError as error:
        # A misspelt key also counts as a missing one, and is the better thing to report.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise UsageError(f"{path}: {_explain(first)}") from None
    for number, source in enumerate(pipeline.source, 1):
        for camera in ["", *pipeline.camera]:
            try:
                pipeline.recipe(source, camera).checked_params()
            except UsageError as error:
                own = source.model_fields_set & {"method", "params"}
                where = f"camera.{camera}: " if camera else f"source[{number}]: " * bool(own)
                raise UsageError(f"{path}: {where}{error}") from None
    return pipeline


def _syntax_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    # The line is not repeated, since it may hold a secret.
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    hints = {
        "^```": "remove the code fence",
        "[“”‘’]": "use straight quotes",
        "[\xa0\u200b]": "the line holds a no-break or invisible space",
        r'".*\\': "write a path with / or in 'single quotes'",
        r"^\s*\w+\s*:": "write key = value",
        r"^[^=]*=\s*[^\s\"'\[{]": "text goes in quotes",
    }
    return next((f"; {hint}" for sign, hint in hints.items() if re.search(sign, line)), "")


def _explain(fault: Any) -> str:
    steps = fault["loc"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    if fault["type"] == "missing":
        return f"{key} is missing"
    if fault["type"] != "extra_forbidden":
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        return f"{key}: {re.sub('valid dictionary.*', 'table', message)}"
    tables: dict[str, Any] = {"source": SourceTable, "camera": Recipe, "cluster": ClusterSettings}
    known = list((tables[steps[0]] if len(steps) > 1 else Pipeline).model_fields)
    if steps[-1] in Pipeline.model_fields:
        return f"{key}: {steps[-1]} belongs at the top of the file, above the first [table]"
    if steps[-1] in ClusterSettings.model_fields:
        return f"{key}: {steps[-1]} belongs under [cluster]"
    return f"unknown key {key}{suggestion(steps[-1], known) or ': use ' + ', '.join(known)}"
