"""The paper's CNN-LSTM with attention, in Keras."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from opihouse_ml.multimodal.batches import Batch
from opihouse_ml.multimodal.search import DENSE_UNITS, POOL_SIZE, Hyperparameters

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# TensorFlow would take nearly all of a GPU's memory at once, from the desktop and from other runs.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ["KERAS_BACKEND"] = "tensorflow"
# Keras would write ~/.keras/keras.json on import, and take its number format from there.
os.environ["KERAS_HOME"] = os.devnull
# It also imports Matplotlib, which would write a list of fonts to the home folder.
if "MPLCONFIGDIR" not in os.environ:
    _matplotlib_folder = TemporaryDirectory()
    os.environ["MPLCONFIGDIR"] = _matplotlib_folder.name

import keras
import tensorflow as tf
from keras import initializers, layers, ops

LEARNING_RATE = 1e-3
# Adam moves every weight by about the learning rate. Over the LSTM's thousands of inputs, all positive after
# the ReLU, that saturates its gates in one step, so those weights move as if there were only this many.
LSTM_INPUTS_AT_FULL_RATE = 400
# Each new architecture is traced on purpose.
tf.get_logger().setLevel("ERROR")


class Architecture(NamedTuple):
    window_shape: tuple[int, int, int]  # slices, samples in each, channels
    classes: int
    lstm_units: int
    filters: int
    kernel_size: int
    dropout: float
    precision: str


@cache
def best_precision() -> str:
    cpu = Path("/proc/cpuinfo")
    return precision_for(cpu.read_text() if cpu.exists() else "", has_gpu())


def precision_for(cpu_info: str, is_on_gpu: bool) -> str:
    """bfloat16 where the CPU computes in it; elsewhere it is emulated, and slower than float32.

    TensorFlow reaches those instructions through oneDNN, which it turns on for such a CPU unless told not to.
    """
    has_bfloat16 = not {"avx512_bf16", "amx_bf16"}.isdisjoint(cpu_info.split())
    has_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", "").lower() not in ("0", "false")
    return "mixed_bfloat16" if has_bfloat16 and has_onednn and not is_on_gpu else "float32"


def has_gpu() -> bool:
    """TensorFlow places the network on the first GPU that it can see."""
    return bool(tf.config.list_physical_devices("GPU"))


def cnn_lstm(design: Architecture, seed: int) -> keras.Model:
    """From windows and their lengths before padding, to logits and the attention on each slice."""
    seeds = iter(np.random.default_rng(seed).integers(2**31 - 1, size=8).tolist())

    def seeded() -> dict[str, Any]:
        return {"kernel_initializer": initializers.GlorotUniform(next(seeds))}

    windows, lengths = keras.Input(design.window_shape), keras.Input((), dtype="int32")
    # A kernel one slice high is the paper's Conv1D on each slice.
    maps = layers.Conv2D(
        design.filters,
        (1, design.kernel_size),
        activation="relu",
        name="convolution",
        **seeded(),
        dtype=design.precision,
    )(windows)
    maps = layers.MaxPooling2D((1, POOL_SIZE), dtype=design.precision)(maps)
    # Whatever has seen a padded sample is dropped here, and a slice with nothing left gets no attention.
    slices, samples, _ = design.window_shape
    reach = POOL_SIZE * np.arange(1, maps.shape[2] + 1) + design.kernel_size - 1
    samples_needed = np.int32(samples * np.arange(slices)[:, None] + reach)
    is_real = ops.greater_equal(lengths[:, None, None], samples_needed)
    maps = maps * ops.cast(is_real[..., None], maps.dtype)
    maps = layers.Reshape((slices, -1), dtype=design.precision)(maps)
    sequence = layers.LSTM(
        design.lstm_units,
        return_sequences=True,
        unroll=True,
        recurrent_initializer=initializers.Orthogonal(seed=next(seeds)),
        seed=0,  # for a dropout of its own, which it does not use
        name="lstm",
        **seeded(),
        dtype=design.precision,
    )(maps)
    sequence = ops.cast(sequence, "float32")
    scores = layers.Dense(1, "tanh", **seeded())(sequence)[:, :, 0]
    attention = ops.softmax(ops.where(is_real[:, :, 0], scores, -1e9))
    flow = layers.Dropout(design.dropout, seed=next(seeds))(ops.sum(attention[..., None] * sequence, axis=1))
    dropout = layers.Dropout(design.dropout, seed=next(seeds))
    hidden = layers.Dense(DENSE_UNITS, "relu", **seeded())
    flow = dropout(hidden(flow))
    return keras.Model((windows, lengths), (layers.Dense(design.classes, **seeded())(flow), attention))


class Network:
    """A model and its traced functions, which serve one fit after another: tracing costs several epochs
    of a small study."""

    def __init__(self, design: Architecture, seed: int = 0) -> None:
        self.design, self.model = design, cnn_lstm(design, seed)
        lstm_input = self.model.get_layer("lstm").cell.kernel
        self._penalised = self.model.get_layer("convolution").kernel, lstm_input
        slowing = min(1.0, LSTM_INPUTS_AT_FULL_RATE / lstm_input.shape[0])
        others = [weight for weight in self.model.trainable_weights if weight is not lstm_input]
        self._optimizers = [
            (keras.optimizers.Adam(LEARNING_RATE * slowing), [lstm_input]),
            (keras.optimizers.Adam(LEARNING_RATE), others),
        ]
        self.variables = list(self.model.variables)
        for optimizer, weights in self._optimizers:
            optimizer.build(weights)
            self.variables += optimizer.variables
        batch = tf.TensorSpec((None, *design.window_shape)), tf.TensorSpec((None,), tf.int32)
        targets = tf.TensorSpec((None,), tf.int32), tf.TensorSpec((None,)), tf.TensorSpec(())
        self._update = tf.function(self._update_graph, [batch, *targets], autograph=False)
        self._predict = tf.function(self._predict_graph, [batch], autograph=False)
        self._relevance = tf.function(self._relevance_graph, [batch], autograph=False)

    def initial_variables(self, seed: int) -> list[Any]:
        """Those of a new network: its weights, Adam's state and the streams of dropout."""
        return Network(self.design, seed).variables

    def restore(self, values: Sequence[Any]) -> None:
        for variable, value in zip(self.variables, values, strict=True):
            variable.assign(value)

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        if weights[0].ndim == 1:
            # Earlier releases saved the convolution's bias first, and added 1 to the LSTM's forget gate.
            bias, kernel, lstm_input, recurrent, gates, *dense = weights
            gates = gates + np.repeat([0, 1, 0, 0], self.design.lstm_units)
            weights = [kernel[None], bias, lstm_input, recurrent, gates, *dense]
        self.model.set_weights(weights)

    def update(self, batch: Batch, labels: np.ndarray, weights: np.ndarray, l2: float) -> None:
        """Adam on the weighted cross-entropy plus the L2 penalty."""
        self._update(batch, labels.astype(np.int32), weights.astype(np.float32), l2)

    def predict(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities, and the attention on each slice."""
        probabilities, attention = self._predict(batch)
        return probabilities.numpy(), attention.numpy()

    def relevance(self, batch: Batch) -> np.ndarray:
        """(batch, channels): the summed size of input times gradient of the predicted class's margin."""
        return np.asarray(self._relevance(batch))

    def _update_graph(self, batch: Any, labels: Any, weights: Any, l2: Any) -> None:
        with tf.GradientTape() as tape:
            logits, _ = self.model(batch, training=True)
            surprise = ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)
            loss = ops.mean(weights * surprise) + l2 * sum(ops.sum(ops.square(w)) for w in self._penalised)
        gradients = tape.gradient(loss, [trained for _, trained in self._optimizers])
        for (optimizer, trained), own in zip(self._optimizers, gradients, strict=True):
            optimizer.apply(own, trained)

    def _predict_graph(self, batch: Any) -> tuple[Any, Any]:
        logits, attention = self.model(batch)
        return ops.softmax(logits), attention

    def _relevance_graph(self, batch: Any) -> Any:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(windows := batch[0])
            logits, _ = self.model(batch)
            margin = ops.max(logits, axis=1) - ops.mean(logits, axis=1)
        return ops.sum(ops.abs(windows * tape.gradient(margin, windows)), axis=(1, 2))


_network = lru_cache(maxsize=4)(Network)


def network_for(window_shape: tuple[int, int, int], classes: int, chosen: Hyperparameters) -> Network:
    """The one network of this architecture, holding whatever weights it was last given."""
    sizes = chosen.lstm_units, chosen.filters, chosen.kernel_size
    return _network(Architecture(window_shape, classes, *sizes, chosen.dropout, best_precision()))
