"""Where bytes are kept: blobs, one log, and the job queues."""
