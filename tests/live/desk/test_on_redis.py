"""The store's and the queue's tests once more, on a real server."""

from tests.desk.test_queue import *  # noqa: F403
from tests.desk.test_store import *  # noqa: F403
