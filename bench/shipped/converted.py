"""Models that come from other tools than PyTorch's exporter. Each function yields those that it writes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

# A model's file, and its samples: for each input, its "shape" and at most one of "values", "fill" and "range".
Written = tuple[Path, list[dict[str, dict[str, Any]]]]
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def scikit_learn(folder: Path) -> Iterator[Written]:
    import skl2onnx
    from sklearn import compose, decomposition, ensemble, impute, linear_model, neighbors, preprocessing, svm
    from sklearn.pipeline import make_pipeline

    random = np.random.default_rng(0)
    x = random.normal(size=(60, 6)).astype(np.float32)
    x[:, 5] = random.integers(0, 3, 60)
    y = random.integers(0, 3, 60)
    columns = compose.make_column_transformer(
        (make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()), [0, 1, 2]),
        (preprocessing.MinMaxScaler(), [3, 4]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [5]),
    )
    voters = [("linear", linear_model.LogisticRegression()), ("trees", ensemble.ExtraTreesClassifier(5))]
    pipelines = {
        "columns_logistic": make_pipeline(columns, linear_model.LogisticRegression()),
        "pca_svm": make_pipeline(preprocessing.Normalizer(), decomposition.PCA(3), svm.SVC()),
        "boosted_trees": make_pipeline(preprocessing.RobustScaler(), ensemble.GradientBoostingRegressor()),
        "voting": ensemble.VotingClassifier(voters, voting="soft", flatten_transform=False),
        "neighbours": make_pipeline(preprocessing.StandardScaler(), neighbors.KNeighborsClassifier(3)),
    }
    for name, pipeline in pipelines.items():
        path = folder / f"{name}.onnx"
        onnx.save(skl2onnx.to_onnx(pipeline.fit(x, y), x[:1]), path)
        yield path, [{"X": {"shape": [rows, 6], "range": [0, 3]}} for rows in (1, 7)]


def _keras_models(keras: Any) -> Iterator[tuple[str, Any]]:
    layers = keras.layers
    image = (64, 64, 3)
    yield (
        "mobilenet_v3",
        keras.applications.MobileNetV3Small(image, minimalistic=False, weights=None, classes=10),
    )

    x = pixels = keras.Input(image)
    skips = []
    for width in (8, 16):
        x = layers.Conv2D(width, 3, padding="same")(x)
        x = layers.PReLU(shared_axes=[1, 2])(layers.BatchNormalization()(x))
        skips.append(x)
        x = layers.MaxPooling2D()(x)
    for skip in reversed(skips):
        x = layers.Concatenate()([layers.UpSampling2D()(x), skip])
        gate, value = keras.ops.split(layers.Conv2D(16, 3, padding="same")(x), 2, axis=-1)
        x = layers.Softmax()(gate) * value
        x = x * keras.ops.sigmoid(keras.ops.max(x, axis=-1, keepdims=True)) + keras.ops.mean(x, (1, 2), True)
    yield "gated_unet", keras.Model(pixels, layers.Softmax()(layers.Conv2D(4, 1)(x)))

    steps = keras.Input((None, 8))
    x = layers.Bidirectional(layers.LSTM(8, return_sequences=True))(
        layers.Conv1D(8, 3, padding="same")(steps)
    )
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
    yield "recurrent_attention", keras.Model(steps, layers.Dense(3)(layers.GRU(8)(x)))


def keras_converted(folder: Path) -> Iterator[Written]:
    import keras
    import tensorflow
    import tf2onnx

    keras.utils.set_random_seed(0)
    for name, model in _keras_models(keras):
        path = folder / f"{name}.onnx"
        signature = [tensorflow.TensorSpec(model.input_shape, name="x")]
        tf2onnx.convert.from_function(tensorflow.function(model), signature, opset=17, output_path=str(path))
        yield path, [{"x": {"shape": [dim or size for dim in model.input_shape]}} for size in (1, 3)]


def _decoding_step(model: onnx.ModelProto, past: int, new: int, head_size: int) -> dict[str, dict[str, Any]]:
    sample: dict[str, dict[str, Any]] = {
        "input_ids": {"shape": [1, new], "range": [3, 1000]},
        "attention_mask": {"shape": [1, past + new], "fill": 1},
    }
    for cache in (value for value in model.graph.input if value.name not in sample):
        sample[cache.name] = {"shape": [1, cache.type.tensor_type.shape.dim[1].dim_value, past, head_size]}
    return sample


def language_model(folder: Path) -> Iterator[Written]:
    """Published weights in 4 bits, as ONNX Runtime's generative-model builder writes them."""
    import transformers

    path = folder / "smollm2_135m.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", LANGUAGE_MODEL]
        options = ["hf_token=false", "int4_op_types_to_quantize=MatMul/Gather"]
        places = ["-o", scratch, "-c", f"{scratch}/cache"]
        subprocess.run(
            [*builder, *places, "-p", "int4", "-e", "cpu", "--extra_options", *options], check=True
        )
        model = onnx.load(f"{scratch}/model.onnx")
    onnx.save(model, path)
    head_size = transformers.AutoConfig.from_pretrained(LANGUAGE_MODEL).head_dim
    yield path, [_decoding_step(model, past, new, head_size) for past, new in ((0, 5), (7, 1))]


CONVERTERS: dict[str, Callable[[Path], Iterator[Written]]] = {
    "scikit-learn": scikit_learn,
    "keras": keras_converted,
    "language": language_model,
}
