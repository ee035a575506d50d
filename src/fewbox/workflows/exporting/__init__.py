"""A model as one ONNX graph of standard operators.

The learned layers are the product's own, traced. Its numpy and numba steps are written again here, in
PyTorch with dynamic shapes. No tensor in the graph is ever empty, except the outputs.
"""

import io
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from fewbox.common.atomic import atomic_write, check_suffix, check_writable
from fewbox.errors import FewboxError
from fewbox.io.records import in_the_way
from fewbox.model.submodel import Submodel
from fewbox.workflows.exporting.graph import Graph
from fewbox.workflows.exporting.operators import OPSET
from fewbox.workflows.exporting.tracing import traceable

PRODUCER = "fewbox"
_OUTPUTS = ["boxes", "scores", "classes"]

log = logging.getLogger(__name__)


def export_onnx(submodels: Sequence[Submodel], classes: Sequence[str], min_score: float, path: Path) -> None:
    """It replaces only a file that it wrote. No other thread may detect meanwhile."""
    try:
        import onnx
    except ImportError:
        raise FewboxError('exporting needs an extra: pip install "fewbox[onnx]"') from None
    _check_path(path, onnx)
    submodels = [submodel for submodel in submodels if set(submodel.shown) & set(classes)]
    if not all(submodel.network.settings.by_voxels for submodel in submodels):
        raise FewboxError("only models like the bundled one can be exported; this one has a paper's network")
    if any(submodel.appearances for submodel in submodels):
        log.warning("The model also goes by colour or intensity. The ONNX file goes by shape alone.")
    example, traced = torch.rand(600, 3, generator=torch.Generator().manual_seed(0)), io.BytesIO()
    graph = Graph(submodels, classes, min_score).eval()
    axes = {"points": {0: "N"}} | {name: {0: "n"} for name in _OUTPUTS}
    with traceable():
        torch.onnx.export(
            graph,
            (example / submodels[0].scale,),
            traced,  # type: ignore[arg-type]
            input_names=["points"],
            output_names=_OUTPUTS,
            dynamic_axes=axes,
            opset_version=OPSET,
            autograd_inlining=False,
            dynamo=False,  # torch.export cannot follow the network's own code where sizes depend on the data
        )
    model = onnx.load_from_string(traced.getvalue())
    model.producer_name = PRODUCER
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 7
    onnx.helper.set_model_props(model, {"classes": json.dumps(list(classes)), "min_score": str(min_score)})
    with atomic_write(path) as file:
        file.write(model.SerializeToString())


def _check_path(path: Path, onnx: Any) -> None:
    check_suffix(path, "an ONNX graph", ".onnx")
    check_writable(path)
    if path.exists() and path.stat().st_size:
        with suppress(Exception):  # protobuf has errors of its own
            if onnx.load_from_string(path.read_bytes()).producer_name == PRODUCER:
                return
        raise in_the_way(path)
