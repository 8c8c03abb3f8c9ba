"""What a `local/…` name points to, and the models that ponder can convert itself."""

from pathlib import Path
from typing import NamedTuple

from ponder.agents.files.paths import models_folder
from ponder.agents.models.settings import LOCAL_PREFIX, Model

# Models this small answer worse when sampled, and without a limit some replies never end.
_SMOLLM2_DEFAULTS: dict[str, object] = {"temperature": 0.0, "max_tokens": 512}


class CatalogEntry(NamedTuple):
    repository: str
    checkpoint_bytes: int
    """The download, if the model has to be converted."""
    disk_bytes: int
    ready: tuple[str, str] | None = None
    """The repository and name of a GGUF file that needs no converting."""
    defaults: dict[str, object] = _SMOLLM2_DEFAULTS

    @property
    def model(self) -> Model:
        return Model(model=LOCAL_PREFIX + self.repository)

    @property
    def download_text(self) -> str:
        whole = size_text(self.checkpoint_bytes)
        return (
            f"{size_text(self.disk_bytes)}, or {whole} if it must be converted"
            if self.ready
            else whole
        )


SMOLLM3 = CatalogEntry(
    "HuggingFaceTB/SmolLM3-3B",
    6_170_000_000,
    1_910_000_000,
    ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
    {"reasoning_effort": "off", "context_window": 8192, "max_tokens": 3072},
)
"""The built-in model."""
SMOLLM2 = (
    CatalogEntry("HuggingFaceTB/SmolLM2-135M-Instruct", 271_000_000, 145_000_000),
    CatalogEntry(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        726_000_000,
        386_000_000,
        ("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", "smollm2-360m-instruct-q8_0.gguf"),
    ),
    CatalogEntry("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3_425_000_000, 1_015_000_000),
)
"""These run only where a config names them."""


class ModelFile(NamedTuple):
    """A GGUF file on this machine, and the hub repository that it comes from, if any."""

    path: Path
    repository: str | None = None
    file: str | None = None

    @property
    def entry(self) -> CatalogEntry | None:
        catalog = (SMOLLM3, *SMOLLM2)
        return next((entry for entry in catalog if entry.repository == self.repository), None)


def file_of(model: Model) -> ModelFile:
    name = model.model.removeprefix(LOCAL_PREFIX)
    if is_path(name):
        return ModelFile(Path(name).expanduser())
    repository, _, file = name.partition(":")
    stem = name.removesuffix(".gguf").replace("/", "--").replace(":", "--")
    return ModelFile(models_folder() / f"{stem}.gguf", repository, file or None)


def is_path(name: str) -> bool:
    """Tell `models/a.gguf` from `owner/repository` and `owner/repository:a.gguf`."""
    if name.startswith((".", "~")) or Path(name).is_absolute():
        return True
    return name.endswith(".gguf") and ":" not in name


def with_local_defaults(model: Model) -> Model:
    """Fill in what a local model leaves unset, with values that suit a CPU."""
    if not model.is_local:
        return model
    defaults: dict[str, object] = {"max_concurrency": 4, "context_window": 4096}
    if entry := file_of(model).entry:
        defaults |= entry.defaults
    given = model.model_dump(exclude_unset=True, exclude_none=True)
    unset = {key: value for key, value in defaults.items() if key not in given}
    return model.model_copy(update=unset)


def download_of(model: Model) -> str:
    """The size of its download in brackets, after a space, if that is known."""
    entry = file_of(model).entry
    return f" ({entry.download_text})" if entry else ""


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 950e6 else f"{size / 1e6:.0f} MB"
