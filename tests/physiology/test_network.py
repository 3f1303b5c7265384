import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from benchmarks.multimodal import CLASSES, literal_model, simulate
from opihouse_ml.multimodal.fitting import fit_network
from opihouse_ml.multimodal.network import Architecture, Network
from opihouse_ml.multimodal.search import Hyperparameters
from opihouse_ml.splits import surgeon_holdouts

SHAPE = (10, 16, 4)
CHOSEN = Hyperparameters(lstm_units=12, filters=8, epochs=15, batch_size=16)
WINDOWS = np.random.default_rng(0).standard_normal((5, *SHAPE), np.float32)
WHOLE = np.full(5, 160, np.int32)


@cache
def float32_network():
    """The exact comparisons below must hold on a CPU with bfloat16 too."""
    return Network(Architecture(16, 4, CLASSES, 8, 5, 12, "float32"), 10)


@pytest.fixture
def network():
    found = float32_network()
    found.reset(0)
    # Biases too, which start at zero.
    rng = np.random.default_rng(1)
    found.set_weights([weight + rng.normal(0, 0.1, weight.shape) for weight in found.get_weights()])
    return found


def test_padding_does_not_change_a_prediction(network):
    lengths = np.array([41, 48, 64, 70, 80], np.int32)
    is_padding = (np.arange(160) >= lengths[:, None]).reshape(5, 10, 16, 1)
    zeros, attention = network.predict((np.where(is_padding, 0, WINDOWS), lengths))
    garbage, _ = network.predict((np.where(is_padding, 1000 * WINDOWS, WINDOWS), lengths))
    shorter, _ = network.model.call(WINDOWS[:, :5], lengths)
    np.testing.assert_array_equal(garbage, zeros)
    np.testing.assert_allclose(np.exp(shorter) / np.exp(shorter).sum(axis=1, keepdims=True), zeros, atol=1e-6)
    assert (attention > 0).sum(axis=1).tolist() == [3, 3, 4, 5, 5]
    assert np.abs(network.predict((WINDOWS, WHOLE))[0] - zeros).max() > 1e-3


def test_it_is_the_literal_keras_model(network):
    model, literal = network.model, literal_model(SHAPE, CHOSEN)
    forget_bias = np.repeat([0, 1, 0, 0], CHOSEN.lstm_units)
    weights = [
        model.convolution.kernel,
        model.convolution_bias,
        model.lstm_input.kernel,
        model.lstm_recurrent.kernel,
    ]
    weights += [model.lstm_recurrent.bias + forget_bias, *model.attention.weights, *model.hidden.weights]
    literal.set_weights([weight.numpy() for weight in (*weights, *model.logits.weights)])
    np.testing.assert_allclose(network.predict((WINDOWS, WHOLE))[0], literal(WINDOWS), atol=1e-5)


def test_bfloat16_predicts_and_trains_like_float32(network):
    half = Network(Architecture(16, 4, CLASSES, 8, 5, 12, "mixed_bfloat16"), 10)
    half.reset(0)
    half.set_weights(network.get_weights())
    before = network.predict((WINDOWS, WHOLE))[0]
    for each in (network, half):
        for _ in range(10):
            each.update((WINDOWS, WHOLE), np.zeros(5), np.ones(5), CHOSEN._replace(dropout=0.0))
    after = network.predict((WINDOWS, WHOLE))[0]
    assert (after - before)[:, 0].min() > 0.03
    np.testing.assert_allclose(half.predict((WINDOWS, WHOLE))[0], after, atol=0.02)


def test_it_learns_a_planted_rhythm_on_new_people_and_repeats_exactly(tmp_path):
    source, labels, people = simulate(tmp_path, 345, 32, 4, strength=3)
    fold = surgeon_holdouts(people, labels, 0.3, 1, 0)[0]
    fit = fit_network(source, labels, CLASSES, fold, CHOSEN, seed=0)
    assert np.mean(fit.probabilities.argmax(axis=1) == labels[fold.test]) > 0.6
    np.testing.assert_array_equal(fit.network.predict(source, fold.test)[0], fit.probabilities)
    short = [fit_network(source, labels, CLASSES, fold, CHOSEN._replace(epochs=1), 3).loss for _ in range(2)]
    assert short[0] == short[1]


@pytest.mark.slow
def test_keras_leaves_the_home_folder_alone(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("KERAS", "XDG"))}
    command = [sys.executable, "-c", "import opihouse_ml.multimodal.network"]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())
