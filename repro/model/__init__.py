"""Cases, graphs, networks and constraints."""
