"""Many routers on one service: their records, keys and backups."""
