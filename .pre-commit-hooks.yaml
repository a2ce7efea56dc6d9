# File names are not passed: naming a managed skill would make its errors fatal.
- id: skillpm-lint
  name: skillpm lint
  description: Check every Agent Skill in the project.
  language: golang
  entry: skillpm lint
  pass_filenames: false
  always_run: true
- id: skillpm-lint-staged
  name: skillpm lint --staged
  description: Check the Agent Skills that the commit touches.
  language: golang
  entry: skillpm lint --staged
  pass_filenames: false
  always_run: true
