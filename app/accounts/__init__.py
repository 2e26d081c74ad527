"""People, workspaces, connections and their credentials."""
