"""How players move through a level: the waypoint graph, and the studies that build on it."""
