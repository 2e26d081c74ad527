"""`land = "pull-request"`: opening, following and merging pull requests through the user's `gh`."""
