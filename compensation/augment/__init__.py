"""Stages that make changed copies of speech."""
