"""The networks that fewbox is timed against. Each runs as a script, prints JSON, and imports no fewbox."""
