import hashlib
import json

import pytest
import safetensors.torch
import torch

from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.rovnet import RovNet
from uw_enhance_ros.models.weights import SHIPPED, load_model, save_model


def test_a_folder_takes_precedence_only_for_the_models_it_has(tmp_path):
    path = save_model("rovnet", RovNet(width=8), tmp_path)
    model, file = load_model("rovnet", str(tmp_path))
    assert model.architecture == {"width": 8}
    assert (file.path, file.sha256) == (path, hashlib.sha256(path.read_bytes()).hexdigest())
    assert load_model("dlrnet", str(tmp_path))[1].path.parent == SHIPPED


def test_the_generated_set_never_falls_back_to_weights_that_saw_lsui():
    assert load_model("rovnet", "generated")[1].sha256 != load_model("rovnet")[1].sha256
    with pytest.raises(WeightsError, match="saw LSUI"):
        load_model("dlrnet", "generated")


def test_shipped_weights_are_small_and_each_has_a_card_with_its_hash():
    files = list(SHIPPED.rglob("*.safetensors"))
    assert len(files) == 4
    for path in files:
        assert path.stat().st_size <= 8e6
        assert (
            hashlib.sha256(path.read_bytes()).hexdigest()[:12]
            in path.with_suffix(".md").read_text()
        )


@pytest.mark.parametrize(
    ("metadata", "spoil", "said"),
    [
        ({"format_version": "2"}, None, "upgrade"),
        ({"model": "dlrnet"}, None, "for dlrnet, not rovnet"),
        ({"architecture": '{"width": 4}'}, None, "do not fit"),
        ({}, lambda state: state.pop("head.bias"), "do not fit"),
        ({}, lambda state: state["head.bias"].fill_(torch.nan), "not finite"),
    ],
)
def test_weights_made_for_something_else_are_refused(tmp_path, metadata, spoil, said):
    state = RovNet(width=8).state_dict()
    if spoil:
        spoil(state)
    good = {"format_version": "1", "model": "rovnet", "architecture": json.dumps({"width": 8})}
    safetensors.torch.save_file(state, tmp_path / "rovnet.safetensors", good | metadata)
    with pytest.raises(WeightsError, match=said):
        load_model("rovnet", str(tmp_path))


def test_an_empty_folder_and_a_broken_file_are_refused(tmp_path):
    with pytest.raises(WeightsError, match="holds no"):
        load_model("clahe", str(tmp_path))
    (tmp_path / "rovnet.safetensors").write_bytes(b"not weights")
    with pytest.raises(WeightsError, match="cannot be read"):
        load_model("rovnet", str(tmp_path))
