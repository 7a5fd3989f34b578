"""Training on new data is killed at each of its last steps in turn."""

import itertools
import shutil
from pathlib import Path

import pytest

from tests.faults.tiny import TRAIN, results_of
from uplift_core.data.demo import demo_test
from uplift_core.store.project import Project
from uplift_core.store.standing import read_standing


def test_the_old_results_or_the_new_are_current_and_never_a_mixture(project, liftboard):
    demo_test(1200, seed=1).to_csv("test.csv", index=False)
    before, moments, numbers = results_of(project), [], itertools.count()
    replace = Path.replace

    def copy_then_replace(path, target):
        """A copy of the folder is what a kill at this moment would leave."""
        if "scratch" not in Path(target).parts:
            moments.append(shutil.copytree(project.path, f"moment {next(numbers)}"))
        return replace(path, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", copy_then_replace)
        liftboard(*TRAIN, "--value", "50", "--seed", "1")
    after, found = results_of(project), []
    for left in map(Project.open, moments):
        assert read_standing(left).is_current, left.path
        found.append([before, after].index(results_of(left)))
    assert found == sorted(found) and set(found) == {0, 1}
