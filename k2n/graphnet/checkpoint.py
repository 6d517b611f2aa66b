"""Read `checkpoint.pt` without running it, and convert format 1.

A PyTorch file is a zip of raw numbers and a pickle. `torch.load` can be made to run code, before
version 2.6 even with `weights_only` (CVE-2025-32434), so the pickle is read here, and may name
nothing but tensors.
"""

import math
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from k2n.errors import InputError
from k2n.graphnet.model import EdgeModel

FORMAT = 2


class _TensorUnpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.folder = archive, archive.namelist()[0].partition("/")[0]
        super().__init__(archive.open(f"{self.folder}/data.pkl"))

    def find_class(self, module: str, name: str) -> Any:
        def tensor(storage: Any, offset: int, shape: Any, strides: Any, *_: Any) -> Tensor:
            width = storage.itemsize  # NumPy checks that the view lies within the storage.
            steps = [width * stride for stride in strides]
            return torch.tensor(np.ndarray(shape, storage.dtype, storage, width * offset, steps))

        return {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": tensor,
            "torch.FloatStorage": False,
            "torch.LongStorage": True,
        }[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> Any:
        _, is_integer, key, *_ = reference
        numbers = self.archive.read(f"{self.folder}/data/{key}")
        return np.frombuffer(numbers, "<i8" if is_integer else "<f4")


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The dictionary in a checkpoint of any format up to `FORMAT`."""
    try:
        with zipfile.ZipFile(path) as archive:
            state = _TensorUnpickler(archive).load()
        is_known = state["format"] <= FORMAT and "identity" in state
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f"{path} is damaged, or is no checkpoint of k2n. Move it, or write elsewhere."
        ) from error
    if not is_known:
        raise InputError(f"{path} comes from a later version of k2n. Upgrade, or write elsewhere.")
    return dict(state)


def from_format_1(
    weights: dict[str, Tensor], edge: EdgeModel, length: float, unit: float
) -> dict[str, Tensor]:
    """The same function as format 1's unscaled network, with the scaling of `edge`.

    Format 1 measured distances in `length`. Its unit of acceleration is `unit` times ours.
    """
    converted = {name: value.clone() for name, value in weights.items() if name != "pairs"}
    centre, spread = edge.centre.cpu().clone(), edge.spread.cpu()
    centre[0] -= math.log10(length)
    converted["edge.layers.0.bias"] += converted["edge.layers.0.weight"] @ centre
    converted["edge.layers.0.weight"] *= spread
    converted["edge.layers.6.bias"][0] += math.log10(unit)
    return converted | {"edge.centre": edge.centre, "edge.spread": edge.spread}
