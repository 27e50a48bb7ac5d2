"""Generated water, with and without something in it, as 640×360 float BGR until it is filmed."""

import io

import av
import cv2
import numpy as np

WIDTH, HEIGHT = 640, 360


def water(colour=(110, 120, 60), glow=0.5):
    """Brighter towards a lamp beyond the top left corner."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    return np.multiply.outer(1 - glow / 2 + glow * np.exp(-2 * (x * x + y * y)), colour)


def seabed(seed=0, contrast=8, width=WIDTH):
    """Equal detail in every octave."""
    rng = np.random.default_rng(seed)
    octaves = (
        cv2.resize(rng.normal(size=(HEIGHT // k, width // k)), (width, HEIGHT), interpolation=2)
        for k in (2, 4, 8, 16, 32)
    )
    return (contrast / 2 * sum(octaves))[..., None] + (90, 110, 110)


def pipe(scene, contrast=12):
    mask = cv2.line(np.zeros((HEIGHT, WIDTH)), (0, 280), (380, 170), 1, 30)
    return scene + contrast * cv2.GaussianBlur(mask, (0, 0), 1)[..., None]


def frames_and_plates(seed=0):
    """A high-contrast structure with edges in every direction."""
    rng, scene = np.random.default_rng(seed), seabed(seed) * 0.3
    for _ in range(8):
        ends = (rng.random((2, 2)) * (WIDTH, HEIGHT)).astype(int).tolist()
        cv2.line(scene, *ends, rng.uniform(90, 220, 3).tolist(), 24)
    return scene


def snow(count, seed=0, time=0.0):
    """Light to add. Near particles are larger, and drift faster."""
    rng, light = np.random.default_rng(seed), np.zeros((HEIGHT, WIDTH))
    for x, y, near, heading, level in rng.random((count, 5)):
        travel = time * (20 + 100 * near) * np.array([np.cos(2 * heading), np.sin(2 * heading)])
        place = np.add((x * WIDTH, y * HEIGHT), travel) % (WIDTH, HEIGHT)
        cv2.circle(light, place.astype(int).tolist(), int(1 + 4 * near**4), 15 + 70 * level, -1)
    return cv2.GaussianBlur(light, (0, 0), 1)[..., None]


def captioned(frame, text="2027-01-02 10:22:31  KP 12.345  HDG 231", banner=False):
    frame = frame.copy()
    if banner:
        frame[:28] //= 3
    for y in (20, len(frame) - 14):
        cv2.putText(frame, text, (12, y), cv2.FONT_HERSHEY_DUPLEX, 0.6, (215, 215, 215), 2)
    return frame


def filmed(scene, noise=1.5, seed=0, quality=None):
    grain = np.random.default_rng(seed).normal(0, noise, (*scene.shape[:2], 1))
    frame = (scene + grain).round().clip(0, 255).astype(np.uint8)
    if quality is None:
        return frame
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)


def compressed(frames, codec, **options):
    """Through a video encoder at 30 frames a second, and back."""
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as container:
        stream = container.add_stream(codec, 30, options={"threads": "1", **options})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
