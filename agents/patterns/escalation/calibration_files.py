"""Where calibrations are kept: a file for each agent."""

from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text, write_whole, writing
from ponder.agents.files.paths import data_folder
from ponder.agents.patterns.escalation.calibration import Calibration


def read_calibration(agent: str) -> Calibration | None:
    if not (path := _file_of(agent)).exists():
        return None
    try:
        return Calibration.model_validate_json(read_text(path))
    except ValidationError:
        raise BadInput(f"{path}: is no calibration. Delete it, and calibrate again.") from None


def save_calibration(agent: str, calibration: Calibration) -> Path:
    path = _file_of(agent)
    with writing(path):
        for folder in (data_folder(), path.parent):  # mkdir gives parents no private mode.
            folder.mkdir(0o700, parents=True, exist_ok=True)
        write_whole(path, calibration.model_dump_json(indent=2).encode() + b"\n")
    return path


def _file_of(agent: str) -> Path:
    return data_folder() / "calibrations" / f"{quote(agent, safe='')}.json"
