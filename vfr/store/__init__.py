"""SQLite files that keep arrays and JSON. Nothing here knows an algorithm, and nothing pickles."""
