"""Exports a PyTorch model with dynamic dims, folds it, verifies it, and runs the result.

pip install torch onnxscript, and onnxfold[verify]. Then: python export_pytorch.py OUT.onnx
"""

import sys

import numpy as np
import onnxruntime
import torch

import onnxfold


def main(path: str) -> None:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(d_model=32, nhead=4, dim_feedforward=64, batch_first=True)
    model = torch.nn.Sequential(torch.nn.Embedding(1000, 32), torch.nn.TransformerEncoder(layer, 2)).eval()
    torch.onnx.export(
        model,
        (torch.randint(1000, (2, 8)),),
        path,
        input_names=["ids"],
        output_names=["states"],
        dynamic_shapes=({0: "batch", 1: "seq"},),
        external_data=False,
        verbose=False,
    )

    # In place. If verification does not pass, this raises and the export stays as it is.
    folded = onnxfold.fold(path, path, verify=True)
    print(folded.report)
    print("states:", folded.type_of("states"))

    ids = torch.randint(1000, (3, 21))
    [states] = onnxruntime.InferenceSession(path).run(None, {"ids": ids.numpy()})
    np.testing.assert_allclose(states, model(ids).detach().numpy(), atol=1e-4)
    print("The result agrees with PyTorch at a size that the export never saw.")


if __name__ == "__main__":
    main(sys.argv[1])
