"""A program that removes an image's location, and writes its smaller copies beside it.

It prints JSON: the image's facts, a sentence that refuses it, or null if it is no image after all.
It runs apart from the server, since decoders take much memory and may crash. This folder has no `__init__.py`, so
that the server, which imports every package of a feature, never loads Pillow.
"""

import json
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path

from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, WebPImagePlugin

_MAX_MEMORY = 2 * 1024**3
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "HEIF")
# With its plugin imported here, Pillow need not load all the others to find it.
_SMALLER_COPY = WebPImagePlugin.WebPImageFile.format
_PREVIEW_SIDE = 640
# Models refuse larger images, or scale them down themselves.
_MODEL_SIDE, _MODEL_BYTES = 2000, 1024 * 1024
_PLACE = re.compile("gps|location|latitude|city|raw profile type", re.IGNORECASE)
# What an image needs in order to look the same.
_KEPT = ("icc_profile", "transparency", "dpi", "duration", "loop", "background")
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)


def _may_have_location(image: Image.Image) -> bool:
    exif = image.getexif()
    notes = " ".join(f"{name} {value}" for name, value in image.info.items() if name not in _KEPT)
    # A phone's photo may carry further images or a film, each with a location of its own.
    carries_more = image.format == "MPO" or "photoshop" in image.info or re.search("MotionPhoto|MicroVideo", notes)
    maker_note = ExifTags.Base.MakerNote in exif.get_ifd(ExifTags.IFD.Exif)
    return bool(ExifTags.IFD.GPSInfo in exif or maker_note or carries_more or _PLACE.search(notes))


def _save_without_metadata(image: Image.Image, path: Path, kind: str) -> None:
    orientation, exif = image.getexif().get(ExifTags.Base.Orientation), Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    image.info = {name: image.info[name] for name in _KEPT if name in image.info}
    # A JPEG keeps its own quantisation tables, so that next to nothing is lost.
    quality = {"qtables": tables} if (tables := getattr(image, "quantization", None)) else {"quality": 92}
    is_animated = kind != "JPEG" and getattr(image, "is_animated", False)
    source = image.convert("RGB") if kind == "JPEG" and image.mode not in ("RGB", "L", "CMYK") else image
    colours = image.info.get("icc_profile")
    source.save(path, kind, exif=exif, icc_profile=colours, comment=b"", save_all=is_animated, **quality)


def _write_smaller_copies(image: Image.Image, folder: Path, *, for_model: bool) -> None:
    colours = image.info.get("icc_profile") if image.mode.startswith("RGB") else None
    if image.mode.startswith("I"):  # Sixteen bits of grey, which a plain conversion would turn white.
        image = image.convert("I").point(lambda value: value / 256)
    if image.mode not in ("RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    for name, side, quality in [("model", _MODEL_SIDE, 85)] * for_model + [("preview", _PREVIEW_SIDE, 75)]:
        image.thumbnail((side, side))
        ImageOps.exif_transpose(image).save(
            folder / name, _SMALLER_COPY, quality=quality, method=2, icc_profile=colours
        )


def _prepare(path: Path, max_pixels: int) -> dict[str, object] | str | None:
    try:
        image = Image.open(path, formats=_FORMATS)
    except _UNREADABLE:
        return None
    width, height = image.size
    if width * height > max_pixels:
        return f"is an image of {width:,} by {height:,} pixels. The most is {max_pixels // 10**6} million pixels."
    kind = "JPEG" if image.format in ("MPO", "HEIF") else str(image.format)
    try:
        # A PNG may keep its metadata after its pixels. Other formats need not be decoded at full size.
        if kind == "PNG":
            image.load()
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        if (was_converted := image.format == "HEIF") or _may_have_location(image):
            _save_without_metadata(image, path.with_name("cleaned"), kind)
            path.with_name("cleaned").replace(path)
            image.seek(0)
        is_plain = kind != "AVIF" and orientation == 1 and not getattr(image, "is_animated", False)
        fits_model = is_plain and max(image.size) <= _MODEL_SIDE and path.stat().st_size <= _MODEL_BYTES
        _write_smaller_copies(image, path.parent, for_model=not fits_model)
    except _UNREADABLE:
        return "is a damaged image, so Dibs cannot make sure that it holds no location."
    if orientation in (5, 6, 7, 8):  # It lies on its side.
        width, height = height, width
    return {"media_type": f"image/{kind.lower()}", "width": width, "height": height, "was_converted": was_converted}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    Image.MAX_IMAGE_PIXELS = None  # Its refusal would not give the size. Ours comes before any pixel is read, too.
    register_heif_opener()
    json.dump(_prepare(Path(sys.argv[1]), int(sys.argv[2])), sys.stdout)


if __name__ == "__main__":
    main()
