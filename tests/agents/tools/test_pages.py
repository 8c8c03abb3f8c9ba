"""A model that sees can look at a page of a PDF that the user gave, and at no other."""

import base64
import io
import json
import re

import pytest
from PIL import Image

from tests.support.documents import PICTURE, pdf, write_files
from tests.support.provider import calling

SCAN = pdf("Cover", PICTURE)


@pytest.fixture
def sighted(start, configure):
    configure(intermediate="vision = true")
    return lambda **options: start(**options).session()


def images_in(request):
    found = re.findall(r"data:image/jpeg;base64,([^\"]+)", json.dumps(request["messages"]))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


async def test_a_scanned_page_is_named_and_can_be_seen_in_a_later_turn(provider, sighted, tmp_path):
    write_files(tmp_path, {"scan.pdf": SCAN})
    provider.script(middle=["A scan", calling("view_page", path="scan.pdf", page=2), "A square"])
    session = sighted()
    turn = await session.send("What is it?", "chat", attach=[tmp_path / "scan.pdf"])
    assert "[page 2]\n[not read: scanned page]" in provider.told()
    assert "Not read in scan.pdf: scanned page." in turn.notices
    await session.send("Look at it", "chat")
    [image] = images_in(provider.requests[-1])
    grey = image.convert("L")
    assert grey.getpixel((9, image.height - 9)) < 150 < grey.getpixel((9, 9))


async def test_a_file_that_has_changed_is_not_shown(provider, sighted, tmp_path):
    write_files(tmp_path, {"scan.pdf": SCAN})
    provider.script(middle=["A scan", calling("view_page", path="scan.pdf", page=2), "No"])
    session = sighted()
    await session.send("What is it?", "chat", attach=[tmp_path / "scan.pdf"])
    write_files(tmp_path, {"scan.pdf": pdf("Private", PICTURE)})
    await session.send("Look at it", "chat")
    assert "has changed" in provider.told() and not images_in(provider.requests[-1])


@pytest.mark.parametrize(
    ("path", "page", "said"),
    [
        ("scan.pdf", 2, "Page 2 of scan.pdf"),
        ("scan.pdf", 3, "has no page 3"),
        ("notes.txt", 1, "is not one of the user's PDF files"),
        ("keys.pdf", 1, "has a secret on that page"),
        ("../outside.pdf", 1, "outside"),
    ],
)
async def test_a_folders_rules_hold_for_its_pages(provider, sighted, tmp_path, path, page, said):
    keys = pdf("postgres://jo:k8Jq2vXw9@db/main")
    files = {
        "work/scan.pdf": SCAN,
        "work/notes.txt": "a",
        "work/keys.pdf": keys,
        "outside.pdf": SCAN,
    }
    write_files(tmp_path, files)
    provider.script(middle=[calling("view_page", path=path, page=page), "Seen"])
    await sighted(folder=tmp_path / "work").send("Look", "chat")
    [result] = [each for each in provider.requests[-1]["messages"] if each["role"] == "tool"]
    assert said in result["content"]
    assert len(images_in(provider.requests[-1])) == said.startswith("Page")


async def test_reading_a_file_of_the_folder_tells_the_user_of_its_scans(
    provider, sighted, tmp_path
):
    folder = write_files(tmp_path / "work", {"scan.pdf": SCAN})
    provider.script(middle=[calling("read_file", path="scan.pdf"), "A scan"])
    turn = await sighted(folder=folder).send("Read it", "chat")
    assert "Not read in scan.pdf: scanned page." in turn.notices
