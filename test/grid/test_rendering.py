"""The renderer and the limits, under grids far wilder than any model gives."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import difference, steel

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID, LUMA
from uw_enhance_ros.grid.cpu_renderer import CpuRenderer
from uw_enhance_ros.grid.limits import Limits, limited
from uw_enhance_ros.grid.rendering import shade
from uw_enhance_ros.grid.restraint import Fine
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.quality.underwater import to_lab

seeds = st.integers(0, 2**31)


def wild_coefficients(frame, seed, limit=True):
    view = View(frame)
    grid = np.random.default_rng(seed).normal(0, 3, (12, GRID, GRID)).astype(np.float32)
    if limit:
        grid = limited(
            grid,
            view.thumbnail(64),
            np.ones((GRID, GRID), np.float32),
            0.5,
            Limits(8, 3, True) if seed % 2 else Limits(),
        )
    return Coefficients(grid, view.knees())


def rendered(frame, coefficients, strength=1.0):
    return CpuRenderer()(
        frame, coefficients, Area(0, len(frame), 0, frame.shape[1]), strength, None
    )


def by_torch(frame, coefficients):
    planes = torch.from_numpy(coefficients.planes())[None]
    [wide] = torch.nn.functional.interpolate(planes, frame.shape[:2], mode="bilinear")
    levels = shade(torch.from_numpy(frame).float().unbind(2), wide.__getitem__)
    return torch.stack(levels, 2).byte().numpy()


@given(seeds, st.integers(1, 90), st.integers(1, 700))
def test_the_kernel_agrees_with_the_definition_within_one_level(seed, height, width):
    frame = np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)
    coefficients = wild_coefficients(frame, seed)
    expected = by_torch(frame, coefficients)
    assert difference(rendered(frame, coefficients), expected).max() <= 1


def test_a_frame_shared_between_threads_agrees_too():
    frame = cv2.resize(steel(), (1283, 721))
    coefficients = wild_coefficients(frame, 0)
    expected = by_torch(frame, coefficients)
    assert difference(rendered(frame, coefficients), expected).max() <= 1


@given(seeds)
def test_no_grid_can_burn_out_or_crush_a_pixel(seed):
    frame = np.random.default_rng(seed).integers(256, size=(64, 64, 3), dtype=np.uint8)
    output = rendered(frame, wild_coefficients(frame, seed, limit=False))
    before, after = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (frame, output))
    assert after[before < 245].max() < 250
    assert output[frame.max(2) < 254].max() < 254
    assert after[before > 12].min() > 4


@given(seeds, st.floats(0.2, 1.0))
def test_no_grid_can_flatten_or_overdrive_a_crack(seed, exposure):
    frame = (steel() * exposure).astype(np.uint8).clip(16, 235)
    coefficients = wild_coefficients(frame, seed)
    # The knees are placed by what is in the frame, and a cracked frame holds both levels.
    (toe, shoulder), (cracked, _) = coefficients.knees, View(frame - 8).knees()
    coefficients = coefficients._replace(knees=np.stack([np.maximum(toe, cracked), shoulder]))
    depth = (rendered(frame, coefficients).astype(float) - rendered(frame - 8, coefficients)) @ LUMA
    assert depth.min() >= 8 - 1.01  # rounding costs up to a level
    assert depth.max() <= 8 * 8 + 1


@given(seeds)
def test_grey_stays_grey_and_black_and_white_stay_themselves(seed):
    frame = (
        np.repeat(np.arange(256, dtype=np.uint8), 3 * 16).reshape(256, 16, 3).swapaxes(0, 1).copy()
    )
    output = rendered(frame, wild_coefficients(frame, seed))
    assert np.ptp(output, axis=2).max() <= 1
    assert (output[:, 0] == 0).all()
    assert (output[:, -1] == 255).all()


def test_strength_blends_with_the_frame():
    frame = steel()
    coefficients = wild_coefficients(frame, 1)
    halfway = cv2.addWeighted(frame, 0.5, rendered(frame, coefficients), 0.5, 0)
    assert difference(rendered(frame, coefficients, 0.5), halfway).max() <= 1


@given(seeds)
def test_in_clear_water_with_no_cast_no_grid_can_paint_nearly_grey_steel(seed):
    frame = cv2.add(cv2.cvtColor(steel()[..., 0], cv2.COLOR_GRAY2BGR), (0, 3, 7, 0))
    view, rng = View(frame), np.random.default_rng(seed)
    grid = np.eye(3, 4).reshape(12, 1, 1) + rng.normal(0, 0.02, (12, 1, 1)) + np.zeros((GRID, GRID))
    grid[11] += 0.15  # towards rust

    def chroma(limits):
        clear = np.ones((GRID, GRID), np.float32)
        bounded = limited(grid.astype(np.float32), view.thumbnail(64), clear, 0, limits)
        lab = to_lab(cv2.resize(rendered(frame, Coefficients(bounded, view.knees())), (32, 32)))
        return np.hypot(lab[..., 1], lab[..., 2]).mean()

    assert chroma(Limits(keeps_neutral=True)) < 10 < chroma(Limits())


def test_a_high_gain_is_kept_for_murk_and_held_down_beside_a_bright_subject():
    frame = np.full((256, 256, 3), 100, np.uint8)
    frame[200:216, 200:216] = 140
    grid = np.zeros((3, 4, GRID, GRID), np.float32)
    grid[[0, 1, 2], [0, 1, 2]], grid[:, 3] = 15, -14 * 100 / 255
    transmission = np.full((GRID, GRID), 0.1, np.float32)
    grid = limited(
        grid.reshape(12, GRID, GRID), View(frame).thumbnail(64), transmission, 0, Limits(20)
    )
    slope = np.tensordot(LUMA, grid.reshape(3, 4, GRID, GRID)[:, :3].sum(1), 1)
    assert slope[3, 11] == pytest.approx(15, abs=0.01)
    assert 1.7 < slope[12, 12] < 3


def uniform(matrix, offset):
    cell = np.hstack([matrix, np.full((3, 1), offset)]).reshape(12, 1, 1)
    return (cell + np.zeros((GRID, GRID))).astype(np.float32)


def through_limits(frame, grid, limits, knows_fine=True):
    view, clear = View(frame), np.ones((GRID, GRID), np.float32)
    fine = Fine(view.knees()[0], view.grain()) if knows_fine else Fine()
    bounded = limited(grid, view.thumbnail(64), clear, 0, limits, fine)
    return rendered(frame, Coefficients(bounded, view.knees())) @ LUMA


def test_blocks_of_colour_do_not_become_blocks_of_light():
    rng = np.random.default_rng(0)
    blocks = rng.integers(126, 131, (30, 40, 3), dtype=np.uint8).repeat(16, 0).repeat(16, 1)
    blocks[..., 0] = 110
    frame = cv2.cvtColor(blocks, cv2.COLOR_YCrCb2BGR)
    from_blue = np.eye(3) + 6 * np.outer(np.ones(3), np.subtract((1, 0, 0), LUMA))
    plain, unmixed = (
        np.diff(through_limits(frame, uniform(from_blue, 0), Limits(20, most))).std()
        for most in (None, 10)
    )
    assert unmixed < plain / 3


def test_a_bright_floor_with_dark_lines_is_not_darkened_in_patches():
    frame = np.full((480, 640, 3), 190, np.uint8)
    frame[:, np.arange(640) % 150 < 8] = frame[np.arange(480) % 150 < 8] = 15
    floor = frame[..., 0] == 190
    patchy, even = (
        through_limits(frame, uniform(np.eye(3), -0.12), Limits(20), knows_fine)[floor].std()
        for knows_fine in (False, True)
    )
    assert even < patchy / 2


def test_noise_is_denied_the_gain_that_a_faint_surface_gets():
    noise = np.random.default_rng(0).normal(0, 1, (*steel().shape[:2], 1)).repeat(3, 2)
    surface = cv2.GaussianBlur(steel() - steel().mean(), (0, 0), 1)
    water, faint = ((110.5 + 1.5 * x / (x @ LUMA).std()).astype(np.uint8) for x in (noise, surface))
    grid = uniform(12 * np.eye(3), -11 * 110 / 255)
    gains = [through_limits(f, grid, Limits(20)).std() / (f @ LUMA).std() for f in (water, faint)]
    assert gains[0] < 3.2 < 10 < gains[1]
