"""Writes: submitted by replicas, run by workers."""
