// Package catalog serves a folder of Agent Skills to an agent, one level at a
// time, so that its context holds only what the task needs.
//
//	level 0  one line a skill          [Catalog.Index] with Brief
//	level 1  whole descriptions        [Catalog.Index]
//	level 2  a skill's instructions    [Catalog.Load], whole or by section
//	level 3  one of the skill's files  [Catalog.Load] with File
//
// [Catalog.Match] ranks the skills for a task, and [Catalog.LoadMatches] loads
// the best of them. [Options] can name a cache for that, or another ranker.
//
// A budget is the most o200k_base tokens that the returned text may cost, all
// of it included. The tokenizer is loaded only to meet a budget or to price a
// table of contents. No returned text holds a character that a terminal would
// obey, and no name, ".." or symlink leads outside a skill's folder.
package catalog
