"""The process that answers: the routers that it has loaded, and their versions."""
