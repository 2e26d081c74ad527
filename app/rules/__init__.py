"""The rules that operations share: readiness, fencing, the cap, and how runs and items end."""
