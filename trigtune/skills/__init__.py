"""Find, read, check and edit SKILL.md files, and build the listing that a router sees."""
