"""Runs iterations on a project, reports progress, and can be cancelled."""
