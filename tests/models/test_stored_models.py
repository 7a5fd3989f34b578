import json

import numpy as np
import pytest

from uplift_core import InputError, UpliftForest, load_model, save_model


@pytest.fixture
def stored(tmp_path):
    rng = np.random.default_rng(0)
    forest = UpliftForest(n_estimators=2).fit(
        rng.random((300, 2)), rng.random(300), np.arange(300) % 2
    )
    save_model(forest, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_a_truncated_file_is_called_damaged(stored):
    stored.write_bytes(stored.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        load_model(stored)


@pytest.mark.parametrize("name", ["pathlib:Path", "uplift_core.models.storage:Path"])
@pytest.mark.parametrize("key", ["class", "type"])
def test_only_model_classes_are_built(stored, key, name):
    outline = json.dumps({key: name, "version": 1, "state": {}}).encode()
    np.savez(stored, outline=np.frombuffer(outline, np.uint8))
    with pytest.raises(InputError, match="damaged"):
        load_model(stored)


def test_a_tree_that_points_outside_itself_is_refused(stored):
    arrays = dict(np.load(stored))
    for array in arrays.values():
        if array.dtype == np.uint64 and array.ndim == 1:
            array[0] |= np.uint64(2**62)
    np.savez(stored, **arrays)
    with pytest.raises(InputError, match="damaged"):
        load_model(stored)
