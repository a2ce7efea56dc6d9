// Package skill reads an Agent Skill: its SKILL.md, its files, their hash, and
// what they can do.
//
// A skill is a folder with a file named SKILL.md. That file is UTF-8 text: a
// line "---", a YAML mapping (the frontmatter), another line "---", and then
// Markdown (the body).
//
//	---
//	name: pdf
//	description: Fills in PDF forms. Use when a task names a PDF.
//	metadata:
//	  skillpm-requires: "shared-style, acme/base/skills/git@^1.2"
//	---
//	# Filling in a form
//
// The specification (https://agentskills.io/specification) has six keys:
//
//	name           required; the folder's name; see [CheckName]
//	description    required; at most 1,024 characters
//	compatibility  at most 500 characters
//	license        text
//	allowed-tools  tool names, separated by spaces
//	metadata       a mapping from text to text
//
// Agents add keys of their own, and most load more than the specification
// allows. So does [Parse]. It skips a byte order mark and blank lines before
// the block, reads CRLF as LF, takes the last of two equal keys, and reads a
// value that is not YAML, such as "Does this: then that", as the text that was
// written. The [Document] records each of these for a linter to check.
package skill
