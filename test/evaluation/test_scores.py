import math

import cv2
import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support import hazed, steel

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.evaluation.fidelity import as_batch, psnr, ssim
from uw_enhance_ros.evaluation.figures import spearman
from uw_enhance_ros.evaluation.niqe import Niqe
from uw_enhance_ros.evaluation.uiqm import uiqm
from uw_enhance_ros.quality.underwater import uciqe


def test_psnr_and_ssim_agree_with_scikit_image():
    clear = steel()[:100]
    hazy = hazed(clear, 0.6, noise=4)
    expected = structural_similarity(
        hazy, clear, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    assert ssim(as_batch(hazy), as_batch(clear)).item() == pytest.approx(expected, abs=1e-4)
    assert psnr(as_batch(hazy), as_batch(clear)).item() == pytest.approx(
        peak_signal_noise_ratio(clear, hazy), abs=1e-3
    )


def test_niqe_and_uciqe_agree_with_published_values(data):
    baboon, niqe = cv2.imread(str(data / "niqe/baboon.png")), Niqe(data / "niqe/live_pristine.npz")
    assert niqe(baboon) == pytest.approx(5.7296, abs=1e-3)
    assert uciqe(baboon) == pytest.approx(0.503, abs=1e-3)
    assert math.isnan(niqe(np.zeros_like(baboon)))


def test_flat_grey_scores_nothing_and_haze_lowers_the_scores():
    flat = np.full((32, 32, 3), 128, np.uint8)
    assert (uciqe(flat), uiqm(flat)) == pytest.approx((0, 0), abs=1e-3)
    hazy = hazed(steel(), 0.2, (128, 128, 128), noise=0)
    assert uciqe(hazy) < uciqe(steel())
    assert uiqm(hazy) < uiqm(steel())


def test_a_file_that_is_no_pristine_model_is_named(tmp_path):
    (tmp_path / "model.npz").write_text("no")
    with pytest.raises(MediaError, match="not a NIQE"):
        Niqe(tmp_path / "model.npz")


def test_spearman_ranks_ties_evenly():
    assert spearman(np.array([1, 2, 2, 9]), np.array([0, 1, 2, 3])) == pytest.approx(0.9486833)
