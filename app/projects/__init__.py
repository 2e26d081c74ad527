"""Projects: a repository, a review rule and standing instructions."""
