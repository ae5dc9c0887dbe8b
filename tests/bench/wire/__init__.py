"""Whole requests under wrk, against tensord and against the FastAPI service that a user would write."""
