from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch
from support import difference, needs_gpu, scene

from uw_enhance_ros import Enhancer
from uw_enhance_ros.models import MODELS

pytestmark = needs_gpu


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("render", ["grid", "native"])
def test_the_gpu_gives_the_cpus_picture(model, render):
    gpu, cpu = (
        Enhancer(model=model, render=render, device=device, strength=0.9)
        for device in ("cuda", "cpu")
    )
    boxed = np.pad(scene(), ((20, 20), (0, 0), (0, 0)))
    for frame in (scene(), cv2.resize(scene(), (1921, 1079)), boxed, scene()[:1, :1]):
        ours, theirs = gpu(frame), cpu(frame)
        assert difference(ours.image, theirs.image).max() <= 2
        assert np.abs(ours.transmission - theirs.transmission).max() < 0.01


def test_auto_takes_the_gpu_and_results_are_not_reused():
    enhance = Enhancer()
    first = enhance(scene()).image
    kept, out = first.copy(), np.empty_like(first)
    enhance(255 - scene())
    enhance(scene(), out=out)
    assert enhance.device == "cuda:0"
    assert np.array_equal(first, kept)
    assert np.array_equal(out, kept)


def test_models_and_sizes_change_while_two_cameras_run_and_no_memory_is_kept():
    frames = [cv2.resize(scene(), size) for size in ((1280, 720), (640, 480))]
    models = ["rovnet", "dlrnet", "uw_aae"]
    expected = [[Enhancer(model=m, device="cuda")(f).image for m in models] for f in frames]
    cameras, held = [Enhancer(device="cuda") for _ in range(2)], []

    def switch(camera):
        for model in models * 5:
            camera.configure(model=model)

    for _ in range(3):
        with ThreadPoolExecutor() as pool:
            switches = [pool.submit(switch, camera) for camera in cameras]
            while not all(each.done() for each in switches):
                for frame, pictures in zip(frames, expected, strict=True):
                    for camera in cameras:
                        result = camera(frame)
                        picture = pictures[models.index(result.model)]
                        assert difference(result.image, picture).max() <= 1
        assert [each.exception() for each in switches] == [None, None]
        held.append(torch.cuda.memory_allocated())
    assert held[2] - held[1] < 4e6
