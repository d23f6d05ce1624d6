"""Changing modules: edits, stripping, dead code, forwarding and renumbering."""
