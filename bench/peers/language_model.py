"""Exports a published language model at full size, with its weights in an external file.

It runs as a process of its own, so that PyTorch's memory is gone before anything is measured.
"""

import sys
from typing import Any

import torch
import transformers

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def export(path: str) -> None:
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(REPOSITORY, dtype=torch.float32).eval()
    model.config.use_cache = False
    ids = torch.ones((2, 8), dtype=torch.int64)
    dims = {0: "batch", 1: "seq"}
    torch.onnx.export(
        model,
        (),
        path,
        kwargs={"input_ids": ids, "attention_mask": torch.ones_like(ids)},
        output_names=["logits"],
        dynamic_shapes={"input_ids": dims, "attention_mask": dims},
        external_data=True,
        verbose=False,
    )


if __name__ == "__main__":
    export(sys.argv[1])
