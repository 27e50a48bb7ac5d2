"""The pages in Chromium: on a desktop, on a phone and on paper."""

import re
import shutil
import subprocess
from itertools import pairwise

import cv2
import numpy as np
import pytest
from navigation_files import camera, mavros, write_mcap
from reports import report

from uw_enhance_ros.offline.report.index import index_page, is_index
from uw_enhance_ros.offline.report.summary import read_summary

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

DESKTOP, PHONE = {"width": 1366, "height": 700}, {"width": 390, "height": 750}
MARKUP = "<marquee>&amp;\"'"
TIMES = [n / 5 for n in range(150)]
MAGENTA = (255, 0, 255)


def ramp(count, shape):
    """Enhanced, frame n is grey of level n in a magenta frame."""
    inner = [np.full((*shape, 3), n, np.uint8) for n in range(count)]
    return [~cv2.copyMakeBorder(p, *[16] * 4, cv2.BORDER_CONSTANT, value=MAGENTA) for p in inner]


@pytest.fixture(scope="module")
def dive(tmp_path_factory):
    """The front camera is blurred from 10 to 15 s and black at 24 s; the rear one dies at 6 s."""
    source = write_mcap(
        tmp_path_factory.mktemp("dive") / f"{MARKUP}{'long_' * 12}.mcap",
        camera(TIMES, "/front", ramp(150, (148, 288))),
        camera(TIMES[:30], "/rear/</script><marquee>", ramp(30, (608, 328))),
        mavros(TIMES),
    )

    def problem(_, t):
        return "blurred" if 10 <= t < 15 else "black" if t == 24.2 else None

    return report(source, problem, client=MARKUP, asset="Jacket B", operator="Åse").page


@pytest.fixture(scope="module")
def long_dive(dive):
    """Just under five hours, at which the times under a chart are closest."""
    return report(write_mcap(dive.with_name("long.mcap"), camera(range(0, 17_900, 100)))).page


@pytest.fixture(scope="module")
def index(dive):
    def other(name, problem):
        source = write_mcap(dive.with_name(f"{name}.mcap"), camera(TIMES[:50]))
        return f"{name}.html", read_summary(report(source, problem).page)

    dives = [
        other("a #1 clean", lambda _, t: None),
        other("b murky", lambda _, t: "poor visibility" if t < 2 else None),
        (dive.name, read_summary(dive)),
    ]
    failures = [("z.mp4", "the file is empty"), (MARKUP, MARKUP)]
    assert index_page(dives, failures) == index_page(dives[::-1], failures[::-1])
    (path := dive.with_name("index.html")).write_text(index_page(dives, failures), "utf-8")
    assert (is_index(path), is_index(dive)) == (True, False)
    return path


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Any error, and any request for something that is not a local page, fails the test."""
    faults, pages = [], []

    def open_page(path, size=DESKTOP):
        page = browser.new_page(viewport=size, has_touch=size is PHONE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def level(image):
    """Of the middle of a picture, as it is on the screen."""
    shot = cv2.imdecode(np.frombuffer(image.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    return int(shot[shot.shape[0] // 2, shot.shape[1] // 2])


def spot(element, share):
    element.evaluate("e => e.scrollIntoView({block: 'center'})")
    box = element.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_first_screen_judges_the_dive_and_every_camera(visit, dive, size):
    page = visit(dive, size)
    box, text = page.locator("#verdict").bounding_box(), page.inner_text("#verdict")
    assert box["y"] + box["height"] <= size["height"]
    assert page.locator(".figures dd").all_inner_texts() == ["30.0 s", "20 %", "24.0 s", "None"]
    assert re.search(r"not usable.*/front\s+82 %.*5\.2 s.*/rear.*20 %.*no video", text, re.DOTALL)


def test_users_text_stays_text_and_provenance_is_a_table(visit, dive):
    page = visit(dive)
    assert page.locator(".masthead dd").all_inner_texts()[:3] == [MARKUP, "Jacket B", "Åse"]
    assert page.locator("marquee").count() == 0
    assert re.search(r"Source SHA-256\s+[0-9a-f]{64}", page.inner_text("#provenance table"))
    assert "{" not in page.inner_text("body")
    for caption in page.locator(".chart figcaption").all_inner_texts():
        assert re.search("is better|Good is", caption)


def test_each_cameras_bar_and_charts_mark_its_own_stretches(visit, dive):
    def is_red(element, share):
        shot = cv2.imdecode(np.frombuffer(element.screenshot(), np.uint8), cv2.IMREAD_COLOR)
        blue, _, red = shot[len(shot) // 2, round(share * shot.shape[1])].tolist()
        return red > blue + 30

    page = visit(dive)
    drawn = [*page.locator(".strip").all(), *page.locator(".chart:last-child .plot").all()]
    assert [is_red(each, 0.42) for each in drawn] == [True, False, True, False]
    assert not any(is_red(each, 0.1) for each in drawn)


def test_each_stretch_has_its_own_picture(visit, dive):
    blurred, black, dead = map(level, visit(dive).locator(".stretches img").all())
    assert (49 <= blurred < 75, abs(black - 121) <= 1, abs(dead - 29) <= 1) == (True, True, True)


def test_pointing_shows_that_moments_frame_values_and_position(visit, dive):
    page = visit(dive)
    front = page.locator("#camera-1")
    viewer, here = front.locator(".viewer"), front.locator(".here")
    page.mouse.move(*spot(front.locator(".plot").nth(1), 18 / 30))
    text, first_place = viewer.inner_text().replace("\xa0", " "), here.get_attribute("cx")
    for expected in ("0:18.0 usable", "56.000180° N, 3.000360° E", "21.0 m", "170°", "0.70"):
        assert expected in text
    assert level(viewer.locator("img")) == pytest.approx(90, abs=1)
    page.mouse.move(*spot(front.locator(".plot").first, 24.3 / 30))
    assert "0:24.2 black" in viewer.inner_text()
    front.locator(".stretches tr[data-stretch]").first.hover()
    assert "0:10.0 blurred" in viewer.inner_text()
    assert here.get_attribute("cx") != first_place
    page.mouse.move(*spot(page.locator("#camera-2 .plot").first, 0.7))
    viewer = page.locator("#camera-2 .viewer")
    assert re.search(r"0:21.0 no video.*56.000210°.*22.5", viewer.inner_text(), re.DOTALL)
    assert level(viewer.locator("img")) == 0


@pytest.mark.parametrize("gap", [2, 6])
def test_pointing_tells_a_gap_from_the_murky_frames_that_it_is_joined_to(visit, tmp_path, gap):
    frames = camera([t for t in TIMES[:50] if not 2 <= t < 2 + gap])
    page = visit(report(write_mcap(tmp_path / "a.mcap", frames), lambda *_: "blurred").page)
    for share, expected in ((0.12, "0:01.2 blurred"), (0.3, "0:03.0 no video")):
        page.mouse.move(*spot(page.locator(".plot").first, share))
        assert expected in page.inner_text(".viewer")


def test_on_a_phone_a_tap_shows_its_frame_on_the_screen(visit, dive):
    page = visit(dive, PHONE)
    page.touchscreen.tap(*spot(page.locator("#camera-1 .plot").nth(2), 0.4))
    viewer = page.locator("#camera-1 .viewer")
    assert ("blurred" in viewer.inner_text(), viewer.bounding_box()["y"] >= 0) == (True, True)


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_dragging_on_the_picture_moves_the_split(visit, dive, size):
    page = visit(dive, size)
    split = page.locator(".split").first
    path = [spot(split, share) for share in (0.8, 0.6, 0.4, 0.2)]
    if size is PHONE:
        finger = page.context.new_cdp_session(page)
        for kind, (x, y) in zip(["touchStart", *["touchMove"] * 3], path, strict=True):
            finger.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(*path[0])
        page.mouse.down()
        page.mouse.move(*path[-1], steps=3)
        page.mouse.up()
        page.mouse.move(*path[1])
    shot = cv2.imdecode(np.frombuffer(split.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
    row = shot[len(shot) * 3 // 4]
    assert (row[len(row) * 15 // 100] > 250, row[len(row) // 4] < 5) == (True, True)
    assert split.locator(".divider").bounding_box()["x"] == pytest.approx(path[-1][0], abs=4)
    assert split.locator("span").all_inner_texts() == ["Raw", "Enhanced"]


@pytest.mark.parametrize("name", ["dive", "long_dive", "index"])
def test_at_390_pixels_nothing_overflows_and_all_text_can_be_read(visit, request, name):
    page = visit(request.getfixturevalue(name), PHONE)
    boxes = "es => es.map(e => e.getBoundingClientRect().toJSON()).filter(box => box.width)"
    every = page.eval_on_selector_all("body *", boxes)
    assert (min(b["left"] for b in every), max(b["right"] for b in every)) == (0, 390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert min(b["height"] for b in page.eval_on_selector_all("text, small, dd", boxes)) >= 12
    for plot in page.locator(".plot").all():
        ticks = plot.locator("text[dy]").evaluate_all(boxes)
        assert all(a["right"] < b["left"] for a, b in pairwise(ticks))


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's pdftoppm")
def test_printed_on_a4_every_picture_is_whole(visit, dive, tmp_path):
    """A picture that is cut has an open frame, or another shape."""
    page = visit(dive)
    page.pdf(path=tmp_path / "a.pdf", prefer_css_page_size=True)
    subprocess.run(["pdftoppm", "-r", "80", tmp_path / "a.pdf", tmp_path / "sheet"], check=True)
    shapes = []
    for sheet in map(cv2.imread, map(str, tmp_path.glob("sheet*"))):
        assert sheet.shape[0] / sheet.shape[1] == pytest.approx(297 / 210, abs=0.01)
        frames = cv2.inRange(sheet, (150, 0, 150), (255, 110, 255))
        outlines, _ = cv2.findContours(frames, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        boxes = [cv2.boundingRect(outline)[2:] for outline in outlines]
        shapes += [width / height for width, height in boxes if min(width, height) > 30]
    printed = page.locator(".stretches img, .split div + div img")
    expected = printed.evaluate_all("es => es.map(e => e.naturalWidth / e.naturalHeight)")
    assert sorted(shapes) == pytest.approx(sorted(expected), rel=0.04)
    assert min(shapes) < 1 < max(shapes)


def test_the_index_tells_dives_of_one_name_apart(visit, dive, tmp_path):
    links = ["card 1/a.html", "card 2/a.html"]
    text = index_page([(link, read_summary(dive)) for link in links], [])
    (tmp_path / "index.html").write_text(text, "utf-8")
    assert re.findall("card.*", visit(tmp_path / "index.html").inner_text("#dives")) == links


def test_the_index_lists_failures_and_then_dives_worst_first(visit, index, dive):
    page = visit(index)
    assert page.inner_text("#verdict h2") == "4 of 5 dives need attention"
    assert page.locator("#failures th[scope]").all_inner_texts() == [MARKUP, "z.mp4"]
    names = [dive.with_suffix(".mcap").name, "b murky.mcap", "a #1 clean.mcap"]
    assert page.locator("#dives a").all_inner_texts() == names
    assert page.locator("marquee").count() == 0
    page.locator("#dives a").last.click()
    page.wait_for_selector(".cameras")
    assert page.inner_text("#verdict h2") == "All footage is usable"
