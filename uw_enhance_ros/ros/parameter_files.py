"""Reading a parameter file as people write it, for the launch file, and writing the shipped one.

ROS itself silently ignores a file whose heading does not match the node's namespace.
"""

import json
import textwrap
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.settings import DECLARED, as_parameter

NODE = "uw_enhance"
SECTION = "ros__parameters"
INTRODUCTION = """\
# Every setting, at its default. Copy this, change what you need, and start with
#   ros2 launch uw_enhance_ros enhance.launch.py params_file:=my.yaml
# All but output_reliability can also be changed live: ros2 param set /uw_enhance strength 0.5
# scripts/write_config.py makes the original from uw_enhance_ros/settings.py.
"""


def read_parameters(path: Path, namespace: str) -> dict[str, Any]:
    """The file's values for the node in `namespace`. Names that are not settings pass through."""
    try:
        tree = yaml.safe_load(path.read_bytes()) or {}
    except yaml.reader.ReaderError as error:
        cause = f"it is not UTF-8 text at byte {error.position}; save it as UTF-8"
        raise SettingError(f"cannot read the parameter file {path}: {cause}") from None
    except (OSError, yaml.YAMLError) as error:
        raise SettingError(f"cannot read the parameter file {path}: {error}") from None
    if not isinstance(tree, dict):
        raise SettingError(f"{path} must map names to values, as config/enhance.yaml does")
    if tree.keys() & DECLARED.keys() or not tree:  # just the settings, with no heading
        return checked(tree)

    sections = dict(_sections(tree, ""))
    name = f"/{namespace.strip('/')}/{NODE}".replace("//", "/")
    chosen = [heading for heading in sections if fnmatchcase(name, heading.replace("/**/", "*/"))]
    named = [heading for heading in sections if heading.endswith(f"/{NODE}")]
    if named and not set(named) & set(chosen):
        # With one candidate there is no doubt which is meant; with more, there is.
        chosen = chosen + named if len(named) == 1 else []
    if not chosen:
        found = ", ".join(sections) or f"no {SECTION}"
        raise SettingError(f"{path} has no section for {name}; it has {found}")
    chosen.sort(key=lambda heading: "*" not in heading)
    return checked({n: v for heading in chosen for n, v in sections[heading].items()})


def checked(values: dict[str, Any]) -> dict[str, Any]:
    """Settings parsed and in the form ROS takes; SettingError names a bad one."""
    return {
        name: as_parameter(DECLARED[name].parse(value)) if name in DECLARED else value
        for name, value in values.items()
    }


def default_file() -> str:
    """The text of config/enhance.yaml."""
    entries = []
    for name, setting in DECLARED.items():
        comment = textwrap.wrap(setting.description, 94) + textwrap.wrap(
            f"({setting.kind.valid})", 94
        )
        value = json.dumps(as_parameter(setting.default))
        entries.append("".join(f"    # {line}\n" for line in comment) + f"    {name}: {value}\n")
    return f"{INTRODUCTION}/**/{NODE}:\n  {SECTION}:\n" + "\n".join(entries)


def _sections(tree: dict[str, Any], heading: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in tree.items():
        if key == SECTION and isinstance(value, dict | None):
            yield heading, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{heading}/{str(key).strip('/')}")
        else:
            raise SettingError(f"{key!r} under {heading or '/'} is not inside {SECTION}")
