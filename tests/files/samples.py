"""Files to attach, and a short way to attach them."""

import struct
import zlib
from io import BytesIO

from PIL import ExifTags, Image, ImageDraw

from app.files.uploading import upload


def image(kind="PNG", size=(64, 48), **options):
    picture = Image.linear_gradient("L").resize(size).convert("RGB")
    ImageDraw.Draw(picture).rectangle((0, 0, size[0] // 3, size[1] // 3), fill="tomato")
    picture.save(out := BytesIO(), kind, **options)
    return out.getvalue()


def photo(kind="JPEG", size=(64, 48)):
    """Taken on its side, at a known place."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 0.0), ExifTags.GPS.GPSMapDatum: "AT-HOME"}
    return image(kind, size, exif=exif, xmp=b'<x exif:GPSLatitude="AT-HOME"/>')


def bomb(side=60_000):
    """A PNG of a few bytes whose pixels would take gigabytes."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(100_000))) + chunk(b"IEND", b"")


def uploaded(client, name, data):
    return upload(client.caller, name, BytesIO(data), len(data)).id


def attach(client, task, name, data, **arguments):
    """The file's id."""
    return client.attach_upload(fileId=uploaded(client, name, data), id=task, **arguments)["file"]["id"]
