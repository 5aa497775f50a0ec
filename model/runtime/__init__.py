"""Arrays, blobs, devices and files. Nothing here knows of domains."""
