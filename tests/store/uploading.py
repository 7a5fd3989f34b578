"""Projects made as the Data page makes them."""

import io

from uplift_core.data.demo import demo_test
from uplift_core.reading.source import Source
from uplift_core.server.data_files import data_file
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.drafts import Setup, read_draft, start_draft, store_upload
from uplift_core.store.home import Home
from uplift_core.workflow import load


def add_file(project, content, name):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    return store_upload(project, name, io.BytesIO(content))


def uploaded(content=None, name="test.csv", project=None):
    project = project or Home().create("Test")
    reference = add_file(project, demo_test(900) if content is None else content, name)
    start_draft(project, Setup(Source(reference)))
    return project


def request_of(project):
    return load.LoadRequest.of(project, read_draft(project).setup, data_file)


def confirmed(project):
    load.confirm(project, request_of(project))
    return project


def summary_of(project):
    return read_dataset(project.current(DATA)).summary
