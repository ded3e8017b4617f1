"""Settings under which a small crawl starts a helper, however busy the machine is."""

import os

from kuhcrawl.crawl.run import frontier_worker, helpers
from kuhcrawl.settings import *  # noqa: F403

helpers.BUSY_CORES = 0
helpers.IDLE_CORES = 0
helpers.LOOK_SECONDS = 0.1
helpers.SPARE_SECONDS = int(os.environ.get("SPARE_SECONDS", 600))
helpers.WORKER_BYTES = 1
frontier_worker.TASKS_EACH = 5
