"""Words to columns and back. Nothing here knows what an instruction means."""
