import sys
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from app.core.refusals import Refusal
from app.db.enums import FileVariant
from app.files.storage import read_chunks
from tests.files.samples import attach, bomb, image, photo
from tests.http.test_every_door import rpc
from tests.transfer.moving import count


def stored(file_id, variant=FileVariant.ORIGINAL):
    return b"".join(read_chunks(file_id, variant))


def as_a_model_sees(agent, file_id):
    result = rpc("tools/call", agent.headers, name="fetch", arguments={"id": file_id})["result"]
    assert "structuredContent" not in result
    return result["content"][1]["mimeType"], b64decode(result["content"][1]["data"])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_photo_loses_its_location_and_stays_upright(team, owner, kind):
    assert b"AT-HOME" in photo(kind)
    file = attach(owner, team.task(), "photo", photo(kind))
    assert not [variant for variant in FileVariant if b"AT-HOME" in stored(file, variant)]
    assert dict(Image.open(BytesIO(stored(file))).getexif()) == {ExifTags.Base.Orientation: 6}
    assert Image.open(BytesIO(stored(file, FileVariant.PREVIEW))).size == (48, 64)
    assert (owner.fetch(id=file)["width"], owner.fetch(id=file)["mediaType"]) == (48, f"image/{kind.lower()}")


def test_a_screenshot_keeps_its_bytes_and_a_model_gets_a_size_that_it_can_take(team, agent):
    task = team.task()
    assert as_a_model_sees(agent, attach(agent, task, "small.png", image())) == ("image/png", image())
    large = attach(agent, task, "large.png", data := image(size=(3000, 150)))
    media_type, seen = as_a_model_sees(agent, large)
    assert (stored(large), media_type, Image.open(BytesIO(seen)).size) == (data, "image/webp", (2000, 100))


@pytest.mark.parametrize(
    ("data", "says"), [(bomb(), "60,000 by 60,000 pixels"), (photo()[:-40], "damaged")], ids=["bomb", "cut short"]
)
def test_an_image_that_cannot_be_made_safe_is_refused(team, owner, data, says):
    with pytest.raises(Refusal, match=says):
        attach(owner, team.task(), "odd.png", data)
    assert count(team, "files") == 0


def test_the_server_never_loads_pillow():
    assert not [name for name in sys.modules if name.startswith("app.files.programs")]
