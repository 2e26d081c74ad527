"""Reading a patch from git and sending it. The runner and the hooks share this."""
