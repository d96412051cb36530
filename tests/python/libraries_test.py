"""scikit-learn and SciPy compute with kiln's arrays, and get what they get with NumPy's."""

import numpy as np
import pytest
import scipy.fft
import scipy.special
import scipy.stats
import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from support import assert_close

import kiln

GENERATOR = np.random.default_rng(0)
LABELS = np.arange(90) % 3
POINTS = GENERATOR.normal(size=(90, 5)) * [5, 4, 3, 2, 1] + 4 * np.eye(5)[LABELS]
TARGETS = POINTS @ GENERATOR.normal(size=5) + GENERATOR.normal(size=90)


def compare(compute, *arguments):
    """`compute` returns a list of arrays."""
    expected = compute(*arguments)
    with sklearn.config_context(array_api_dispatch=True):
        results = compute(*map(kiln.asarray, arguments))
    for actual, wanted in zip(results, expected, strict=True):
        assert_close(actual, wanted, 1024, scale=abs(wanted).max())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("solver", ["full", "covariance_eigh"])
def test_principal_components(solver, dtype):
    def compute(x):
        model = PCA(3, svd_solver=solver)
        scores = model.fit_transform(x)
        return [
            scores,
            model.components_,
            model.explained_variance_,
            model.inverse_transform(model.transform(x)),
            model.score_samples(x),
        ]

    compare(compute, POINTS.astype(dtype))


def test_ridge_regression():
    def compute(x, y):
        model = Ridge(alpha=2.0, solver="svd").fit(x, y)
        return [model.coef_, model.predict(x)]

    compare(compute, POINTS, TARGETS)


def test_linear_discriminant_analysis():
    def compute(x, y):
        model = LinearDiscriminantAnalysis().fit(x, y)
        # The signs of singular vectors are arbitrary.
        return [model.coef_, model.predict(x), model.predict_proba(x), abs(model.transform(x))]

    compare(compute, POINTS, LABELS)


def test_softmax():
    compare(lambda x: [scipy.special.softmax(x), scipy.special.softmax(x, axis=1)], POINTS)


def test_zscore():
    compare(lambda x: [scipy.stats.zscore(x), scipy.stats.zscore(x, axis=1, ddof=1)], POINTS)


def test_fourier_transforms():
    def compute(x):
        spectrum = scipy.fft.fft(x, axis=0)
        return [spectrum, scipy.fft.ifft(spectrum, axis=0), scipy.fft.rfftn(x)]

    compare(compute, POINTS)
