"""Answers from the snapshots of `kind: tables` sources."""
