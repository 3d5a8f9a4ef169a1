- id: trigtune-lint
  name: trigtune lint
  description: Find what Claude Code would lose or garble in a SKILL.md.
  entry: trigtune lint
  language: python
  files: (?i)(^|/)skill\.md$
  # One process sees all the changed skills, so it can compare their names and descriptions.
  require_serial: true
