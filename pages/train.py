"""One button. The models and their settings are folded away."""

from pages.ui import layout
from pages.ui.confirmed import require_data
from pages.ui.progress import show_job
from pages.ui.train import models, status
from uplift_core.project.dataset import read_dataset
from uplift_core.project.standing import read_standing

layout.header("train")
project = layout.require_project()
summary = read_dataset(require_data(project)).summary
status.require_no_stop(summary)

job = show_job(project, "train")
if job and job.active:
    status.while_training()
else:
    standing = read_standing(project)
    if standing.run and standing.is_current:
        status.result(project, standing.run)
    else:
        status.train_button(project, standing, summary)
    models.choose(project, summary)
