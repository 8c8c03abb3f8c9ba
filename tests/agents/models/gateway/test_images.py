import base64
import io

import pytest
from PIL import Image

from tests.support.protocols.each import chat, only
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.openai import OpenAI


@pytest.fixture(autouse=True)
def gifs(tmp_path, provider):
    provider.rule = lambda request: "Red"
    red, blue = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    red.save(tmp_path / "still.gif")
    red.save(tmp_path / "moving.gif", save_all=True, append_images=[blue])
    (tmp_path / "broken.gif").write_bytes(b"GIF89a")


@only(Gemini)
@pytest.mark.parametrize(("name", "notices"), [("still.gif", 0), ("moving.gif", 1)])
async def test_gemini_gets_a_gifs_first_frame_as_a_png(provider, connect, name, notices):
    turn = await (session := connect()).send("Colour?", "chat", attach=[name])
    sent = provider.requests[0]["contents"][0]["parts"][0]["inline_data"]
    image = Image.open(io.BytesIO(base64.b64decode(sent["data"])))
    assert (sent["mime_type"], image.format) == ("image/png", "PNG")
    assert image.convert("RGB").getpixel((0, 0)) == (255, 0, 0)
    assert sum("first frame" in each for each in turn.notices) == notices
    assert not (await chat(session)).notices and "image/gif" not in str(provider.requests[1])


@pytest.mark.parametrize(("protocol", "name"), [(OpenAI, "moving.gif"), (Gemini, "broken.gif")])
async def test_any_other_gif_goes_as_it_is(provider, connect, name):
    await connect().send("Colour?", "chat", attach=[name])
    assert "image/gif" in str(provider.requests[0]["raw"])
