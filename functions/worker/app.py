"""Works on crawls from the queue, and starts those that repeat."""

from scout_shared.surfaces.aws.worker import WorkerHandler

handler = WorkerHandler()
