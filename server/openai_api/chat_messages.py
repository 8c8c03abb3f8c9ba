"""The messages of a request for a chat completion."""

import base64
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from ponder.agents import limits

DOUBT = "\n\n[ponder] "
"""Opens the last line of an answer that is disputed or unsure."""
_DOUBT_LINE = re.compile(rf"{re.escape(DOUBT)}.*+\s*\Z")


def _an_image(url: str) -> str:
    if not re.match(r"data:image/(png|jpeg|gif|webp);base64,", url):
        raise ValueError("must be a data: address of a PNG, JPEG, GIF or WebP. None is fetched")
    if len(url) * 3 // 4 > limits.IMAGE_BYTES:
        raise ValueError(f"is larger than {limits.IMAGE_BYTES // limits.MB} MB, the limit")
    return url


def as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _a_known_part(part: object) -> object:
    match part:
        case {"type": "refusal", "refusal": text}:
            return {"type": "text", "text": text}
        case {"type": "text" | "image_url"} | {"type": "file", "file": {"file_data": _}}:
            return part
    raise ValueError("must be text, an image, or a file with its file_data")


class TextPart(BaseModel):
    type: Literal["text"] = "text"
    text: str


class ImageAddress(BaseModel):
    url: Annotated[str, AfterValidator(_an_image)]
    detail: str | None = None


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageAddress


class File(BaseModel):
    filename: str | None = None
    file_data: str

    @property
    def data(self) -> bytes:
        """Raises `ValueError`. The base64 may come bare, or in a `data:` address."""
        return base64.b64decode("".join(self.file_data.rpartition(",")[2].split()), validate=True)


class FilePart(BaseModel):
    type: Literal["file"]
    file: File


Part = Annotated[
    TextPart | ImagePart | FilePart, Field(discriminator="type"), BeforeValidator(_a_known_part)
]


class CalledFunction(BaseModel):
    name: str
    arguments: str = "{}"


class Call(BaseModel):
    id: str
    function: CalledFunction


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[Part], BeforeValidator(as_parts)] = []
    name: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_its_words_in_content(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if fields.get("function_call") or fields.get("audio"):
            raise ValueError("ponder takes neither function_call nor audio. Use tool_calls")
        return fields | {"content": fields.get("content") or fields.get("refusal")}

    @model_validator(mode="after")
    def _has_no_doubt_line(self) -> Self:
        """A model that saw the line in its own answers would take to writing it."""
        if self.role == "assistant" and self.content and isinstance(self.content[-1], TextPart):
            self.content[-1].text = _DOUBT_LINE.sub("", self.content[-1].text)
        return self

    @property
    def text(self) -> str:
        text = "\n\n".join(part.text for part in self.content if isinstance(part, TextPart))
        return f"{self.name}: {text}" if self.name and text else text

    @property
    def images(self) -> list[ImageAddress]:
        return [part.image_url for part in self.content if isinstance(part, ImagePart)]

    @property
    def files(self) -> list[File]:
        return [part.file for part in self.content if isinstance(part, FilePart)]

    @property
    def instructs(self) -> bool:
        return self.role in ("system", "developer")

    def as_imported(self) -> dict[str, Any]:
        """Its files are only named."""
        parts = [
            f"(file: {part.file.filename})" if isinstance(part, FilePart) else part.model_dump()
            for part in self.content
        ]
        return self.model_dump(exclude={"content"}) | {"content": parts}
