"""Running `dibs run` as a service of the user's, which starts at login and after a crash."""
