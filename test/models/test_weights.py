import hashlib
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch

from uw_enhance_ros import Enhancer
from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.rovnet import RovNet
from uw_enhance_ros.models.weights import SHIPPED, load_model, weights_bytes
from uw_enhance_ros.training.storage import save_model

STORED = Path(__file__).parents[1] / "stored" / "weights_format_1"
NETWORKS = ("rovnet", "dlrnet", "uw_aae")


def test_a_folder_takes_precedence_and_the_rest_comes_from_the_free_set(tmp_path):
    path = save_model("rovnet", RovNet(width=8), tmp_path, ["pictures in Bjørn/clear"])
    model, file = load_model("rovnet", str(tmp_path))
    assert model.architecture["width"] == 8
    assert (file.path, file.sha256) == (path, hashlib.sha256(path.read_bytes()).hexdigest())
    assert file.learnt_from == ("pictures in Bjørn/clear",)
    assert load_model("dlrnet", str(tmp_path))[1] == load_model("dlrnet", "generated")[1]


@pytest.mark.parametrize("name", NETWORKS)
def test_the_default_is_free_to_use_and_lsui_says_that_it_is_not(name):
    default, lsui = load_model(name)[1], load_model(name, "lsui")[1]
    assert default == load_model(name, "generated")[1]
    assert all(
        s == "the simulator" or s.startswith("pictures in free/") for s in default.learnt_from
    )
    assert (default.terms, lsui.terms) == ("", "academic use only: trained on LSUI")


def test_format_1_gives_the_pictures_that_0_1_0_gave():
    frame, *expected = np.hsplit(cv2.imread(str(STORED / "pictures.png")), 5)
    settings = [{"weights": STORED}, *({"model": name, "weights": "lsui"} for name in NETWORKS)]
    for chosen, picture in zip(settings, expected, strict=True):
        assert cv2.PSNR(Enhancer(**chosen)(frame).image, picture) > 35, chosen
    assert "if tuned from" in load_model("rovnet", str(STORED))[1].terms


def test_a_rovnet_with_fewer_features_gives_the_answer_that_it_gave():
    folder = STORED.with_name("weights_format_2")
    frame = cv2.resize(np.hsplit(cv2.imread(str(STORED / "pictures.png")), 5)[0], (128, 128))
    model, _ = load_model("rovnet", str(folder))
    answer = model(torch.from_numpy(frame).permute(2, 0, 1)[None] / 255)._asdict()
    for name, expected in np.load(folder / "answer.npz").items():
        assert answer[name].detach().numpy() == pytest.approx(expected, rel=0.01, abs=0.01)


def test_the_same_tensors_give_the_same_file():
    model = RovNet(width=8)
    assert len({weights_bytes("rovnet", model, ["a", "b"]) for _ in range(8)}) == 1


def test_shipped_weights_are_small_and_each_has_a_card_with_its_hash():
    files = list(SHIPPED.rglob("*.safetensors"))
    assert len(files) == 2 * len(NETWORKS)
    for path in files:
        assert path.stat().st_size <= 8e6
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        assert digest[:12] in path.with_name("README.md").read_text()


@pytest.mark.parametrize("folder", ["~tuned", "/absent", __file__, "a\0b"])
def test_what_is_no_folder_is_refused_with_the_valid_values(folder):
    with pytest.raises(WeightsError, match="generated, lsui or a folder"):
        load_model("rovnet", folder)


@pytest.mark.parametrize(
    ("metadata", "spoil", "said"),
    [
        ({"format_version": "3"}, None, "upgrade"),
        ({"model": "dlrnet"}, None, "for dlrnet, not rovnet"),
        ({"architecture": '{"width": 4, "generation": 2}'}, None, "do not fit"),
        ({}, lambda state: state.pop("head.bias"), "do not fit"),
        ({}, lambda state: state["head.bias"].fill_(torch.nan), "not finite"),
    ],
)
def test_weights_made_for_something_else_are_refused(tmp_path, metadata, spoil, said):
    state = RovNet(width=8).state_dict()
    if spoil:
        spoil(state)
    good = {
        "format_version": "2",
        "learnt_from": "[]",
        "model": "rovnet",
        "architecture": json.dumps({"width": 8, "generation": 2}),
    }
    safetensors.torch.save_file(state, tmp_path / "rovnet.safetensors", good | metadata)
    with pytest.raises(WeightsError, match=said):
        load_model("rovnet", str(tmp_path))


def test_an_empty_folder_and_a_broken_file_are_refused(tmp_path):
    with pytest.raises(WeightsError, match="holds no"):
        load_model("clahe", str(tmp_path))
    (tmp_path / "rovnet.safetensors").write_bytes(b"not weights")
    with pytest.raises(WeightsError, match="cannot be read"):
        load_model("rovnet", str(tmp_path))
