"""Modules as sequences of small integers for language models, and back. See docs/tokens.md."""
