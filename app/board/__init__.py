"""Operations that plan work: tasks, projects, sprints, comments and memory."""
