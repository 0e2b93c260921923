"""Plans and runs graphs. One planner serves every device."""
