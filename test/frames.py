"""Messages' fields in every encoding, built without the code under test."""

import cv2
import numpy as np

COLOUR = (40, 120, 200)
HEIGHT, WIDTH = 6, 8


def raw_cases():
    """(encoding, rows of pixels, the BGR colour they show)."""
    blue, green, red = COLOUR
    packed = {
        "bgr": COLOUR,
        "rgb": COLOUR[::-1],
        "bgra": (*COLOUR, 255),
        "rgba": (red, green, blue, 9),
    }
    cases = [
        (name, np.full((HEIGHT, WIDTH, len(p)), p, np.uint8), COLOUR) for name, p in packed.items()
    ]
    cases.append(("mono", np.full((HEIGHT, WIDTH), 90, np.uint8), (90, 90, 90)))
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        tile = np.array([255 * (site == "r") for site in pattern], np.uint8).reshape(2, 2)
        cases.append((f"bayer_{pattern}", np.tile(tile, (HEIGHT // 2, WIDTH // 2)), (0, 0, 255)))
    found = [(f"{name}8", pixels, shown) for name, pixels, shown in cases]
    found += [(f"{name}16", pixels.astype("<u2") * 257, shown) for name, pixels, shown in cases]
    found += [(name, *cases[index][1:]) for name, index in (("8UC3", 0), ("8UC4", 2), ("8UC1", 4))]

    y, u, v = 132, 81, 169  # COLOUR in BT.601
    for names, pair in (
        (("yuv422", "uyvy"), (u, y, v, y)),
        (("yuv422_yuy2", "yuyv"), (y, u, y, v)),
    ):
        found += [(name, np.tile(np.uint8(pair), (HEIGHT, WIDTH // 2)), COLOUR) for name in names]
    for name, chroma in (("nv12", (u, v)), ("nv21", (v, u))):
        planes = (
            np.full((HEIGHT, WIDTH), y, np.uint8),
            np.tile(np.uint8(chroma), (HEIGHT // 2, WIDTH // 2)),
        )
        found.append((name, np.vstack(planes), COLOUR))
    return found


def fields(encoding, pixels, padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return {
        "encoding": encoding,
        "width": WIDTH,
        "height": HEIGHT,
        "step": rows.shape[1],
        "data": rows.tobytes(),
    }


def compressed(suffix):
    return cv2.imencode(suffix, np.full((16, 16, 3), COLOUR, np.uint8))[1].tobytes()


GOOD = fields("bgr8", np.zeros((HEIGHT, WIDTH, 3), np.uint8))
BAD_RAW = [
    (GOOD | {"data": GOOD["data"][:-1]}, "needs 144 bytes, not 143"),
    (GOOD | {"step": 0}, "step of at least 24, not 0"),
    (GOOD | {"width": 0, "height": 0}, "empty"),
    (GOOD | {"encoding": "h264"}, "not supported"),
    (GOOD | {"encoding": "16UC1"}, "depth"),
    (GOOD | {"encoding": "32FC1"}, "depth"),
    (GOOD | {"width": 8193}, "limit is 8192"),
]
BAD_COMPRESSED = [
    (b"", "not JPEG"),
    (compressed(".jpg")[:-8], "broken"),
    (compressed(".png")[:50], "broken"),
    (b"\x00\x00\x00\x01\x67" + bytes(40), "H.264"),
    (compressed(".jpg").replace(b"\x08\x00\x10\x00\x10", b"\x08\xea\x60\xea\x60"), "limit is 8192"),
]
