"""Folds and verifies a published sentence encoder. It downloads 90 MB.

pip install huggingface_hub, and onnxfold[verify]. Then: python hugging_face.py OUT.onnx
"""

import sys

from huggingface_hub import hf_hub_download

import onnxfold


def main(output: str) -> None:
    original = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    report = onnxfold.fold(original, output, verify=True).report
    print(report.markdown)


if __name__ == "__main__":
    main(sys.argv[1])
