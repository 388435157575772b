"""Where graphs run: on threads, local processes, an existing scheduler or a job queue."""
