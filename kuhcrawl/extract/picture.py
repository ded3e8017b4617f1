"""Makes the small copy of an image that is shown beside a result."""

from io import BytesIO

from kuhcrawl.errors import Refused

MAX_BYTES = 5 * 1024 * 1024
MAX_PIXELS = 25_000_000
MIN_SIDE = 50  # Anything smaller is an icon or a counter.
MAX_ASPECT = 5  # Anything longer is a banner.
SIZE = (240, 240)
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")


def shrink(body: bytes) -> bytes:
    """A still WebP image of at most `SIZE`, without the original's metadata. Raises Refused."""
    from PIL import Image, ImageOps

    try:
        with Image.open(BytesIO(body), formats=_FORMATS) as image:
            _check_size(*image.size)
            image.draft("RGB", SIZE)  # A JPEG can be decoded at a fraction of its size.
            small = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise Refused("too_many_pixels") from None
    except Refused:
        raise
    except Exception:  # Each of Pillow's decoders has errors of its own for a damaged file.
        raise Refused("not_a_picture") from None
    small.thumbnail(SIZE)
    output = BytesIO()
    small.save(output, "WEBP", quality=75)
    return output.getvalue()


def _check_size(width: int, height: int) -> None:
    """The size is known from the file's header, before any pixel is decoded."""
    if width * height > MAX_PIXELS:
        raise Refused("too_many_pixels")
    shorter, longer = sorted((width, height))
    if shorter < MIN_SIDE or longer > MAX_ASPECT * shorter:
        raise Refused("decoration")
