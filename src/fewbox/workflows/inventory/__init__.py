"""From a folder of LAS tiles to one map layer of every object. `run` has the steps in order."""
