"""Videos, TIFF and raw photos lose their location, and nothing else."""

import struct
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from app.files.locations import remove_location
from tests.files.samples import attach, image, photo
from tests.files.test_images import stored

PLACE = b"+51.5007-000.1246+012.000/"
FRAMES = bytes(range(256)) * 4


def box(kind, content):
    return (len(content) + 8).to_bytes(4) + kind + content


def video(metadata):
    return box(b"ftyp", b"qt  ") + box(b"mdat", FRAMES) + box(b"moov", box(b"udta", metadata))


def tiff():
    return image("TIFF", (4, 4), tiffinfo={ExifTags.IFD.GPSInfo: {ExifTags.GPS.GPSMapDatum: "AT-HOME"}})


def gps_directory():
    exif = Image.Exif()
    exif[ExifTags.GPS.GPSMapDatum] = "AT-HOME"
    return exif.tobytes().removeprefix(b"Exif\0\0")


@pytest.mark.parametrize(
    "original",
    [
        video(box(b"\xa9xyz", b"\0\x1a\x15\xc7" + PLACE)),
        video(box(b"loci", b"\0\0\0\0\x15\xc7AT-HOME\0")),
        video(box(b"XMP_", b"<exif:GPSLatitude>AT-HOME</exif:GPSLatitude>")),
        video(box(b"CMT4", gps_directory())),
        b"FUJIFILMCCD-RAW " + photo() + FRAMES,
    ],
    ids=["phone", "3gpp", "xmp", "canon", "preview in a raw photo"],
)
def test_a_video_or_raw_photo_loses_its_location_and_keeps_its_layout(team, owner, original):
    assert PLACE in original or b"AT-HOME" in original
    kept = stored(attach(owner, team.task(), "clip", original))
    assert PLACE not in kept and b"AT-HOME" not in kept
    assert (len(kept), kept.index(FRAMES)) == (len(original), original.index(FRAMES))


def test_a_tiff_loses_its_location_and_keeps_its_pixels(team, owner):
    original = tiff()
    kept = stored(attach(owner, team.task(), "scan.tif", original))
    assert (b"AT-HOME" in original, b"AT-HOME" in kept) == (True, False)
    assert Image.open(BytesIO(kept)).getexif().get_ifd(ExifTags.IFD.GPSInfo) == {}
    assert Image.open(BytesIO(kept)).tobytes() == Image.open(BytesIO(original)).tobytes()


@pytest.mark.parametrize("original", [b"MMORPG meet-up at " + PLACE, image("TIFF"), video(b"")], ids=range(3))
def test_other_files_keep_every_byte(team, owner, original):
    assert stored(attach(owner, team.task(), "file", original)) == original


@pytest.mark.parametrize("pixels", [b"\1\0", b"\x80", bytes(range(2, 256))], ids=["dark", "grey", "mixed"])
def test_a_gps_offset_that_an_editor_left_pointing_at_the_pixels_is_not_followed(tmp_path, pixels):
    header = b"II*\0" + struct.pack("<IH HHII I", 8, 1, ExifTags.IFD.GPSInfo, 4, 1, 26, 0)
    (path := tmp_path / "scan").write_bytes(original := header + pixels * 7000)
    remove_location(path)
    assert path.read_bytes() == original


@settings(max_examples=100)
@given(st.dictionaries(st.integers(4, 200), st.integers(0, 255)), st.integers(4, 300))
def test_a_damaged_tiff_is_taken_at_its_own_length(tmp_path, damage, length):
    data = bytes(damage.get(at, byte) for at, byte in enumerate(tiff()))[:length]
    (path := tmp_path / "scan").write_bytes(data)
    remove_location(path)
    assert path.stat().st_size == len(data)
