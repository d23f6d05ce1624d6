"""How two modules differ, whatever their ids."""
