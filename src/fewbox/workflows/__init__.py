"""Jobs over many scans: detect in a folder, evaluate, check, convert, take an inventory, export."""
