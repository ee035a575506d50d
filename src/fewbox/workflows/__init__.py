"""Jobs over many scans: detect in a folder, evaluate, check, take an inventory, export."""
