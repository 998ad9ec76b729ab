"""accel on a cluster's workers."""

import contextlib

from distributed import Worker, WorkerPlugin

from cupyprims import accel


class AccelPlugin(WorkerPlugin):  # type: ignore[misc]
    """Turn on `cupyprims.accel` in every worker, also in those that join or restart later.

    Register it with ``client.register_plugin(AccelPlugin())``, and take it off again with
    ``client.unregister_worker_plugin(AccelPlugin.name)``.
    """

    name = "cupyprims-accel"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        # Workers can share a process. With `install`, one's teardown would unpatch the others too.
        self._patch = contextlib.ExitStack()
        self._patch.enter_context(accel.enabled())

    def teardown(self, worker: Worker) -> None:
        self._patch.close()
