"""Average networks that were fine-tuned from one another: MODEL OUTPUT_FOLDER FOLDER..."""

import sys
from pathlib import Path

import torch

from uw_enhance_ros.models.weights import load_model
from uw_enhance_ros.training.storage import save_model

name, output, *folders = sys.argv[1:]
models, files = zip(*(load_model(name, folder) for folder in folders), strict=True)
with torch.no_grad():
    for first, *others in zip(*(model.parameters() for model in models), strict=True):
        first.copy_(torch.stack([first, *others]).mean(0))
sources = dict.fromkeys(source for file in files for source in file.learnt_from)
print(save_model(name, models[0], Path(output), list(sources)))
