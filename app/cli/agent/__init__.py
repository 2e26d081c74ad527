"""One agent at work under `dibs run`: what it says, hears, may do and spends."""
