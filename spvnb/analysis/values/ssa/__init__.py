"""How the value graph is built. `graph` is the way in."""
