"""Gemini takes no GIF, so it is sent the first frame as a PNG."""

import base64
import io
from collections.abc import Sequence
from functools import lru_cache

from ponder.agents.models.messages import Image, Message, Part

_GIF = "data:image/gif;base64,"


def with_gifs_as_pngs(messages: Sequence[Message]) -> tuple[list[Message], bool]:
    """The messages, and whether an image of this turn has lost its later frames."""
    converted, has_lost_frames = [], False
    for message in messages:
        parts: list[Part] = []
        for part in message.parts:
            if isinstance(part, Image) and part.url.startswith(_GIF):
                part, is_animated = _first_frame(part)
                has_lost_frames |= is_animated and message.earlier_turn is None
            parts.append(part)
        converted.append(message.with_parts(*parts))
    return converted, has_lost_frames


@lru_cache(4)  # Each call of a conversation sends the image again.
def _first_frame(image: Image) -> tuple[Image, bool]:
    import PIL.Image

    data, png = io.BytesIO(base64.b64decode(image.url.removeprefix(_GIF))), io.BytesIO()
    try:
        with PIL.Image.open(data, formats=["GIF"]) as gif:
            gif.save(png, "PNG")
            is_animated = getattr(gif, "is_animated", False)
    except (OSError, ValueError, IndexError, PIL.Image.DecompressionBombError):
        return image, False  # The provider then says what is wrong with it.
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return Image(url=url), is_animated
